"""Features of single items and of the whole log, as they stand at its end."""

import functools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.features import TEXT, TYPES, FeatureBook, target_mask, type_ranks
from priorrec.models.evidence.timeline.events import Events, log_age

FEATURES = FeatureBook()
# In windows. The names are what they come to in a log whose window is a few weeks.
HALF_LIVES = {"hours": 0.06, "days": 0.25, "window": 1, "season": 4, "year": 16, "ever": np.inf}
FAINT = 0.15  # Events. Added to a count before its logarithm is taken.


@dataclass(frozen=True, eq=False)
class Activity:
    """Sums over a log's events, by item and by user, that several features share."""

    histories: Histories
    events: Events
    n_items: int
    content: Content | None

    @cached_property
    def users(self) -> np.ndarray:
        return self.histories.rows

    @cached_property
    def _items(self) -> np.ndarray:
        return self.events.items.astype(np.intp)  # Else each `bincount` would convert them again.

    @cached_property
    def decays(self) -> dict[str, np.ndarray]:
        """The weight of each event under each half-life."""
        return {name: np.exp2(-self.events.ages / np.float32(life)) for name, life in HALF_LIVES.items()}

    @cached_property
    def trends(self) -> dict[str, np.ndarray]:
        return {name: self.total(weights) for name, weights in self.decays.items()}

    def total(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._items, weights, self.n_items)

    def by_user(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.users, weights, len(self.histories))

    def typical(self, values: np.ndarray) -> float:
        """The mean over the events of the last few windows."""
        weights = self.decays["season"]
        return float((values * weights).sum(dtype=np.float64) / (weights.sum(dtype=np.float64) + 1e-9))

    def of_audience(self, values: np.ndarray, half_life: str = "season") -> np.ndarray:
        """[items]: how far `values` [events] lie above the typical for an item's events, shrunk towards 0."""
        return 1.5 * self.total((values - self.typical(values)) * self.decays[half_life]) / (self.trends[half_life] + 1)

    @cached_property
    def item_ages(self) -> np.ndarray:
        """Since each item's first event. One without events counts as old, since nothing says that it is on sale."""
        ages = np.zeros(self.n_items, np.float32)
        np.maximum.at(ages, self._items, self.events.ages)
        return np.where(self.trends["ever"] > 0, ages, ages.max())

    @cached_property
    def is_first(self) -> np.ndarray:
        """bool [events]: the user had not met the item."""
        return self.events.previous < 0

    @cached_property
    def is_return(self) -> np.ndarray:
        """bool [events]: the user last met the item on an earlier visit."""
        return ~self.is_first & (self.events.visits[self.events.previous] != self.events.visits)

    @cached_property
    def visit_sizes(self) -> np.ndarray:
        """[events]: the number of events in each one's visit."""
        starts = np.flatnonzero(np.diff(self.events.visits, prepend=-1) | np.diff(self.users, prepend=-1))
        sizes = np.diff(starts, append=len(self.users))
        return np.repeat(sizes.astype(np.float32), sizes)

    @cached_property
    def busyness(self) -> np.ndarray:
        """[events]: how many events each one's user had lately."""
        return self.by_user(self.decays["window"]).astype(np.float32)[self.users]

    @cached_property
    def lateness(self) -> np.ndarray:
        """[events]: how old the item was by then."""
        return log_age(self.item_ages[self._items] - self.events.ages)


def standing(counts: np.ndarray) -> np.ndarray:
    """Counts against that of the item of an average event, so that the size of the log cancels."""
    return 0.6 * np.log((counts + FAINT) / _usual_count(counts)) + 0.8


