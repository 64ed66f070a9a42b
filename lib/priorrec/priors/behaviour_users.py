"""The users of a behaviour world, who move through its catalogue and its eras visit by visit."""

from typing import NamedTuple

import numpy as np

from priorrec.data.clock import DAY
from priorrec.parallel import kernel
from priorrec.priors.behaviour_catalog import BROAD, NEAR, RELATED, Items, step_from

LAST, EARLIER, TASTE, PEER, POPULARITY = range(5)
DAYS = 2000  # The world's time, which runs from 0 to 1.
# For an item that the user does not have yet: tries from the step's own source, then by popularity.
TRIES, POPULAR_TRIES = 4, 8
MOST_STAYING, MOST_REPEATING = 0.9, 0.9
PAUSE_LOG_MEAN, PAUSE_LOG_SPREAD = -1.1, 1.5  # Of the gap between visits, in units of the user's mean pause.
HALF_FORGOTTEN = 0.2  # The gap at which the chance of a lapse is half of `forgetting`.
PEER_REACH = 1.0  # A peer is someone who had one of the last few items.


class Habits(NamedTuple):
    """The scalars are settings of `BehaviourPrior`, or draws from `HabitRanges`, and are explained there."""

    sources: np.ndarray  # [users, sources], relative weights
    homes: np.ndarray  # [users], an item of each user's first taste
    likings: np.ndarray  # [users], for popular items
    same_visit: np.ndarray  # [users]
    link_share: float
    series_share: float
    repeat_share: float
    era_pull: float
    stickiness: float
    reach: float
    forgetting: float
    span: float
    tastes: int
    imitation: float
    lasting: float
    loyalty: float
    immediate_repeats: float


class Trails(NamedTuple):
    """What the users so far have done, which later users can imitate."""

    chosen: np.ndarray  # [events], the item
    user_ends: np.ndarray  # [events], where that event's history ends
    last_met: np.ndarray  # [items], the latest event of each item by an earlier user, or -1


@kernel
def simulate_users(
    items: Items, habits: Habits, lengths: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each event: its item, its visit (numbered through the whole log) and the visit's time."""
    np.random.seed(seed)
    n_events, n_items = lengths.sum(), len(items.era)
    trails = Trails(np.empty(n_events, np.int64), np.empty(n_events, np.int64), np.full(n_items, -1))
    visits, times = np.empty(n_events, np.int64), np.empty(n_events, np.int64)
    owner = np.full(n_items, -1)  # The latest user of each item.
    start, visit = 0, 0
    for user, length in enumerate(lengths):
        liking, staying = habits.likings[user], habits.same_visit[user]
        repeating = habits.repeat_share * np.random.exponential()
        span = min(habits.span * np.random.exponential(), 1.0) * (staying != 1)
        n_visits = max(length * (1 - min(max(staying, 0), MOST_STAYING)), 1)
        pause = span / n_visits
        now = np.random.random() * (1 - span)
        tastes = _draw_tastes(items, habits, user, now + span / 2)
        source, followed = TASTE, -1
        for event in range(start, start + length):
            history, begun, lapsed = trails.chosen[start:event], event > start, False
            if not begun or np.random.random() > staying:
                gap = np.random.lognormal(PAUSE_LOG_MEAN, PAUSE_LOG_SPREAD) * begun
                now = now + gap * pause + begun / DAYS
                visit += 1
                lapsed = np.random.random() < habits.forgetting * gap / (gap + HALF_FORGOTTEN)
            if begun and (lapsed or np.random.random() > habits.stickiness):
                source = _draw_source(habits.sources[user], lapsed)
            item = _repeat(items, habits, history, repeating) if begun and repeating > 0 else -1
            if item < 0:
                for attempt in range(TRIES + POPULAR_TRIES):
                    tried, item = source if attempt < TRIES else POPULARITY, -1
                    if tried == PEER:
                        item, followed = _follow_peer(trails, history, followed, habits.imitation)
                    elif tried <= EARLIER:
                        item = _step_from_history(items, habits, history, tried, now, liking)
                    if item < 0:
                        anchor = -1 if tried == POPULARITY else tastes[np.random.randint(habits.tastes)]
                        item = step_from(items, anchor, BROAD, now, habits.era_pull, liking)
                    if owner[item] != user:
                        break
            owner[item] = user
            trails.chosen[event], trails.user_ends[event] = item, start + length
            visits[event], times[event] = visit, int(now * DAYS) * DAY
        for event in range(start, start + length):
            trails.last_met[trails.chosen[event]] = event
        start += length
    return trails.chosen, visits, times


@kernel
def _draw_tastes(items: Items, habits: Habits, user: int, era: float) -> np.ndarray:
    """A few items that stand for what the user likes."""
    tastes = np.empty(habits.tastes, np.int64)
    for taste in range(habits.tastes):
        anchor = habits.homes[user] if taste == 0 or np.random.random() < habits.loyalty else -1
        tastes[taste] = step_from(items, anchor, BROAD, era, habits.era_pull, habits.likings[user])
    return tastes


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
def _earlier_item(history: np.ndarray, reach: float) -> int:
    steps_back = int(np.random.exponential() * reach) % len(history)
    return history[-1 - steps_back]


@kernel
def _repeat(items: Items, habits: Habits, history: np.ndarray, repeating: float) -> int:
    """An item of the history that the user takes again, or -1."""
    item = history[-1] if np.random.random() < habits.immediate_repeats else _earlier_item(history, habits.reach)
    return -1 if np.random.random() > min(repeating * items.habit[item], MOST_REPEATING) else item


@kernel
def _follow_peer(trails: Trails, history: np.ndarray, followed: int, imitation: float) -> tuple[int, int]:
    """A later item of the peer whose event `followed` is, or -1; and the event to go on from."""
    if followed < 0 or followed + 1 >= trails.user_ends[followed]:
        followed = trails.last_met[_earlier_item(history, PEER_REACH)]
    if followed < 0 or followed + 1 >= trails.user_ends[followed]:
        return -1, followed
    followed = min(followed + np.random.geometric(imitation), trails.user_ends[followed] - 1)
    return trails.chosen[followed], followed


@kernel
def _step_from_history(
    items: Items, habits: Habits, history: np.ndarray, source: int, now: float, liking: float
) -> int:
    """The sequel, a link or a related item of the last item, or of an earlier one."""
    if source == LAST:
        anchor, strength, distance = history[-1], 1.0, NEAR
    else:
        anchor, strength, distance = _earlier_item(history, habits.reach), habits.lasting, RELATED
    strength *= items.grip[anchor]
    if np.random.random() < habits.series_share * strength and items.sequel[anchor] >= 0:
        return items.sequel[anchor]
    if np.random.random() < habits.link_share * strength:
        return items.links[anchor, int(items.links.shape[1] * np.random.random() ** 2)]
    return step_from(items, anchor, distance, now, habits.era_pull, liking)
