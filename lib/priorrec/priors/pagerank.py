"""Users as personalised PageRank walks on an item graph (SR-PFN, section 3.2)."""

import numpy as np

from priorrec.parallel import kernel
from priorrec.priors.draws import subkey, uniform
from priorrec.priors.item_graph import ItemGraph, item_at, spans


def walk(
    graph: ItemGraph,
    lengths: np.ndarray,
    *,
    follow: float,
    stickiness: float,
    pool_size: int,
    home_share: float,
    independent: bool,
    key: int,
) -> np.ndarray:
    """int32 [events]: every user's items, one user after another.

    A step follows an edge with probability `follow`, else restarts in the user's pool. With `independent`, each event
    is instead the end of a fresh walk of geometric length, which is an exact draw from the PageRank fixed point.
    """
    edges = (graph.offsets, graph.targets, graph.loop_weights(stickiness))
    homes = spans(graph.communities, graph.popularity)
    return _walk(edges, graph.popularity, homes, lengths, follow, pool_size, home_share, independent, key)


@kernel
def _walk(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    popularity: np.ndarray,
    homes: np.ndarray,
    lengths: np.ndarray,
    follow: float,
    pool_size: int,
    home_share: float,
    independent: bool,
    key: int,
) -> np.ndarray:
    offsets, targets, loops = edges
    items = np.empty(lengths.sum(), np.int32)
    event = 0
    for user in range(len(lengths)):
        pool_key, step_key = subkey(key, 2 * user), subkey(key, 2 * user + 1)
        home = item_at(popularity, uniform(pool_key, 0) * popularity[-1])
        item, step, end = -1, 0, event + lengths[user]
        while event < end:
            chance, choice = uniform(step_key, 2 * step), uniform(step_key, 2 * step + 1)
            step += 1
            follows = item >= 0 and chance < follow
            if independent and item >= 0 and not follows:
                items[event] = item
                event += 1
            degree = offsets[item + 1] - offsets[item] if follows else 0
            if degree > 0:  # An item with no way out restarts.
                edge = int(choice * (degree + loops[item]))
                item = targets[offsets[item] + edge] if edge < degree else item
            else:
                # The pool is never stored: its member in a slot is a function of the user and the slot.
                slot = int(choice * pool_size)
                at_home = uniform(pool_key, 2 * slot + 1) < home_share
                low, high = (homes[home, 0], homes[home, 1]) if at_home else (0.0, popularity[-1])
                item = item_at(popularity, low + uniform(pool_key, 2 * slot + 2) * (high - low))
            if not independent:
                items[event] = item
                event += 1
    return items
