"""The candidates that are worth the network's time."""

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.pairs.recency import Recent
from priorrec.models.evidence.pairs.table import Table
from priorrec.models.evidence.sparse import clear, decode, largest, new_accumulator, touch
from priorrec.parallel import kernel

ALWAYS_POPULAR = 8


def fill_shortlist(
    candidates: np.ndarray, table: Table, popular: np.ndarray, recent: Recent, barred: Histories, allowed: np.ndarray
) -> None:
    """Fill `candidates` [rows, size] with the eligible items of highest affinity, best first, then popular ones."""
    popular = popular[allowed[popular]]
    _fill(candidates, table, recent.items, recent.relevance(), barred.offsets, barred.items, allowed, popular)


@kernel
def _fill(
    candidates: np.ndarray,
    table: Table,
    recent: np.ndarray,
    relevance: np.ndarray,
    barred_offsets: np.ndarray,
    barred_items: np.ndarray,
    allowed: np.ndarray,
    popular: np.ndarray,
) -> None:
    accumulator = new_accumulator(len(allowed), 1)
    slot_of, item_at, affinity = accumulator.slot_of, accumulator.item_at, accumulator.values[0]
    is_open, size = allowed.copy(), candidates.shape[1]
    for row in range(len(candidates)):
        barred = barred_items[barred_offsets[row] : barred_offsets[row + 1]]
        for item in barred:
            is_open[item] = False
        used = 0
        for step in range(recent.shape[1]):
            if recent[row, step] < 0:
                break
            item, weight = np.uint32(recent[row, step]), relevance[row, step]
            slot, used = touch(slot_of, item_at, item, used)
            affinity[slot] += 100 * weight  # Where seen items are kept, each may come again.
            for place in range(table.sizes[item]):
                slot, used = touch(slot_of, item_at, table.neighbours[item, place], used)
                affinity[slot] += weight * decode(table.affinity[item, place])
        for at in range(1, used + 1):
            affinity[at] *= is_open[item_at[at]]
        slots = largest(affinity[: used + 1], max(size - ALWAYS_POPULAR, 0))
        filled = 0
        for place in np.argsort(-affinity[slots]):
            candidates[row, filled] = item_at[slots[place]]
            is_open[candidates[row, filled]] = False
            filled += 1
        for item in popular:
            if filled == size:
                break
            if is_open[item]:
                candidates[row, filled] = item
                filled += 1
        for item in candidates[row, :filled]:
            is_open[item] = True
        for item in barred:
            is_open[item] = allowed[item]
        clear(accumulator, used)
