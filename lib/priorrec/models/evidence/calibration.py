"""The examples for in-context calibration, taken from the log's own last events."""

from collections.abc import Iterator

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.examples import (
    ASKED_PER_EXAMPLE,
    Examples,
    Questions,
    draw_examples,
    hide_last,
    hide_latest,
)

MAX_FOLDS = 4
HIDDEN_SHARE = 0.1  # Of the events, in one fold.
MAX_DEPTH = 8
WIDE_SHARE = 0.2


def calibration_examples(
    histories: Histories,
    n_items: int,
    content: Content | None,
    remove_seen: bool,
    limit: int,
    seed: int,
    later: bool = False,
) -> Examples | None:
    """At most `limit` examples, each with evidence that was built without its answer."""
    rng = np.random.default_rng(seed)
    n_wide = int(limit * WIDE_SHARE)
    described = np.zeros(n_items, bool) if content is None else content.vectors.any(axis=1)
    parts: list[Examples] = []
    room = np.array([limit - n_wide, n_wide])
    wanted = limit * ASKED_PER_EXAMPLE
    for rest, queries, targets in _folds_in_time(histories) if later else _folds_of_users(histories, wanted, rng):
        # An item that only the hidden events mention could not be recommended, and its lack of events gives it away.
        known = np.flatnonzero((described | (np.bincount(rest.items, minlength=n_items) > 0))[targets])
        if not len(known):
            continue
        known = rng.permutation(known)[:wanted]
        counts = (room[0], min(room[1], int(len(known) * WIDE_SHARE / 2)))
        evidence = Evidence.build(rest, n_items, content, seed, later)
        drawn = draw_examples(evidence, queries.take(known), targets[known], remove_seen, counts, rng)
        del evidence  # Two at once would double the peak of memory.
        parts += drawn
        room -= [len(part) for part in drawn]
        if room.sum() <= limit // 2:  # Another fold costs a whole build, and would add little.
            break
    return Examples.join(parts) if any(parts) else None


def _folds_in_time(histories: Histories) -> Iterator[Questions]:
    """Each fold hides the latest events of what the one before kept."""
    for _ in range(MAX_FOLDS):
        histories, queries, targets = hide_latest(histories, HIDDEN_SHARE)
        if not len(histories.items):
            return
        yield histories, queries, targets


def _folds_of_users(histories: Histories, wanted: int, rng: np.random.Generator) -> Iterator[Questions]:
    """Each fold hides the last events of some users. With few users, each gives several."""
    lengths = histories.lengths
    users = rng.permutation(np.flatnonzero(lengths >= 2))
    depths = np.clip(lengths[users] // 4, 1, min(MAX_DEPTH, max(1, wanted // max(len(users), 1))))
    size = max(1, min(wanted, int(HIDDEN_SHARE * lengths.sum())))
    fold_of = (np.cumsum(depths) - 1) // size
    for fold in np.unique(fold_of)[:MAX_FOLDS]:
        hidden = np.zeros_like(lengths)
        hidden[users[fold_of == fold]] = depths[fold_of == fold]
        yield hide_last(histories, hidden)
