"""Features of single items and of the whole log, as they stand at its end."""

import functools

import numpy as np

from priorrec.models.evidence.features import TEXT, TYPES, FeatureBook, target_mask, type_ranks
from priorrec.models.evidence.timeline.activity import HALF_LIVES, Activity
from priorrec.models.evidence.timeline.events import log_age

FEATURES = FeatureBook()
FAINT = 0.15  # Events. Added to a count before its logarithm is taken.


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
