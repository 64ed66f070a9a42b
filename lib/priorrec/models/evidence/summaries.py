"""Statistics of single items, and of the log as a whole."""

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.counts import Events, Graphs, Scales

LATEST_SHARES = (0.2, 0.06, 0.015)
TEXT_SAMPLE = 2000


def latest_counts(histories: Histories, n_items: int) -> list[np.ndarray]:
    """Each item's events in each of the log's `LATEST_SHARES`; all its events if the log has no times."""
    items, times = histories.items, histories.times
    if times is None or not len(times):
        return [np.bincount(items, minlength=n_items)] * len(LATEST_SHARES)
    cuts = np.quantile(times, 1 - np.array(LATEST_SHARES), method="lower")
    return [np.bincount(items[times >= cut], minlength=n_items) for cut in cuts]


def item_features(
    histories: Histories, events: Events, scales: Scales, graphs: Graphs, latest: list[np.ndarray], spectral: np.ndarray
) -> np.ndarray:
    """float32 [items, ITEM_FEATURES]."""
    counts, users = np.diff(events.item_offsets), np.diff(events.item_basket_offsets)
    linked = graphs.linked.to_sparse()
    strength = linked.sum(axis=1) + 0.1

    def tally(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(histories.items[chosen], minlength=len(counts))

    def against_expected(tallied: np.ndarray) -> np.ndarray:
        return np.log((tallied + 1) / (counts * tallied.sum() / max(counts.sum(), 1) + 1))

    def of_its_users(values: np.ndarray) -> np.ndarray:
        """The mean over an item's events of a value for each user, less the log's mean and shrunk towards it."""
        centred = values - values @ histories.lengths / max(len(histories.items), 1)
        return np.bincount(histories.items, centred[events.users], len(counts)) / (counts + 2)

    filled, lengths = histories.lengths > 0, np.maximum(histories.lengths, 1)
    ends, starts = tally(histories.offsets[1:][filled] - 1), tally(histories.offsets[:-1][filled])
    tied = histories.tied_steps()
    net_flow, trends = 2 * np.log(scales.outflow / scales.inflow), [against_expected(part) for part in latest]
    user_length = of_its_users(np.log(lengths))
    columns = (
        np.log1p(counts) - 2,
        np.log(counts / (counts.mean() + 1e-9) + 0.05),
        2 * user_length,
        4 * of_its_users(np.bincount(events.users, np.log1p(counts)[histories.items], len(lengths)) / lengths),
        4 * (np.einsum("ij,ij->i", linked @ spectral, spectral) / strength - 0.4),
        2 * against_expected(tally(tied)),
        2 * against_expected(tally(tied + 1)),
        np.log1p(ends),
        against_expected(ends),
        against_expected(starts),
        net_flow,
        against_expected(counts - users),
        *trends,
        *(3 * (linked @ values) / strength for values in (user_length, net_flow, against_expected(ends), trends[1])),
    )
    return np.stack(columns, axis=1, dtype=np.float32)


def log_features(
    histories: Histories, graphs: Graphs, content: Content | None, listing_agreement: float, later: bool
) -> np.ndarray:
    """float32 [LOG_FEATURES]: what kind of log this is. Each is bounded, since real logs outgrow the synthetic ones."""
    steps, again, reversed_, further = graphs.order_evidence.sum(axis=0, dtype=np.float64) + 10
    lifts, pairs = graphs.lifts.sum(axis=0, dtype=np.float64)
    lift, *fading = lifts / (pairs + 200)
    counts, to_go = np.bincount(histories.items), histories.steps_from_end
    n_events, n_items = len(histories.items), np.count_nonzero(counts)
    stays = ((np.diff(histories.items) == 0) & (to_go[:-1] > 0)).sum() / n_events
    values = (
        content is not None,
        histories.times is not None,
        2 * later,
        np.log(np.clip(n_events / len(histories), 3, 80) / 12),
        np.log(np.clip(n_events / n_items, 5, 150) / 25),
        np.log(np.clip(n_items, 200, 15_000) / 3000) / 2,
        np.log1p(50 * min(histories.repeat_share, 0.4)) / 2,
        np.log1p(50 * min(stays, 0.3)) / 2,
        histories.tie_share,
        2 * listing_agreement,
        np.clip(np.log(again / further), -1.5, 1.5) * min(steps / 1000, 1),
        np.clip(np.log(again / reversed_), 0, 1.5),
        np.log(np.clip(lift, 0, 3) + 0.05) + 1,
        *np.clip(3 * np.array(fading) / (abs(lift) + 0.1), -3, 1),
        np.sqrt(min(4 * (counts == 1).sum() / n_items, 2)),
        *((0, 0) if content is None else _text_likeness(histories, content.vectors)),
    )
    return np.array(values, np.float32)


def _text_likeness(histories: Histories, vectors: np.ndarray) -> tuple[float, float]:
    """How alike the texts of consecutive items are, and of an item and the last of its history."""
    to_go = histories.steps_from_end
    events = np.flatnonzero(to_go > 0)
    events = events[:: len(events) // TEXT_SAMPLE + 1]
    first = histories.items[events]

    def likeness(second: np.ndarray) -> float:
        cosines = np.einsum("ij,ij->i", vectors[first], vectors[second])[first != second]
        return float(np.log1p(20 * max(cosines.sum(), 0) / (len(cosines) + 10)))

    return likeness(histories.items[events + 1]), likeness(histories.items[events + to_go[events]])
