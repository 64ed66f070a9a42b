"""Slow work: cached across pages, announced to whoever is waiting, and cancellable in the background."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Generic, TypeVar

from priorrec.progress import reporting

T = TypeVar("T")
Listener = Callable[[str, float | None], None]  # What is going on, and the share that is done.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(text: str, share: float | None = None) -> None:
    if listener := _listener.get():
        listener(text, share)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send announcements, and the library's own progress, to `listener`."""
    token = _listener.set(listener)
    try:
        with reporting(lambda text, done, total: listener(text, done / total if total else None)):
            yield
    finally:
        _listener.reset(token)


class Cached(Generic[T]):
    """Like `lru_cache`, but it says what it holds, and two pages that ask for one result share the work."""

    def __init__(self, function: Callable[..., T], size: int = 4) -> None:
        self._function, self._size = function, size
        self._results: OrderedDict[Hashable, T] = OrderedDict()
        self._working: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def holds(self, *key: Hashable) -> bool:
        return key in self._results

    def __call__(self, *key: Hashable) -> T:
        with self._working.setdefault(key, threading.Lock()):
            try:
                with self._lock:
                    if key in self._results:
                        self._results.move_to_end(key)
                        return self._results[key]
                result = self._function(*key)
                with self._lock:
                    self._results[key] = result
                    if len(self._results) > self._size:
                        self._results.popitem(last=False)
                return result
            finally:
                self._working.pop(key, None)


class CancelledError(BaseException):
    """Raised in a task at its next progress report. Like KeyboardInterrupt, it passes `except Exception`."""


class Task:
    """A function that runs on a thread of its own, which does not keep the process alive."""

    def __init__(self, function: Callable[["Task"], None], on_report: Callable[[bool], None]) -> None:
        """`on_report` hears of progress, and whether a new part of the work has begun."""
        self.status: tuple[str, float | None] = ("Working", None)
        self.has_reported = False
        self._on_report, self._cancelled, self._over = on_report, False, threading.Event()
        self._thread = threading.Thread(target=self._run, args=(function,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled = True
        self._over.set()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError

    def wait(self) -> bool:
        """Until it ends or is cancelled. Returns whether there was anything to wait for."""
        return threading.current_thread() is not self._thread and not self._over.is_set() and self._over.wait()

    def _run(self, function: Callable[["Task"], None]) -> None:
        try:
            with contextlib.suppress(CancelledError), listening(self._report):
                function(self)
        finally:
            self._over.set()

    def _report(self, text: str, share: float | None) -> None:
        self.check()
        is_new = share is None and text != self.status[0]
        self.status, self.has_reported = (text, share), True
        self._on_report(is_new)
