"""Every number that the clocked prior draws, by name. Lengths of time are shares of the world's whole span."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from priorrec.config import Config, setting
from priorrec.priors.ranges import Choice, Integers, LogUniform, Range, Uniform, chance

SETTINGS: Mapping[str, Any] = {
    "n_items": LogUniform(1200, 7000),
    "visits": LogUniform(2, 8),
    "visit_size": LogUniform(1.1, 3),
    "popularity_spread": Uniform(0.5, 1.4),
    "focus": Uniform(0.45, 0.97),
    "from_history": LogUniform(0.1, 1),
    "from_taste": LogUniform(0.25, 1),
    "from_circle": LogUniform(0.02, 0.8, zero_chance=0.25),
    "from_fashion": LogUniform(0.03, 0.6),
    "repeat_share": LogUniform(0.03, 0.4, zero_chance=0.85),
    "repeat_reach": LogUniform(2, 60),
    "insularity": Uniform(0.4, 0.97, zero_chance=0.25),
    "launched_share": Uniform(0.4, 1),
    "shelf_life": LogUniform(0.01, 0.5),
    "impatience": Uniform(0.05, 0.35, zero_chance=0.5),
    "drift": LogUniform(0.1, 0.9),
    "loyalty": LogUniform(0.15, 3),
    "events": Choice({"plain": 0.88, "typed": 0.04, "funnel": 0.08}),
    "clock": Choice({"day": 0.5, "visit": 0.2, "event": 0.3}),
    "min_events": Choice({0: 0.65, 5: 0.35}),
    "text": chance(0.45),
    "kind": Choice({"purchases": 0.36, "baskets": 0.22, "news": 0.18, "libraries": 0.12, "habits": 0.12}),
    "events_per_item": LogUniform(6, 25),  # Decides the number of users.
}

# Where each kind of world differs from the above.
KINDS: Mapping[str, Mapping[str, Any]] = {
    "purchases": {},
    "baskets": {  # Groceries and wholesale: large visits, replenished.
        "n_items": LogUniform(600, 3000),
        "visits": LogUniform(2.5, 12),
        "visit_size": LogUniform(5, 32),
        "popularity_spread": Uniform(0.8, 1.6),
        "repeat_share": Uniform(0.2, 0.75),
        "repeat_reach": LogUniform(4, 100),
        "from_circle": LogUniform(0.01, 0.2, zero_chance=0.5),
        "launched_share": Uniform(0.1, 0.7),
        "shelf_life": LogUniform(0.08, 1),
        "loyalty": LogUniform(0.5, 5),
        "clock": Choice({"day": 0.3, "visit": 0.7}),
        "min_events": 0,
        "events_per_item": LogUniform(25, 90),
    },
    "news": {  # Articles, deals and posts, which live for days.
        "n_items": LogUniform(800, 3500),
        "visits": LogUniform(4, 25),
        "visit_size": LogUniform(1.2, 4),
        "focus": Uniform(0.1, 0.8),
        "from_history": LogUniform(0.03, 0.5),
        "from_fashion": LogUniform(0.2, 1),
        "repeat_share": LogUniform(0.05, 0.6, zero_chance=0.25),
        "launched_share": Uniform(0.95, 1),
        "shelf_life": LogUniform(0.001, 0.015),
        "impatience": Uniform(0.2, 1),
        "repeat_reach": LogUniform(1, 15),
        "events": Choice({"plain": 0.55, "typed": 0.25, "funnel": 0.2}),
        "clock": "event",
        "min_events": 0,
        "events_per_item": LogUniform(12, 50),
    },
    "libraries": {  # Films, games and books: long histories, seldom repeated.
        "n_items": LogUniform(700, 3000),
        "visits": LogUniform(3, 25),
        "visit_size": LogUniform(2, 20),
        "popularity_spread": Uniform(0.8, 1.7),
        "repeat_share": 0.0,
        "launched_share": Uniform(0.1, 0.8),
        "events": "plain",
        "events_per_item": LogUniform(25, 90),
    },
    "habits": {  # Music, places and browsed products: the same few, again and again.
        "n_items": LogUniform(1000, 5000),
        "visits": LogUniform(4, 50),
        "visit_size": LogUniform(1.2, 8),
        "repeat_share": Uniform(0.15, 0.85),
        "launched_share": Uniform(0.1, 0.9),
        "events": Choice({"plain": 0.45, "typed": 0.1, "funnel": 0.45}),
        "clock": Choice({"visit": 0.2, "event": 0.8}),
        "min_events": 0,
        "events_per_item": LogUniform(10, 50),
    },
}


@dataclass(frozen=True, kw_only=True)
class DemandRanges(Config):
    """How the demand for an item moves."""

    days: Range = setting(LogUniform(200, 1500), 30)  # The span of the world.
    life_spread: Range = setting(Uniform(0.3, 1.2), 0, 3)  # Of the logarithm of the items' shelf lives.
    fading: Range = setting(Uniform(1, 2.6), 0)  # The power of age by which demand falls.
    afterlife: Range = setting(LogUniform(0.005, 1), 0)  # Shelf lives' worth of demand that never fades.
    run_up: Range = setting(LogUniform(0.1, 1.5, zero_chance=0.5), 0)  # Shelf lives until demand peaks.
    withdrawn_share: Range = setting(Uniform(0, 0.5), 0, 1)
    drift_memory: Range = setting(LogUniform(0.02, 0.4), 0.001)
    flicker: Range = setting(LogUniform(0.05, 0.7), 0)  # Drift that is forgotten within days.
    seasonality: Range = setting(LogUniform(0.15, 1.2, zero_chance=0.4), 0)
    years: Range = setting(LogUniform(0.8, 3), 0)
    bursts: Range = setting(LogUniform(0.03, 1, zero_chance=0.3), 0)  # Promotions of an item, on average.
    burst_height: Range = setting(LogUniform(2, 25), 0)
    burst_length: Range = setting(LogUniform(0.004, 0.04), 0.001)
    cycle: Range = setting(LogUniform(0.02, 0.25), 0.001)  # Until an item is used up.
    cycle_spread: Range = setting(Uniform(0.2, 0.9), 0, 3)


@dataclass(frozen=True, kw_only=True)
class ShopperRanges(Config):
    """When users come, and how they choose."""

    growth: Range = setting(LogUniform(0.5, 4), 0.01)  # Above 1, most users join late.
    founders: Range = setting(Uniform(0, 0.7, zero_chance=0.3), 0, 1)  # The share who are there from the start.
    activity_spread: Range = setting(Uniform(0.6, 1.5), 0, 3)
    size_spread: Range = setting(Uniform(0.3, 0.9), 0, 3)
    regularity: Range = setting(LogUniform(0.3, 3), 0.05)  # The shape of the pauses: below 1, visits come in bursts.
    source_spread: Range = setting(Uniform(0.3, 1.3), 0, 3)
    circles: Range = setting(LogUniform(1, 15), 1)  # In a region: teams and clubs, which copy each other.
    circle_by_activity: Range = setting(Uniform(0, 1.6), 0, 3)  # How much more the busy users copy.
    circle_by_home: Range = setting(Uniform(0, 1), 0, 1)  # The chance that a user's circle follows their taste.
    gossip: Range = setting(LogUniform(0.002, 0.04), 0.0001)  # How far back a copied event lies.
    novelty: Range = setting(LogUniform(1, 12, zero_chance=0.3), 0)  # The pull of what was launched lately.
    mainstream_spread: Range = setting(Uniform(0, 0.6), 0, 3)
    regions: Range = setting(Integers(2, 6), 1, 50)  # Languages, markets or channels, each with items of its own.
    region_by_activity: Range = setting(Uniform(0, 2), 0, 10)  # How far the busy users gather in one.
    tastes_at_home: Range = setting(Uniform(0.2, 1), 0, 1)  # The chance that a further taste is near the first.
    tastes: Range = setting(Integers(1, 6), 1, 20)
    taste_change: Range = setting(LogUniform(0.005, 0.25), 0, 1)  # The chance, at each visit, that one is replaced.
    reach: Range = setting(LogUniform(0.5, 15), 0.01)  # How many visits back an item that leads on typically lies.
    link_share: Range = setting(LogUniform(0.03, 0.4), 0, 1)
    repeat_spread: Range = setting(Uniform(0.2, 1), 0, 3)
    repeat_by_demand: Range = setting(Uniform(0.1, 1), 0, 2)  # How far a repeat needs the item to be still in demand.
    cycle_pull: Range = setting(Uniform(0, 1.5, zero_chance=0.4), 0, 5)  # How far a repeat waits until it is due.
    again_at_once: Range = setting(Uniform(0, 0.5), 0, 1)  # With a time for each event: repeats within the visit.
    conversion: Range = setting(LogUniform(0.03, 0.3), 0, 1)  # The chance that an event is more than a view.
    conversion_spread: Range = setting(Uniform(0.2, 1), 0, 3)
    conversion_on_return: Range = setting(LogUniform(1.5, 8), 0)
    cart_pull: Range = setting(LogUniform(1.5, 10), 0)
    rebuying: Range = setting(LogUniform(0.1, 2, zero_chance=0.5), 0)
