"""The users of a behaviour world, who move through its catalogue and its eras visit by visit."""

from typing import NamedTuple

import numpy as np

from priorrec.data.clock import DAY
from priorrec.parallel import kernel
from priorrec.priors.behaviour_catalog import BROAD, NEAR, RELATED, Items, step_from

LAST, EARLIER, TASTE, PEER, POPULARITY = range(5)
TRIES = 4
DAYS = 2000


class Habits(NamedTuple):
    sources: np.ndarray  # [users, sources], relative weights
    homes: np.ndarray  # [users], an item of each user's first taste
    likings: np.ndarray  # [users], for popular items
    same_visit: np.ndarray  # [users]
    link_share: float
    series_share: float
    repeat_share: float
    era_pull: float
    stickiness: float  # The chance of keeping the source of the step before.
    reach: float  # How many steps back an earlier item typically lies.
    forgetting: float  # The chance that the last item has lost its hold after a long pause.
    span: float  # The share of the world's time that a user is typically active for.
    tastes: int
    imitation: float  # The share of a peer's items that someone who follows them takes.
    lasting: float  # How much an earlier item's links count, against the last item's.
    loyalty: float  # The chance that a further taste is related to the first.
    immediate_repeats: float  # The share of repeats that are of the last item.


@kernel
def simulate_users(
    items: Items, habits: Habits, lengths: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each event: its item, its visit (numbered through the whole log) and the visit's time in seconds."""
    np.random.seed(seed)
    n_events = lengths.sum()
    chosen, visits, times = np.empty(n_events, np.int64), np.empty(n_events, np.int64), np.empty(n_events, np.int64)
    user_ends = np.empty(n_events, np.int64)
    last_met = np.full(len(items.era), -1)  # The latest event of each item, by an earlier user.
    owner = np.full(len(items.era), -1)
    tastes = np.empty(habits.tastes, np.int64)
    start, visit = 0, 0
    for user, length in enumerate(lengths):
        liking, staying = habits.likings[user], habits.same_visit[user]
        repeating = habits.repeat_share * np.random.exponential()
        span = min(habits.span * np.random.exponential(), 1.0) * (staying != 1)
        pause = span / max(length * (1 - min(max(staying, 0), 0.9)), 1)
        now = np.random.random() * (1 - span)
        for taste in range(habits.tastes):
            anchor = habits.homes[user] if taste == 0 or np.random.random() < habits.loyalty else -1
            tastes[taste] = step_from(items, anchor, BROAD, now + span / 2, habits.era_pull, liking)
        source, followed = TASTE, -1
        for event in range(start, start + length):
            steps, lapsed = event - start, False
            if steps == 0 or np.random.random() > staying:
                gap = np.random.lognormal(-1.1, 1.5) * (steps > 0)
                now, visit = now + gap * pause + (steps > 0) / DAYS, visit + 1
                lapsed = np.random.random() < habits.forgetting * gap / (gap + 0.2)
            if steps > 0 and (lapsed or np.random.random() > habits.stickiness):
                source = _draw_source(habits.sources[user], lapsed)
            item = -1
            if steps > 0 and repeating > 0:
                back = 0 if np.random.random() < habits.immediate_repeats else _steps_back(habits.reach, steps)
                item = chosen[event - 1 - back]
            if item < 0 or np.random.random() > min(repeating * items.habit[item], 0.9):
                for attempt in range(TRIES + 8):
                    kind = source if attempt < TRIES else POPULARITY
                    item = -1
                    if kind == PEER:
                        if followed < 0 or followed + 1 >= user_ends[followed]:
                            followed = last_met[chosen[event - 1 - _steps_back(1.0, steps)]]
                        if followed >= 0 and followed + 1 < user_ends[followed]:
                            followed = min(followed + np.random.geometric(habits.imitation), user_ends[followed] - 1)
                            item = chosen[followed]
                    elif kind <= EARLIER:
                        anchor = chosen[event - 1 - (_steps_back(habits.reach, steps) if kind == EARLIER else 0)]
                        item = _fixed_step(items, habits, anchor, 1.0 if kind == LAST else habits.lasting)
                        if item < 0:
                            item = step_from(
                                items, anchor, NEAR if kind == LAST else RELATED, now, habits.era_pull, liking
                            )
                    if item < 0:
                        anchor = -1 if kind == POPULARITY else tastes[np.random.randint(habits.tastes)]
                        item = step_from(items, anchor, BROAD, now, habits.era_pull, liking)
                    if owner[item] != user:
                        break
            owner[item], user_ends[event] = user, start + length
            chosen[event], visits[event], times[event] = item, visit, int(now * DAYS) * DAY
        for event in range(start, start + length):
            last_met[chosen[event]] = event
        start += length
    return chosen, visits, times


@kernel
def _draw_source(weights: np.ndarray, lapsed: bool) -> int:
    first = EARLIER if lapsed else LAST
    luck = np.random.random() * weights[first:].sum()
    for source in range(first, POPULARITY):
        luck -= weights[source]
        if luck < 0:
            return source
    return POPULARITY


@kernel
def _steps_back(reach: float, steps: int) -> int:
    return int(np.random.exponential() * reach) % steps


@kernel
def _fixed_step(items: Items, habits: Habits, anchor: int, strength: float) -> int:
    """The anchor's sequel or one of its links, or -1 if the user takes neither."""
    strength *= items.grip[anchor]
    if np.random.random() < habits.series_share * strength and items.sequel[anchor] >= 0:
        return items.sequel[anchor]
    if np.random.random() < habits.link_share * strength:
        return items.links[anchor, int(items.links.shape[1] * np.random.random() ** 2)]
    return -1
