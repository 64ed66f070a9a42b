"""Where a figure came from: the versions and hardware stored beside every result."""

import platform
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from priorrec.parallel import thread_count


def provenance() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in ("priorrec", "torch", "numpy", "numba"):
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            versions[package] = "not installed"
    torch = sys.modules.get("torch")
    gpu = torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None
    return {"versions": versions, "hardware": {"cpu": _processor(), "threads": thread_count(), "gpu": gpu}}


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
