"""What the log itself says about pairs of items, one row at a time."""

from typing import NamedTuple

import numpy as np

from priorrec.data.clock import SECOND
from priorrec.data.histories import Histories
from priorrec.models.evidence.sparse import Accumulator, Rows, clear, new_accumulator, store_largest, touch
from priorrec.models.evidence.spectral import BASKET_DISCOUNT
from priorrec.parallel import kernel, map_ranges

WINDOW = 10
BASKET = 200  # A longer history counts as several baskets, so its cost grows with its length, not the square.
ROWS_PER_TASK = 512
NEXT, PREVIOUS, FOLLOWS, PRECEDES, TOGETHER, SAME_VISIT = range(6)
COUNT_CHANNELS = 6
LAGS = (1, 3, 9)
LIFT_WINDOW = 14  # Events at the end of each history. Heavy users would otherwise speak for all.


class Events(NamedTuple):
    """A log, indexed by item. Each `*_offsets` array cuts the one after it into rows."""

    offsets: np.ndarray
    items: np.ndarray
    times: np.ndarray  # Empty if the log has none.
    users: np.ndarray  # Of each event.
    item_offsets: np.ndarray
    item_events: np.ndarray
    basket_offsets: np.ndarray
    basket_items: np.ndarray
    item_basket_offsets: np.ndarray
    item_baskets: np.ndarray
    basket_weights: np.ndarray
    event_weights: np.ndarray  # The weight of each event's basket.
    time_scale: float  # Events this far apart are half as close as simultaneous ones.


class Scales(NamedTuple):
    """`1 / sqrt(sum + 1)` for each item: the symmetric normalisation of each count."""

    outflow: np.ndarray
    inflow: np.ndarray
    near: np.ndarray
    together: np.ndarray


class Graphs(NamedTuple):
    """The strongest normalised links of each item: the factors of the multi-step channels."""

    ahead: Rows
    near: Rows
    together: Rows
    linked: Rows  # The mean of `near` and `together`.
    company: np.ndarray  # 1 / length of each whole `together` row
    order_evidence: np.ndarray  # [items, 4]; see `_count_graphs`
    lifts: np.ndarray  # [items, 2, LAGS]; see `_add_lifts`


def index_events(histories: Histories, n_items: int) -> Events:
    by_item = Histories.from_lengths(np.ones(len(histories.items), np.int64), histories.items).matrix(n_items).tocsc()
    basket_ends = np.flatnonzero(histories.steps_from_end % BASKET == 0) + 1
    basket_lengths = np.diff(basket_ends, prepend=0)
    baskets = Histories.from_lengths(basket_lengths, histories.items).matrix(n_items)
    item_baskets, weights = baskets.tocsc(), (np.diff(baskets.indptr) ** -BASKET_DISCOUNT).astype(np.float32)
    return Events(
        histories.offsets,
        histories.items.view(np.uint32),
        np.empty(0, np.int64) if histories.times is None else histories.times,
        histories.rows.astype(np.uint32),
        by_item.indptr.astype(np.int64),
        by_item.indices.astype(np.int64),
        baskets.indptr.astype(np.int64),
        baskets.indices.astype(np.uint32),
        item_baskets.indptr.astype(np.int64),
        item_baskets.indices.astype(np.uint32),
        weights,
        np.repeat(weights, basket_lengths),
        _time_scale(histories),
    )


def _time_scale(histories: Histories) -> float:
    """A tenth of the typical pause, so that the unit of time does not matter."""
    if histories.times is None:
        return 1.0
    gaps = np.diff(histories.times)[histories.steps_from_end[:-1] > 0]
    return float(np.median(gaps[gaps > 0])) / 10 if gaps.any() else float(SECOND)


def measure_scales(events: Events) -> Scales:
    outflow, inflow, together = _row_sums(events)
    return Scales(
        *((1 / np.sqrt(sums + 1)).astype(np.float32) for sums in (outflow, inflow, outflow + inflow, together))
    )


