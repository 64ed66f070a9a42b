"""From a model's scores to its best eligible items."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

import numpy as np

from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.memory import memory_limit, require_memory
from priorrec.errors import InputError
from priorrec.parallel import kernel
from priorrec.progress import progress

Seen = Literal["auto", "removed", "kept"]
REPEATS_TO_KEEP_SEEN = 0.02
CELLS_PER_BATCH = 2**24
ROWS_PER_BATCH = 4096
BYTES_PER_LISTED_ITEM = 110  # At the peak, while the frame of recommendations is built.


@dataclass(frozen=True, eq=False)
class Eligibility:
    remove_seen: bool
    allowed: np.ndarray  # bool [items]

    def strike(self, scores: np.ndarray, histories: Histories) -> np.ndarray:
        """Set `scores` [rows, items] to -inf, in place, where an item is not eligible."""
        scores[:, ~self.allowed] = -np.inf
        if self.remove_seen:
            scores[histories.rows, histories.items] = -np.inf
        return scores


class Scorer(Protocol):
    """The part of a `Recommender` that ranking needs."""

    @property
    def log(self) -> Log: ...
    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray: ...
    def shortlist(self, histories: Histories, eligible: Eligibility, at_least: int) -> np.ndarray | None: ...


def resolve_seen(seen: Seen, log: Log) -> Seen:
    if seen not in get_args(Seen):
        raise InputError(f"seen is {seen!r}. Choose from: {', '.join(get_args(Seen))}.")
    if seen != "auto":
        return seen
    return "removed" if log.histories.repeat_share < REPEATS_TO_KEEP_SEEN else "kept"


def eligible_scores(
    model: Scorer, histories: Histories, eligible: Eligibility, at_least: int
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Batch by batch: the rows, their candidates [rows, C] and their scores, -inf where not eligible."""
    n_items = model.log.n_items
    probe = model.shortlist(histories.take(slice(0, 1)), eligible, at_least) if len(histories) > 1 else None
    size = min(ROWS_PER_BATCH, max(1, CELLS_PER_BATCH // (n_items if probe is None else probe.shape[1])))
    starts = range(0, len(histories), size)
    for start in progress(starts, "Scoring") if len(starts) > 1 else starts:
        rows = slice(start, start + size)
        batch = histories.take(rows)
        candidates = model.shortlist(batch, eligible, at_least)
        if candidates is None:
            scores = eligible.strike(model.score(batch), batch)
            yield rows, every_item(scores), scores
        else:
            scores = model.score(batch, np.maximum(candidates, 0))
            scores[candidates < 0] = -np.inf
            yield rows, candidates, scores


def every_item(scores: np.ndarray) -> np.ndarray:
    """The candidates that go with scores of the whole catalogue."""
    return np.broadcast_to(np.arange(scores.shape[1], dtype=np.int32), scores.shape)


def check_k(k: int) -> None:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral) or k < 1:
        raise InputError(f"k is {k!r}; ask for a whole number of items, at least 1.")


def check_list_size(users: int, k: int) -> None:
    """Refuse recommendations that would not fit in memory. A single list is spared the look at the machine."""
    if users > 1:
        per_rank = users * BYTES_PER_LISTED_ITEM
        remedy = f"Use -k {max(memory_limit() // (2 * per_rank), 1):.0f}, or ask for fewer users."
        require_memory(per_rank * k, f"Listing {k:,} items for {users:,} users", remedy)


def top_items(model: Scorer, histories: Histories, eligible: Eligibility, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Items and scores [rows, k], best first; -1 where the eligible items run out."""
    check_k(k)
    k = min(int(k), model.log.n_items)
    check_list_size(len(histories), k)
    items = np.full((len(histories), k), -1, np.int32)
    values = np.full((len(histories), k), -np.inf, np.float32)
    for rows, candidates, scores in eligible_scores(model, histories, eligible, k):
        select_best(candidates, scores, model.log.catalog.id_hashes, items[rows], values[rows])
    return items, values


@kernel
def select_best(
    candidates: np.ndarray, scores: np.ndarray, id_hashes: np.ndarray, items: np.ndarray, values: np.ndarray
) -> None:
    """Insert each row's candidates into its `items` and `values`, which start at -1 and -inf. Ties go by hash."""
    last = items.shape[1] - 1
    for row in range(len(scores)):
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if not score >= values[row, last] or score == -np.inf:
                continue
            item, place = candidates[row, column], last + 1
            while place > 0 and (
                score > values[row, place - 1]
                or (score == values[row, place - 1] and id_hashes[item] < id_hashes[items[row, place - 1]])
            ):
                place -= 1
                if place < last:
                    items[row, place + 1], values[row, place + 1] = items[row, place], values[row, place]
            if place <= last:
                items[row, place], values[row, place] = item, score
