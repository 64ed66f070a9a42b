"""Peak memory, from the standard library alone, so that a peer's environment can import it too."""

import resource
import sys


def peak_gb(usage: resource.struct_rusage | None = None) -> float:
    """Of this process, or of the one that `usage` describes. macOS counts bytes, and Linux kibibytes."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9
