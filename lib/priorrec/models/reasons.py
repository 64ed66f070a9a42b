"""Why an item scores as it does: how far its score falls without each item of the history."""

from typing import Protocol

import numpy as np
import pandas as pd

from priorrec.data.catalog import Catalog
from priorrec.data.histories import Histories
from priorrec.models.lists import Lists, batches_by_cost
from priorrec.models.ranking import Scorer, score_pairs
from priorrec.progress import progress

EXPLAINED_EVENTS = 60  # The last ones of a history.
CELLS_AT_ONCE = 2**23  # Events and scores, over all the variants of a batch of histories.
ROUNDING = 1e-5  # Of a score. A smaller fall may come from the order of a sum.


class Explainable(Scorer, Protocol):
    def _score_without_history(self, history: Histories, candidates: np.ndarray) -> np.ndarray: ...


def falls(model: Explainable, histories: Histories, wanted: Histories) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each item of `wanted` and each recent distinct item of its row's history: its place, that item, the fall."""
    recent = histories.tail(EXPLAINED_EVENTS)
    rows, sources = np.divmod(np.unique(recent.rows << 32 | recent.items), 2**32)
    copies = histories.take(rows)
    variants = copies.keep(copies.items != sources[copies.rows])
    places = Histories.from_lengths(wanted.lengths, np.arange(len(wanted.items))).take(rows)
    whole, without = score_pairs(model, histories, wanted), score_pairs(model, variants, wanted.take(rows))
    emptied = variants.lengths == 0
    alone = rows[emptied]
    without[emptied[places.rows]] = score_pairs(
        model, histories.take(alone), wanted.take(alone), model._score_without_history
    )
    return places.items, sources[places.rows], whole[places.items] - without


def strongest_reasons(model: Explainable, histories: Histories, lists: Lists) -> np.ndarray:
    """For each entry, the history item without which its score falls most; -1 if it falls without none."""
    reasons = np.full(len(lists.items), -1)
    wanted = Histories.from_lengths(lists.lengths(len(histories)), lists.items)
    cells = np.minimum(histories.lengths, EXPLAINED_EVENTS) * (histories.lengths + wanted.lengths)
    batches = batches_by_cost(cells, CELLS_AT_ONCE)
    for rows in progress(batches, "Finding reasons") if len(batches) > 1 else batches:
        places, sources, fall = falls(model, histories.take(rows), wanted.take(rows))
        entries = wanted.offsets[rows[0]] + places
        clear = np.flatnonzero(fall > ROUNDING * np.abs(lists.scores[entries]))
        strongest_first = clear[np.argsort(-fall[clear], kind="stable")]
        explained, first = np.unique(entries[strongest_first], return_index=True)
        reasons[explained] = sources[strongest_first[first]]
    return reasons


def ids_or_missing(catalog: Catalog, items: np.ndarray) -> pd.Series:
    """The ids of `items` in the caller's type, and a missing value for -1. Whole numbers stay whole."""
    return pd.Series(pd.array(catalog.given_ids).take(items, allow_fill=True))
