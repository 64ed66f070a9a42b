"""Making worlds ahead of the trainer."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

from priorrec.parallel import thread_count, worker_pool

T = TypeVar("T")


def prefetch(make: Callable[[int], T], indices: Iterable[int], workers: int | None = None) -> Generator[T, None, None]:
    """`make(index)` for each index in order, computed ahead on threads. Closing the iterator stops them."""
    workers = workers or thread_count()
    pending: deque[Future[T]] = deque()
    with worker_pool(workers) as pool:
        for index in indices:
            pending.append(pool.submit(make, index))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
