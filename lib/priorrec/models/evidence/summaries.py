"""Statistics of single items, and of the log as a whole."""

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.counts import Events, Graphs, Scales

LATEST_SHARE = 0.2


def item_features(histories: Histories, events: Events, scales: Scales) -> np.ndarray:
    """float32 [items, ITEM_FEATURES]."""
    counts = np.diff(events.item_offsets)
    users = np.diff(events.item_basket_offsets)

    def tally(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(histories.items[chosen], minlength=len(counts))

    def against_expected(tallied: np.ndarray) -> np.ndarray:
        return np.log((tallied + 1) / (counts * tallied.sum() / max(counts.sum(), 1) + 1))

    filled = histories.lengths > 0
    ends, starts = tally(histories.offsets[1:][filled] - 1), tally(histories.offsets[:-1][filled])
    times = histories.times
    latest = counts if times is None or not len(times) else tally(times >= np.quantile(times, 1 - LATEST_SHARE))
    columns = (
        np.log1p(counts) - 2,
        np.log(counts / (counts.mean() + 1e-9) + 0.05),
        np.log1p(ends),
        against_expected(ends),
        against_expected(starts),
        2 * np.log(scales.outflow / scales.inflow),
        against_expected(latest),
        against_expected(counts - users),
    )
    return np.stack(columns, axis=1, dtype=np.float32)


def log_features(histories: Histories, graphs: Graphs, has_text: bool) -> np.ndarray:
    """float32 [LOG_FEATURES]: what kind of log this is. Each is bounded, since real logs outgrow the synthetic ones."""
    steps, again, reversed_, further = graphs.order_evidence.sum(axis=0, dtype=np.float64) + 10
    counts = np.bincount(histories.items)
    n_events, n_items = len(histories.items), np.count_nonzero(counts)
    values = (
        has_text,
        histories.times is not None,
        np.log(np.clip(n_events / len(histories), 3, 80) / 12),
        np.log(np.clip(n_events / n_items, 5, 150) / 25),
        np.log1p(50 * min(histories.repeat_share, 0.4)) / 2,
        histories.tie_share,
        np.clip(np.log(again / further), -1.5, 1.5) * min(steps / 1000, 1),
        np.clip(np.log(again / reversed_), 0, 1.5),
        np.sqrt(min(4 * (counts == 1).sum() / n_items, 2)),
    )
    return np.array(values, np.float32)
