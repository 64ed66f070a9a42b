"""The examples for in-context calibration, taken from the log's own last events."""

from collections.abc import Iterator

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.examples import ASKED_PER_EXAMPLE, Examples, draw_examples, hide_last

MAX_FOLDS = 4
HIDDEN_SHARE = 0.1  # Of the events, in one fold.
MAX_DEPTH = 8
WIDE_SHARE = 0.2


def calibration_examples(
    histories: Histories, n_items: int, content: Content | None, remove_seen: bool, limit: int, seed: int
) -> Examples | None:
    """At most `limit` examples, each with evidence that was built without its answer."""
    rng = np.random.default_rng(seed)
    n_wide = int(limit * WIDE_SHARE)
    described = np.zeros(n_items, bool) if content is None else content.vectors.any(axis=1)
    parts: list[Examples] = []
    room = np.array([limit - n_wide, n_wide])
    for depths in _folds(histories.lengths, limit * ASKED_PER_EXAMPLE, rng):
        rest, queries, targets = hide_last(histories, depths)
        # An item that only the hidden events mention could not be recommended, and its lack of events gives it away.
        known = np.flatnonzero((described | (np.bincount(rest.items, minlength=n_items) > 0))[targets])
        queries, targets = queries.take(known), targets[known]
        counts = (room[0], min(room[1], int(len(queries) * WIDE_SHARE / 2)))
        drawn = draw_examples(Evidence.build(rest, n_items, content, seed), queries, targets, remove_seen, counts, rng)
        parts += drawn
        room -= [len(part) for part in drawn]
        if room.sum() <= limit // 2:  # Another fold costs a whole build, and would add little.
            break
    return Examples.join(parts) if any(parts) else None


def _folds(lengths: np.ndarray, wanted: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For each fold, how many last events to hide of each user. With few users, each gives several."""
    users = rng.permutation(np.flatnonzero(lengths >= 2))
    depths = np.clip(lengths[users] // 4, 1, min(MAX_DEPTH, max(1, wanted // max(len(users), 1))))
    size = max(1, min(wanted, int(HIDDEN_SHARE * lengths.sum())))
    fold_of = (np.cumsum(depths) - 1) // size
    for fold in np.unique(fold_of)[:MAX_FOLDS]:
        hidden = np.zeros_like(lengths)
        hidden[users[fold_of == fold]] = depths[fold_of == fold]
        yield hidden
