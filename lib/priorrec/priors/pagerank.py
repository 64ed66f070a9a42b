"""Users as personalised PageRank walks on an item graph (SR-PFN, section 3.2)."""

import numpy as np

from priorrec.parallel import kernel
from priorrec.priors.draws import subkey, uniform
from priorrec.priors.item_graph import ItemGraph, item_at, spans

NO_RULE = -1.0
# After this many steps among items that the user has, a walk leaves the pool and draws from the whole catalogue. After
# the second count it settles for a repeat, as it must when a history is longer than the catalogue.
STEPS_IN_POOL, MOST_STEPS = 20, 200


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
    repeat_chance: float | None = None,
) -> np.ndarray:
    """int32 [events]: every user's items, one user after another.

    A step follows an edge with probability `follow`, else restarts in the user's pool. With `independent`, each event
    is instead the end of a fresh walk of geometric length, which is an exact draw from the PageRank fixed point.
    With a `repeat_chance`, an event after the first repeats one of the user's earlier events with that chance, and is
    otherwise the walk's next item that the user does not have.
    """
    edges = (graph.offsets, graph.targets, graph.loop_weights(stickiness))
    homes = spans(graph.communities, graph.popularity)
    repeats = NO_RULE if repeat_chance is None else float(repeat_chance)
    return _walk(edges, graph.popularity, homes, lengths, follow, pool_size, home_share, independent, repeats, key)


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
    repeat_chance: float,
    key: int,
) -> np.ndarray:
    offsets, targets, loops = edges
    items = np.empty(lengths.sum(), np.int32)
    last_owner = np.full(len(popularity) - 1, -1)
    event = 0
    for user in range(len(lengths)):
        pool_key, step_key = subkey(key, 2 * user), subkey(key, 2 * user + 1)
        repeat_key = subkey(key, 2 * len(lengths) + user)
        home = item_at(popularity, uniform(pool_key, 0) * popularity[-1])
        item, step, passed, start, end = -1, 0, 0, event, event + lengths[user]
        while event < end:
            chance, choice = uniform(step_key, 2 * step), uniform(step_key, 2 * step + 1)
            step += 1
            follows, left = item >= 0 and chance < follow, item
            degree = offsets[item + 1] - offsets[item] if follows else 0
            if passed >= STEPS_IN_POOL:
                item = item_at(popularity, choice * popularity[-1])
            elif degree > 0:  # An item with no way out restarts.
                edge = int(choice * (degree + loops[item]))
                item = targets[offsets[item] + edge] if edge < degree else item
            else:
                # The pool is never stored: its member in a slot is a function of the user and the slot.
                slot = int(choice * pool_size)
                at_home = uniform(pool_key, 2 * slot + 1) < home_share
                low, high = (homes[home, 0], homes[home, 1]) if at_home else (0.0, popularity[-1])
                item = item_at(popularity, low + uniform(pool_key, 2 * slot + 2) * (high - low))
            if independent and (follows or left < 0):
                continue
            met = left if independent else item
            if repeat_chance != NO_RULE and last_owner[met] == user and passed < MOST_STEPS:
                passed += 1
                continue
            items[event], last_owner[met], passed = met, user, 0
            event += 1
            while event < end and repeat_chance > 0 and uniform(repeat_key, 2 * event) < repeat_chance:
                items[event] = items[start + int(uniform(repeat_key, 2 * event + 1) * (event - start))]
                event += 1
    return items
