"""The users of a clocked world, whose visits are played out in the order of time."""

from typing import NamedTuple

import numpy as np

from priorrec.parallel import kernel
from priorrec.priors.behaviour_catalog import BROAD, NEAR, RELATED, Items, step_from

HISTORY, TASTE, CIRCLE, FASHION = range(4)
VIEW, CART, PURCHASE = range(3)
TRIES, LAST_TRIES = 10, 6  # For an item that is new to the user and on sale; the last ones go by fashion.
REPEAT_PROPOSALS = 4
USUAL_STEPS_BACK = 150  # Through a circle's events, so that a large circle costs no more than a small one.


class Visits(NamedTuple):
    """In the order of time. A user's events lie together, in order."""

    users: np.ndarray
    times: np.ndarray  # In [0, 1).
    starts: np.ndarray  # The place of the visit's first event.
    sizes: np.ndarray


class Shoppers(NamedTuple):
    """Arrays are by user, unless they say otherwise. `ShopperRanges` explains the rest."""

    first_events: np.ndarray
    sources: np.ndarray  # [users, sources], running chances
    tastes: np.ndarray  # [users, tastes], items
    circles: np.ndarray
    regions: np.ndarray
    item_regions: np.ndarray  # [items]
    insularity: float
    impatience: float
    novelty: np.ndarray
    mainstream: np.ndarray
    repeating: np.ndarray  # The odds of a repeat, given enough history.
    conversion: np.ndarray
    item_cycles: np.ndarray  # [items]
    item_conversion: np.ndarray  # [items]
    gossip: float
    taste_change: float
    reach: float
    link_share: float
    repeat_reach: float
    repeat_by_demand: float
    cycle_pull: float
    again_at_once: float
    conversion_on_return: float
    type_pulls: np.ndarray  # [types]: multiplies the odds that an event of each type is repeated


class Played(NamedTuple):
    """The events so far."""

    items: np.ndarray
    types: np.ndarray
    times: np.ndarray
    before_in_circle: np.ndarray  # The circle's event before this one, or -1.


@kernel
def play_visits(items: Items, demand: np.ndarray, visits: Visits, users: Shoppers, seed: int) -> Played:
    """`items.mass` is overwritten, tick by tick, with the running `demand` [ticks, items]."""
    np.random.seed(seed)
    n_events = visits.sizes.sum()
    played = Played(
        np.empty(n_events, np.int64), np.empty(n_events, np.int8), np.empty(n_events), np.full(n_events, -1)
    )
    latest_in_circle, met_on = np.full(users.circles.max() + 1, -1), np.full(demand.shape[1], -1)
    tick, peaks = -1, np.full(demand.shape[1], 1e-12, np.float32)
    for visit, user in enumerate(visits.users):
        now, first, start = visits.times[visit], users.first_events[user], visits.starts[visit]
        if int(now * len(demand)) > tick:
            tick = int(now * len(demand))
            _restock(items, demand[tick])
            peaks = np.maximum(peaks, demand[tick])
        for event in range(first, start):
            met_on[played.items[event]] = 2 * visit  # Before this visit; one more is within it.
        if start > first and np.random.random() < users.taste_change:
            users.tastes[user, np.random.randint(users.tastes.shape[1])] = played.items[start - 1]
        circle = users.circles[user]
        for event in range(start, start + visits.sizes[visit]):
            item = _repeat(items, demand, users, played, visits, visit, met_on)
            if event > start and np.random.random() < users.again_at_once:
                item = played.items[np.random.randint(start, event)]
            is_return = item >= 0
            for attempt in range(0 if is_return else TRIES + LAST_TRIES):
                source = np.searchsorted(users.sources[user], np.random.random()) if attempt < TRIES else FASHION
                item = _discover(items, users, played, visits, visit, event, source, latest_in_circle[circle])
                is_foreign = users.item_regions[item] != users.regions[user] and np.random.random() < users.insularity
                left = demand[tick, item] / peaks[item]
                is_stale = left == 0 or np.random.random() > left**users.impatience
                if met_on[item] < 2 * visit and not is_foreign and not is_stale:
                    break
            chance = users.conversion[user] * users.item_conversion[item]
            chance *= users.conversion_on_return if is_return else 1
            played.items[event], played.times[event], met_on[item] = item, now, 2 * visit + 1
            played.types[event] = np.random.randint(CART, PURCHASE + 1) if np.random.random() < chance else VIEW
            played.before_in_circle[event], latest_in_circle[circle] = latest_in_circle[circle], event
    return played


@kernel
def _restock(items: Items, demand: np.ndarray) -> None:
    for level in range(len(items.members)):
        for place, item in enumerate(items.members[level]):
            items.mass[level, place + 1] = items.mass[level, place] + demand[item]


@kernel
def _repeat(
    items: Items, demand: np.ndarray, users: Shoppers, played: Played, visits: Visits, visit: int, met_on: np.ndarray
) -> int:
    """One of the user's items from an earlier visit, or -1 if they would rather try something new."""
    user, now, start = visits.users[visit], visits.times[visit], visits.starts[visit]
    held, chosen, total = start - users.first_events[user], -1, float(REPEAT_PROPOSALS)
    for _ in range(REPEAT_PROPOSALS if held and users.repeating[user] else 0):
        event = start - 1 - int(np.random.exponential() * users.repeat_reach * visits.sizes[visit]) % held
        item, then = played.items[event], played.times[event]
        change = demand[int(now * len(demand)), item] / (demand[int(then * len(demand)), item] + 1e-9)
        odds = users.repeating[user] * items.habit[item] * min(change, 3) ** users.repeat_by_demand
        odds *= min((now - then) / users.item_cycles[item], 1.5) ** users.cycle_pull
        odds *= users.type_pulls[played.types[event]] * (met_on[item] != 2 * visit + 1)
        total += odds
        if np.random.random() * total < odds:
            chosen = item
    return chosen


@kernel
def _discover(
    items: Items, users: Shoppers, played: Played, visits: Visits, visit: int, event: int, source: int, gossip: int
) -> int:
    """`gossip` is the latest event in the user's circle."""
    user, now = visits.users[visit], visits.times[visit]
    held, anchor, distance = event - users.first_events[user], -1, BROAD
    if source == CIRCLE and gossip >= 0:
        return played.items[_recent_in_circle(played, gossip, now - users.gossip * np.random.exponential())]
    if source == HISTORY and held:
        back = int(np.random.exponential() * users.reach * visits.sizes[visit] * np.random.random()) % held
        anchor, distance = played.items[event - 1 - back], RELATED if back else NEAR
        if np.random.random() < users.link_share * items.grip[anchor]:
            return items.links[anchor, int(items.links.shape[1] * np.random.random() ** 2)]
    elif source != FASHION:
        anchor = users.tastes[user, np.random.randint(users.tastes.shape[1])]
    return step_from(items, anchor, distance, now, users.novelty[user], users.mainstream[user])


@kernel
def _recent_in_circle(played: Played, event: int, since: float) -> int:
    """Step back through the circle's events, until `since` or for a while."""
    for _ in range(np.random.geometric(1 / USUAL_STEPS_BACK)):
        if played.before_in_circle[event] < 0 or played.times[event] < since:
            break
        event = played.before_in_circle[event]
    return event
