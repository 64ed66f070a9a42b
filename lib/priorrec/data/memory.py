"""Refusing at once a job that would run out of memory."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from priorrec.errors import InputError

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# By the controller that /proc names: the folder of its hierarchy, and its file. Version 2 names none.
LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
WORKING_BYTES = 300e6  # What any job may add, whatever its size: kernels being compiled, and batches of scores.


class Budget(NamedTuple):
    limit: float
    taken: float  # Libraries, the log and whatever else this process already holds.

    @property
    def room(self) -> float:
        return self.limit - self.taken


def memory_limit() -> float:
    """The bytes that a job may add to what this process holds."""
    return max(_tightest_budget().room, 0)


def require_memory(needed: float, job: str, remedy: str) -> None:
    """`needed` is what the job will add to this process. `remedy` names the setting that would make it fit."""
    budget = _tightest_budget()
    if needed > budget.room:
        raise InputError(
            f"{job} needs about {(needed + budget.taken) / 1e9:.3g} GB of memory, "
            f"and there is {budget.limit / 1e9:.3g}. {remedy if budget.room > 0 else 'Give the process more.'}"
        )


def is_in_memory(folder: Path) -> bool:
    """Whether files in the folder take memory, as they do in the /tmp of many systems."""
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.resolve().is_relative_to(mount.mountpoint)]
    return bool(mounts) and max(mounts, key=lambda mount: len(mount.mountpoint)).fstype in ("tmpfs", "ramfs")


def memory_taken() -> float:
    return psutil.Process().memory_info().rss + WORKING_BYTES


def _tightest_budget() -> Budget:
    """`$PRIORREC_MEMORY_GB` if it is set, else the least of the machine's, its cgroups' and `ulimit -v`."""
    if given := os.environ.get("PRIORREC_MEMORY_GB"):
        try:
            return Budget(float(given) * 1e9, memory_taken())
        except ValueError:
            raise InputError(f"PRIORREC_MEMORY_GB is '{given}'. Set it to a number, or unset it.") from None
    budgets = [Budget(min([psutil.virtual_memory().total, *_cgroup_limits()]), memory_taken())]
    process = psutil.Process()
    if psutil.LINUX and (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        budgets.append(Budget(address_space, process.memory_info().vms + WORKING_BYTES))
    return min(budgets, key=lambda budget: budget.room)


def _cgroup_limits() -> Iterator[int]:
    """Of this process's own group and all above it: a batch system or systemd sets the limit on a parent."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, group = line.split(":", 2)
        for hierarchy, file in (LIMIT_FILES[name] for name in controllers.split(",") if name in LIMIT_FILES):
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError):  # It is hidden from a container, or says "max".
                    yield int((CGROUPS / hierarchy / level / file).read_text())