def count_graphs(events: Events, scales: Scales, block_of: np.ndarray, gram: np.ndarray, follows: np.ndarray) -> Graphs:
    """Also fills the dense `gram` and `follows` of the ridge block, where item `i` is `block_of[i]`."""
    n_items = len(block_of)
    ahead, near, together, linked = (Rows.empty(n_items) for _ in range(4))
    sums = (np.zeros((n_items, *shape), np.float32) for shape in ((), (4,), (2, len(LAGS))))
    graphs = Graphs(ahead, near, together, linked, *sums)
    map_ranges(
        lambda start, stop: _count_graphs(start, stop, events, scales, graphs, block_of, gram, follows),
        n_items,
        max(ROWS_PER_TASK, n_items // 64),
        "Counting",
    )
    return graphs


@kernel
def _row_sums(events: Events) -> np.ndarray:
    sums = np.zeros((3, len(events.item_offsets) - 1))
    for event in range(len(events.items)):
        for later in range(event + 1, min(event + WINDOW + 1, events.offsets[events.users[event] + 1])):
            if events.items[later] != events.items[event]:
                sums[0, events.items[event]] += 1 / (later - event)
                sums[1, events.items[later]] += 1 / (later - event)
    for basket in range(len(events.basket_weights)):
        start, stop = events.basket_offsets[basket], events.basket_offsets[basket + 1]
        for at in range(start, stop):
            sums[2, events.basket_items[at]] += events.basket_weights[basket] * (stop - start - 1)
    return sums


@kernel
def count_row(events: Events, item: int, row: Accumulator) -> int:
    """Fill the first `COUNT_CHANNELS` channels of an empty row. The item itself takes slot 1."""
    slot_of, item_at, values = row
    items, times, basket_items = events.items, events.times, events.basket_items
    _, used = touch(slot_of, item_at, np.uint32(item), 0)
    for posting in range(events.item_offsets[item], events.item_offsets[item + 1]):
        event = events.item_events[posting]
        user = events.users[event]
        for other in range(
            max(event - WINDOW, events.offsets[user]), min(event + WINDOW + 1, events.offsets[user + 1])
        ):
            slot, used = touch(slot_of, item_at, items[other], used)
            distance, backwards = abs(other - event), other < event
            values[NEXT + backwards, slot] += distance == 1
            values[FOLLOWS + backwards, slot] += np.float32(1) / np.float32(max(distance, 1))
            if len(times):
                values[SAME_VISIT, slot] += events.time_scale / (events.time_scale + abs(times[other] - times[event]))
    together = values[TOGETHER]
    for posting in range(events.item_basket_offsets[item], events.item_basket_offsets[item + 1]):
        basket = events.item_baskets[posting]
        weight = events.basket_weights[basket]
        for at in range(events.basket_offsets[basket], events.basket_offsets[basket + 1]):
            slot, used = touch(slot_of, item_at, basket_items[np.uint64(at)], used)
            together[slot] += weight
    return used


@kernel
def _count_graphs(
    start: int,
    stop: int,
    events: Events,
    scales: Scales,
    graphs: Graphs,
    block_of: np.ndarray,
    gram: np.ndarray,
    follows: np.ndarray,
) -> None:
    row = new_accumulator(len(block_of), COUNT_CHANNELS)
    values = row.values
    total_together = (1 / scales.together.astype(np.float64) ** 2).sum()
    for item in range(start, stop):
        used = count_row(events, item, row)
        _add_lifts(graphs.lifts[item], events, item, row, scales.together, total_together)
        others = row.item_at[2 : used + 1]
        links = np.empty((4, used - 1), np.float32)
        company = 1e-4
        for at in range(used - 1):
            other, slot = others[at], at + 2
            links[0, at] = values[FOLLOWS, slot] * scales.outflow[item] * scales.inflow[other]
            links[1, at] = (values[FOLLOWS, slot] + values[PRECEDES, slot]) * scales.near[item] * scales.near[other]
            links[2, at] = values[TOGETHER, slot] * scales.together[item] * scales.together[other]
            links[3, at] = (links[1, at] + links[2, at]) / 2
            company += links[2, at] ** 2
            # Of the pairs seen side by side: how often they recur in that order, in the other, and further apart.
            steps = values[NEXT, slot]
            graphs.order_evidence[item, 0] += steps
            graphs.order_evidence[item, 1] += steps * (steps >= 2)
            graphs.order_evidence[item, 2] += steps * (values[PREVIOUS, slot] >= 1)
            graphs.order_evidence[item, 3] += steps * (values[FOLLOWS, slot] > steps)
            if block_of[item] >= 0 and block_of[other] >= 0:
                gram[block_of[item], block_of[other]] = values[TOGETHER, slot]
                follows[block_of[item], block_of[other]] = values[FOLLOWS, slot]
        if block_of[item] >= 0:
            gram[block_of[item], block_of[item]] = values[TOGETHER, 1]
        graphs.company[item] = 1 / np.sqrt(company)
        store_largest(graphs.ahead, item, others, links[0])
        store_largest(graphs.near, item, others, links[1])
        store_largest(graphs.together, item, others, links[2])
        store_largest(graphs.linked, item, others, links[3])
        clear(row, used)


@kernel
def _add_lifts(sums: np.ndarray, events: Events, item: int, row: Accumulator, scale: np.ndarray, total: float) -> None:
    """How much more than by chance other users pair this item with the one that follows it, and how that fades by lag.

    `sums` is [2, LAGS]: the log lift of the first lag and its change at the others, then the number of pairs in each.
    """
    for posting in range(events.item_offsets[item], events.item_offsets[item + 1]):
        event = events.item_events[posting]
        own, first, left = events.event_weights[event], 0.0, events.offsets[events.users[event] + 1] - event
        for place, lag in enumerate(LAGS):
            if not lag < left <= LIFT_WINDOW or events.items[event + lag] == item:
                break
            other = events.items[event + lag]
            by_chance = 1 / (total * (scale[item] * scale[other]) ** 2)
            lift = np.log((max(row.values[TOGETHER, row.slot_of[other]] - own, 0) + own / 4) / (by_chance + own / 4))
            sums[0, place] += lift - first
            sums[1, place] += 1
            first = first if place else lift
