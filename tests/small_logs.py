"""Small logs with a known structure, for the tests of models and of the evaluator."""

import numpy as np

from priorrec.data.catalog import Catalog
from priorrec.data.clock import to_microseconds, unit_by_size
from priorrec.data.log import Log

SECONDS_A_DAY = 86_400


def log_of(events, vectors=None):
    """From `(user, item, time)` rows in file order. `vectors` maps item ids, also ones without events, to content."""
    users, items, times = zip(*events, strict=True)
    user_ids = {user: at for at, user in enumerate(dict.fromkeys(users))}
    item_ids = {item: at for at, item in enumerate(dict.fromkeys([*items, *(vectors or ())]))}
    content = vectors and np.array([vectors[item] for item in item_ids], np.float32)
    return Log.from_events(
        np.array(list(user_ids), object),
        Catalog(np.array(list(item_ids), object), vectors=content),
        np.array([user_ids[user] for user in users]),
        np.array([item_ids[item] for item in items]),
        None if times[0] is None else to_microseconds(np.array(times), unit_by_size(np.array(times))),
    )


def log_of_lists(*histories):
    """One user for each list of item ids, without times. A string is a list of one-letter ids."""
    return log_of([(f"u{user}", item, None) for user, items in enumerate(histories) for item in items])


def ring_events(n_users=150, n_items=60, seed=0):
    """Each user walks 3 to 11 steps around a ring of items, mostly to the next one, and never laps it."""
    rng = np.random.default_rng(seed)
    events = []
    for user in range(n_users):
        strides = rng.choice([1, 2, 3], rng.integers(3, 12), p=[0.7, 0.2, 0.1])
        places = (rng.integers(n_items) + np.cumsum(strides)) % n_items
        times = np.cumsum(rng.integers(1, 10**5, len(places)))
        events += [(f"u{user}", f"i{place}", int(time)) for place, time in zip(places, times, strict=True)]
    return events


def ring_vectors(n_items=60):
    """Content that is alike for neighbours on the ring. The item "cold" has content, like that of i0, and no events."""
    angles = 2 * np.pi / n_items * np.outer([*range(n_items), 0.5], np.arange(1, 9))
    names = [*(f"i{place}" for place in range(n_items)), "cold"]
    return dict(zip(names, np.hstack([np.sin(angles), np.cos(angles)]), strict=True))


def shop_events(n_users=120, repeats=True, seed=0):
    """Half a year of weekly or so baskets: what is in fashion for a few days, and a user's own staples."""
    rng = np.random.default_rng(seed)
    events = {}
    for user in range(n_users):
        staples = rng.choice(30, 3, replace=False)
        for day in np.sort(rng.choice(180, rng.integers(2, 30), replace=False)):
            basket = [f"fashion{day // 4 - rng.integers(3)}", *(f"staple{at}" for at in staples if rng.random() < 0.5)]
            for item in basket:
                events.setdefault((user, item, day * repeats), (f"u{user}", item, int(day) * SECONDS_A_DAY))
    return list(events.values())
