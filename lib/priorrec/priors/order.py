"""How much the order of a history matters, which the skew of a log does not tell."""

import numpy as np

from priorrec.data.log import Log


def recurring_pairs(log: Log, farthest: int = 4) -> np.ndarray:
    """[farthest]: of the pairs of items that are 1, 2, ... events apart, the share that occurs more than once.

    Every distance starts from the same events. So the shares are alike where order means nothing, and the first stands
    out where one item leads to the next.
    """
    items = log.histories.items.astype(np.int64)
    starts = np.flatnonzero(log.histories.steps_from_end >= farthest)
    shares = []
    for distance in range(1, farthest + 1):
        _, counts = np.unique(items[starts] * log.n_items + items[starts + distance], return_counts=True)
        shares.append(counts[counts > 1].sum() / max(len(starts), 1))
    return np.array(shares)
