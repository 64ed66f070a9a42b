"""Progress of long work: a bar on stderr for a person who is watching, or calls to a listener."""

import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


def progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    total = operator.length_hint(steps) if total is None else total
    if listener := _listener.get():
        for done, step in enumerate(steps):
            listener(description, done, total)
            yield step
        listener(description, total, total)
        return
    console = Console(stderr=True)
    shown = console.is_terminal and not console.is_jupyter
    yield from track(steps, description, total or None, console=console, transient=True) if shown else steps


@contextlib.contextmanager
def reporting(listener: Listener) -> Iterator[None]:
    """Within the block, progress goes to `listener(description, done, total)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
