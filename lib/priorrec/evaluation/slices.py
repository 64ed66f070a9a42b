"""Groups of test users that are reported apart, and how a model's lists spread over the catalogue."""

import numpy as np

from priorrec.data.log import Log
from priorrec.data.splits import Split
from priorrec.evaluation.protocol import COLD_EVENTS

HISTORY_BANDS = {"1-4": (1, 4), "5-9": (5, 9), "10-19": (10, 19), "20+": (20, np.inf)}
END_SHARE = 0.3


def head_and_tail(log: Log) -> tuple[np.ndarray, np.ndarray]:
    """bool [items] each: the 30% of items with the most events, and the 30% with the fewest.

    Items without events are not counted in the 30%, and belong to the tail. Equal counts are ordered by id hash.
    """
    order = np.lexsort((log.catalog.id_hashes, -log.item_counts))
    places = np.argsort(order)
    active = np.count_nonzero(log.item_counts)
    size = round(END_SHARE * active)
    return places < size, places >= active - size


def user_slices(split: Split) -> dict[str, np.ndarray]:
    """A mask over the test rows for each slice that has any. A basket is in every slice that one of its items is."""
    histories, targets = split.test.histories, split.test.targets

    def rows_with(mask: np.ndarray) -> np.ndarray:
        return np.bincount(targets.rows, mask) > 0

    head, tail = head_and_tail(split.train)
    unknown, lengths = targets.items < 0, histories.lengths
    slices = {
        "cold users": lengths < COLD_EVENTS,
        "head targets": rows_with(head[targets.items] & ~unknown),
        "tail targets": rows_with(tail[targets.items] | unknown),
    }
    slices |= {f"history {name}": (low <= lengths) & (lengths <= high) for name, (low, high) in HISTORY_BANDS.items()}
    repeats = histories.targets().contains(targets.rows, targets.items)
    if repeats.any():
        slices |= {"repeat targets": rows_with(repeats), "new targets": rows_with(~repeats)}
    return {name: mask for name, mask in slices.items() if mask.any()}


def describe_lists(top: np.ndarray, log: Log) -> dict[str, float]:
    """Coverage and popularity bias of the lists `top` [users, k], which hold -1 where they ran out."""
    listed, counts = top[top >= 0], log.item_counts
    total = max(len(listed), 1)
    figures = {
        "coverage": len(np.unique(listed)) / log.n_items,
        # 1 when a listed item is as popular as the item of an average event.
        "popularity_bias": counts[listed].sum() / total / np.average(counts, weights=counts),
        "head_share": head_and_tail(log)[0][listed].sum() / total,
    }
    return {f"{name}@{top.shape[1]}": float(value) for name, value in figures.items()}