def lift(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The log of how much more of `part` each item has than its share of `whole` would give it."""
    return np.log((part + 0.5) / (whole * part.sum() / (whole.sum() + 1e-9) + 0.5))


def _usual_count(counts: np.ndarray) -> float:
    return float(counts @ counts / (counts.sum() + 1e-9)) + FAINT


def trend(half_life: str, log: Activity) -> np.ndarray:
    """The item's events, each weighted by its age."""
    return standing(log.trends[half_life])


def growth(short: str, long: str, log: Activity) -> np.ndarray:
    """Positive for an item on the rise."""
    return lift(log.trends[short], log.trends[long])


def trend_among_returning(half_life: str, log: Activity) -> np.ndarray:
    """Among users on a later visit than their first, as all who get a list will be."""
    return standing(log.total(log.decays[half_life] * (log.events.visits > 0)))


def trend_of_discovery(half_life: str, log: Activity) -> np.ndarray:
    """Among users who had not met the item."""
    return standing(log.total(log.decays[half_life] * log.is_first))


def volume(half_life: str, log: Activity) -> float:
    """How many events the trends rest on, and so how far they can be trusted."""
    return np.clip(np.log(_usual_count(log.trends[half_life])), -1, 6) / 2 - 1


for _life in HALF_LIVES:
    FEATURES.item(f"trend: {_life}", "trends")(functools.partial(trend, _life))
for _short, _long in (("hours", "window"), ("days", "window"), ("window", "season"), ("season", "year")):
    FEATURES.item(f"growth: {_short} on {_long}", "trends")(functools.partial(growth, _short, _long))
for _life in ("days", "window", "season"):
    FEATURES.item(f"trend among returning: {_life}", "trends")(functools.partial(trend_among_returning, _life))
    FEATURES.item(f"trend of discovery: {_life}", "trends")(functools.partial(trend_of_discovery, _life))
    FEATURES.log(f"volume: {_life}")(functools.partial(volume, _life))


@FEATURES.item("trend by visits", "trends")
def trend_by_visits(log: Activity) -> np.ndarray:
    """A large basket or a busy user counts for less, since each user gets one list."""
    return standing(log.total(log.decays["window"] / np.sqrt(log.visit_sizes + log.busyness)))


@FEATURES.item("rate since launch", "trends")
def rate_since_launch(log: Activity) -> np.ndarray:
    """The trend that a young item would have had over a whole window."""
    return standing(log.trends["window"] / (1.03 - np.exp2(-log.item_ages)))


@FEATURES.item("recent events", "trends")
def recent_events(log: Activity) -> np.ndarray:
    return np.log1p(2 * log.trends["window"]) - 1


@FEATURES.item("events", "popularity")
def events(log: Activity) -> np.ndarray:
    return np.log1p(log.trends["ever"]) - 2


@FEATURES.item("rarity", "popularity")
def rarity(log: Activity) -> np.ndarray:
    return 4 / (log.trends["ever"] + 1)


@FEATURES.item("age", "ages")
def age(log: Activity) -> np.ndarray:
    return log_age(log.item_ages)


@FEATURES.item("youth", "ages")
def youth(log: Activity) -> np.ndarray:
    return 2 / (1 + 2 * log.item_ages)


@FEATURES.item("idle", "ages")
def idle(log: Activity) -> np.ndarray:
    """The time since the item's last event."""
    ages = log.item_ages.copy()
    np.minimum.at(ages, log.events.items, log.events.ages)
    return log_age(ages)


@FEATURES.item("mean age of events", "ages")
def mean_age(log: Activity) -> np.ndarray:
    counts = log.trends["ever"]
    return log_age(np.where(counts > 0, log.total(log.events.ages) / np.maximum(counts, 1), log.item_ages))


@FEATURES.item("audience: busyness", "audience")
def audience_busyness(log: Activity) -> np.ndarray:
    return log.of_audience(np.log1p(log.busyness), "window")


@FEATURES.item("audience: visits", "audience")
def audience_visits(log: Activity) -> np.ndarray:
    return log.of_audience(np.log1p(log.events.visits, dtype=np.float32))


@FEATURES.item("audience: visit size", "audience")
def audience_visit_size(log: Activity) -> np.ndarray:
    return log.of_audience(np.log(log.visit_sizes))


@FEATURES.item("audience: lateness", "audience")
def audience_lateness(log: Activity) -> np.ndarray:
    """Negative for an item of early adopters."""
    weights = log.decays["season"]
    by_user = log.by_user((log.lateness - log.typical(log.lateness)) * weights) / (log.by_user(weights) + 0.5)
    return 1.5 * log.of_audience(by_user.astype(np.float32)[log.users])


@FEATURES.item("return rate", "repeats")
def return_rate(log: Activity) -> np.ndarray:
    """Positive for what users come back for."""
    return lift(log.total(log.is_return), log.trends["ever"])


@FEATURES.item("recent return rate", "repeats")
def recent_return_rate(log: Activity) -> np.ndarray:
    return lift(log.total(log.is_return * log.decays["window"]), log.trends["window"])


@FEATURES.item("repeats within a visit", "repeats")
def repeats_within_a_visit(log: Activity) -> np.ndarray:
    return lift(log.total(~log.is_first & ~log.is_return), log.trends["ever"])


@FEATURES.item("cycle", "repeats")
def cycle(log: Activity) -> np.ndarray:
    """The usual time until a user comes back for the item, shrunk towards that of all items."""
    ages = log.events.ages
    gaps = log_age(np.abs(ages[log.events.previous] - ages)) * log.is_return
    return (log.total(gaps) + gaps.sum() / max(log.is_return.sum(), 1)) / (log.total(log.is_return) + 1)


@FEATURES.item("trend of targets", TYPES)
def trend_of_targets(log: Activity) -> np.ndarray:
    return standing(log.total(log.decays["window"] * target_mask(log.histories)))


@FEATURES.item("conversion", TYPES)
def conversion(log: Activity) -> np.ndarray:
    """Positive for an item whose events are more often targets."""
    return 2 * lift(log.total(log.decays["year"] * target_mask(log.histories)), log.trends["year"])


@FEATURES.item("strong events", TYPES)
def strong_events(log: Activity) -> np.ndarray:
    """Positive for an item whose events are more often of another type than the weakest."""
    return lift(log.total(log.decays["season"] * (type_ranks(log.histories) > 0)), log.trends["season"])


@FEATURES.item("trend of similar texts", TEXT)
def trend_of_similar_texts(log: Activity) -> np.ndarray:
    assert log.content is not None
    nearest = log.content.nearest
    return (standing(log.trends["season"])[nearest.items] * nearest.weights).sum(axis=1)


@FEATURES.log("has text")
def has_text(log: Activity) -> float:
    return log.content is not None


@FEATURES.log("share of other events")
def share_of_other_events(log: Activity) -> float:
    return 2 * (1 - log.typical(target_mask(log.histories)))


@FEATURES.log("returns")
def returns(log: Activity) -> float:
    return np.log1p(30 * log.typical(log.is_return)) / 1.5


@FEATURES.log("lateness")
def lateness(log: Activity) -> float:
    """Low where items live for days."""
    return log.typical(log.lateness)


@FEATURES.log("usual visit size")
def usual_visit_size(log: Activity) -> float:
    return min(log.typical(np.log(log.visit_sizes)), 4) / 1.5


@FEATURES.log("usual visits")
def usual_visits(log: Activity) -> float:
    return min(log.typical(np.log1p(log.events.visits, dtype=np.float32)), 4) / 1.5


@FEATURES.log("rare items")
def rare_items(log: Activity) -> float:
    """Near 0 in a log that was cut to its common items."""
    counts = log.trends["ever"]
    return np.sqrt(min(8 * (counts == 1).sum() / max(np.count_nonzero(counts), 1), 4))


def persistence(windows_ago: int, log: Activity) -> float:
    """The share of the last window's events that went where those of an earlier one did, against mere noise."""
    ages = log.events.ages
    odd = log.users % 2 == 1
    latest = [np.sqrt(log.total((ages < 1) & half)) for half in (odd, ~odd)]
    earlier = np.sqrt(log.total((ages >= windows_ago) & (ages < windows_ago + 1) & odd))
    alike, noise_free = (other @ latest[1] / (np.linalg.norm(other) + 1e-9) for other in (earlier, latest[0]))
    return 3 * min((alike + 0.5) / (noise_free + 0.5), 1.2) - 2


FEATURES.log("persistence over a window")(functools.partial(persistence, 1))
FEATURES.log("persistence over a season")(functools.partial(persistence, 4))


@FEATURES.log("text likeness")
def text_likeness(log: Activity) -> float:
    """How alike the texts of an item and of the last of its history are."""
    return 0 if log.content is None else log.content.likeness(log.histories, to_last=True)
