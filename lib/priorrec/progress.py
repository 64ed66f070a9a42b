"""Progress bars on stderr, drawn only for a person who is watching."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    console = Console(stderr=True)
    if console.is_terminal and not console.is_jupyter:
        return iter(track(steps, description, total=total, console=console, transient=True))
    return iter(steps)
