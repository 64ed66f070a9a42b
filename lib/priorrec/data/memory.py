"""Refusing at once a job that would run out of memory."""

import contextlib
import math
import os
from pathlib import Path

from priorrec.errors import InputError

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> float:
    """Bytes: `$PRIORREC_MEMORY_GB` if it is set, else what the machine or its container has."""
    if given := os.environ.get("PRIORREC_MEMORY_GB"):
        try:
            return float(given) * 1e9
        except ValueError:
            raise InputError(f"PRIORREC_MEMORY_GB is '{given}'. Set it to a number, or unset it.") from None
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError):  # Windows has no sysconf.
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(needed: float, job: str, remedy: str) -> None:
    """`remedy` names the setting that would make the job fit."""
    if needed > (limit := memory_limit()):
        raise InputError(f"{job} needs about {needed / 1e9:.3g} GB of memory, and there is {limit / 1e9:.3g}. {remedy}")
