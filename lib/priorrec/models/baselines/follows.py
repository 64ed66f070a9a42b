"""Sparse counts of which item follows which, and the scores that a history collects from them."""

import numpy as np
import scipy.sparse

from priorrec.data.histories import Histories
from priorrec.data.memory import require_memory
from priorrec.parallel import kernel, map_ranges

ROWS_PER_TASK = 64
BYTES_PER_PAIR, BYTES_PER_EVENT = 24, 60  # While a step is added, and for the tables that a model makes of the sum.
REMEDY = "Keep fewer items with --min-item-events, or set a smaller window."


def follow_counts(histories: Histories, n_items: int, weights: np.ndarray) -> scipy.sparse.csr_array:
    """float32 [items, items]: each time that item j comes `d` steps after item i, (i, j) gains `weights[d - 1]`."""
    counts = scipy.sparse.csr_array((n_items, n_items), dtype=np.float32)
    following = histories.steps_from_end
    for distance, weight in enumerate(weights, start=1):
        needed = BYTES_PER_PAIR * counts.nnz + BYTES_PER_EVENT * len(following)
        require_memory(needed, f"Counting what follows what in {len(following):,} events", REMEDY)
        events = np.flatnonzero(following >= distance)
        pairs = histories.items[events], histories.items[events + distance]
        counts += scipy.sparse.csr_array((np.full(len(events), weight, np.float32), pairs), shape=counts.shape)
    return counts


def collect(histories: Histories, weights: np.ndarray, table: scipy.sparse.csr_array) -> np.ndarray:
    """float32 [rows, items]: the sum over each row's events of the event's weight times its item's row of `table`."""
    scores = np.zeros((len(histories), table.shape[1]), np.float32)
    weights = weights.astype(np.float32)

    def fill(start: int, stop: int) -> None:
        offsets = histories.offsets[start : stop + 1]
        _add_rows(offsets, histories.items, weights, table.indptr, table.indices, table.data, scores[start:stop])

    map_ranges(fill, len(histories), ROWS_PER_TASK)
    return scores


@kernel
def _add_rows(
    offsets: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    for row in range(len(scores)):
        line = scores[row]
        for event in range(offsets[row], offsets[row + 1]):
            item, weight = items[event], weights[event]
            # Unsigned, since numba checks every signed index for counting from the end.
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                line[np.uint32(columns[entry])] += weight * values[entry]
