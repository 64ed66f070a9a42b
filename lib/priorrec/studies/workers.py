"""Independent pieces of work, spread over cores, GPUs or machines by joblib."""

import contextlib
import functools
import itertools
import os
import socket
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import filelock
import joblib

from priorrec.config import Config, setting
from priorrec.data.cache import cache_folder
from priorrec.errors import InputError, import_extra
from priorrec.progress import progress

T = TypeVar("T")
Report = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Workers(Config):
    jobs: int = setting(1, low=1)
    backend: Literal["local", "dask"] = "local"

    def spread(self, work: Callable[[T], object], pieces: Sequence[T], title: str) -> Iterator[tuple[T, str | None]]:
        """Each piece as it ends, with the reason if it failed. One failure does not stop the others.

        `work` stores its own result, so an interruption loses only the pieces that were running.
        """
        if not pieces:
            return
        # joblib replaces a worker whose memory has grown, between two pieces. Nothing is lost by that.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        # Mapped arrays would be read-only, and numba would compile every kernel again for them.
        with _dask(self.jobs) if self.backend == "dask" else joblib.parallel_config("loky", max_nbytes=None):
            jobs = self.jobs if self.backend == "local" else -1  # A cluster's size is its own.
            parallel = joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")
            driver = (socket.gethostname(), os.getpid())
            endings = parallel(joblib.delayed(_attempt)(work, *entry, driver) for entry in enumerate(pieces))
            for at, failure in progress(endings, title, len(pieces)):
                yield pieces[at], failure


def _attempt(work: Callable[[T], object], at: int, piece: T, driver: tuple[str, int]) -> tuple[int, str | None]:
    if (socket.gethostname(), os.getpid()) != driver:
        claim_gpu()
    try:
        work(piece)
    except InputError as error:
        return at, str(error)
    except Exception as error:  # Such as a GPU out of memory, which says nothing about the other pieces.
        traceback.print_exc()
        return at, f"{type(error).__name__}: {error}"
    return at, None


@functools.cache
def claim_gpu() -> filelock.BaseFileLock | None:
    """Keep this worker to one GPU for life. The machine's workers take its GPUs in turn, whoever started them."""
    import torch

    count = torch.cuda.device_count()
    if count < 2 or torch.cuda.is_initialized():
        return None
    slot, lock = _claim_slot()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[slot % count] if visible else str(slot % count)
    return lock


def _claim_slot() -> tuple[int, filelock.BaseFileLock]:
    """The lowest number that no live process on this machine holds. It is ours while we keep the lock."""
    folder = cache_folder() / "workers"
    folder.mkdir(parents=True, exist_ok=True)
    for slot in itertools.count():
        lock = filelock.FileLock(folder / f"{socket.gethostname()}-{slot}.lock", thread_local=False)
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
            break
    return slot, lock


@contextlib.contextmanager
def _dask(jobs: int) -> Iterator[None]:
    """The current client, else the scheduler at `$DASK_SCHEDULER_ADDRESS`, else a cluster on this machine."""
    distributed = import_extra("distributed", "dask")
    with contextlib.ExitStack() as stack:
        try:
            distributed.get_client()
        except ValueError:
            own = {"n_workers": jobs, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            stack.enter_context(distributed.Client(**({} if os.environ.get("DASK_SCHEDULER_ADDRESS") else own)))
        yield stack.enter_context(joblib.parallel_config("dask"))
