"""Taking the features that a user defined in this process along to a worker."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
BOOKS = "priorrec.models.evidence.answerer"  # Until it is imported, nobody can have added a feature.


def with_own_features(work: Callable[[T], object]) -> Callable[[T], object]:
    if BOOKS not in sys.modules:
        return work
    return functools.partial(_adopting, [book.additions() for book in _books()], work)


def _adopting(additions: list[Any], work: Callable[[T], object], piece: T) -> object:
    for book, added in zip(_books(), additions, strict=True):
        book.adopt(added)
    return work(piece)


def _books() -> list[Any]:
    from priorrec.models.evidence.answerer import evidence_features

    return [evidence_features(horizon) for horizon in ("next", "later")]
