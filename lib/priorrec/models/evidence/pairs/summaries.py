"""Features of single items, and of the log as a whole."""

import functools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.features import TYPES, FeatureBook, target_mask
from priorrec.models.evidence.pairs.counts import Events, Graphs, Scales

FEATURES = FeatureBook()
LATEST_SHARES = {"slow trend": 0.2, "trend": 0.06, "fast trend": 0.015}


@dataclass(frozen=True, eq=False)
class Counts:
    """What the build of the tables has found, and sums that several features share."""

    histories: Histories
    events: Events
    scales: Scales
    graphs: Graphs
    spectral: np.ndarray
    content: Content | None
    listing_agreement: float
    later: bool

    @cached_property
    def of_items(self) -> np.ndarray:
        return np.diff(self.events.item_offsets)

    @cached_property
    def latest(self) -> dict[str, np.ndarray]:
        """Each item's events in each of the log's `LATEST_SHARES`; all its events if the log has no times."""
        times = self.histories.times
        if times is None or not len(times):
            return dict.fromkeys(LATEST_SHARES, self.of_items)
        cuts = np.quantile(times, 1 - np.array(list(LATEST_SHARES.values())), method="lower")
        return {name: self.tally(times >= cut) for name, cut in zip(LATEST_SHARES, cuts, strict=True)}

    @cached_property
    def ends(self) -> np.ndarray:
        return self.tally(self.histories.offsets[1:][self.histories.lengths > 0] - 1)

    @cached_property
    def tied_steps(self) -> np.ndarray:
        return self.histories.tied_steps()

    @cached_property
    def linked(self) -> scipy.sparse.csr_array:
        return self.graphs.linked.to_sparse()

    @cached_property
    def strength(self) -> np.ndarray:
        return self.linked.sum(axis=1) + 0.1

    @cached_property
    def order_evidence(self) -> np.ndarray:
        """Of all steps: their number, and those that recur in the same order, in the other, and further apart."""
        return self.graphs.order_evidence.sum(axis=0, dtype=np.float64) + 10

    @cached_property
    def lifts(self) -> np.ndarray:
        """The mean log lift of a step, and its change at longer lags."""
        lifts, pairs = self.graphs.lifts.sum(axis=0, dtype=np.float64)
        return lifts / (pairs + 200)

    @property
    def n_active(self) -> int:
        return int(np.count_nonzero(self.of_items))

    def tally(self, events: np.ndarray) -> np.ndarray:
        return np.bincount(self.histories.items[events], minlength=len(self.of_items))

    def against_expected(self, tallied: np.ndarray) -> np.ndarray:
        """The log of how much more of `tallied` each item has than its share of the events would give it."""
        return np.log((tallied + 1) / (self.of_items * tallied.sum() / max(self.of_items.sum(), 1) + 1))

    def of_its_users(self, values: np.ndarray) -> np.ndarray:
        """The mean over an item's events of a value for each user, less the log's mean and shrunk towards it."""
        items = self.histories.items
        centred = values - values @ self.histories.lengths / max(len(items), 1)
        return np.bincount(items, centred[self.events.users], len(self.of_items)) / (self.of_items + 2)

    def of_neighbours(self, values: np.ndarray) -> np.ndarray:
        return 3 * (self.linked @ values) / self.strength


@FEATURES.item("events", "popularity")
def events(log: Counts) -> np.ndarray:
    return np.log1p(log.of_items) - 2


@FEATURES.item("relative events", "popularity")
def relative_events(log: Counts) -> np.ndarray:
    return np.log(log.of_items / (log.of_items.mean() + 1e-9) + 0.05)


@FEATURES.item("user length", "popularity")
def user_length(log: Counts) -> np.ndarray:
    """Positive for an item of heavy users."""
    return 2 * log.of_its_users(np.log(np.maximum(log.histories.lengths, 1)))


@FEATURES.item("user mainstream", "popularity")
def user_mainstream(log: Counts) -> np.ndarray:
    """Positive for an item of users who keep to popular ones."""
    lengths = np.maximum(log.histories.lengths, 1)
    popularity = np.log1p(log.of_items)[log.histories.items]
    return 4 * log.of_its_users(np.bincount(log.events.users, popularity, len(lengths)) / lengths)


@FEATURES.item("coherence", "popularity")
def coherence(log: Counts) -> np.ndarray:
    """How close the item lies to its neighbours."""
    return 4 * (np.einsum("ij,ij->i", log.linked @ log.spectral, log.spectral) / log.strength - 0.4)


@FEATURES.item("continues a visit", "popularity")
def continues_a_visit(log: Counts) -> np.ndarray:
    return 2 * log.against_expected(log.tally(log.tied_steps))


@FEATURES.item("inside a visit", "popularity")
def inside_a_visit(log: Counts) -> np.ndarray:
    return 2 * log.against_expected(log.tally(log.tied_steps + 1))


@FEATURES.item("ends", "popularity")
def ends(log: Counts) -> np.ndarray:
    """The histories that end with the item."""
    return np.log1p(log.ends)


@FEATURES.item("end rate", "popularity")
def end_rate(log: Counts) -> np.ndarray:
    return log.against_expected(log.ends)


@FEATURES.item("start rate", "popularity")
def start_rate(log: Counts) -> np.ndarray:
    return log.against_expected(log.tally(log.histories.offsets[:-1][log.histories.lengths > 0]))


@FEATURES.item("net flow", "popularity")
def net_flow(log: Counts) -> np.ndarray:
    """Positive for items that histories lead to, negative for those that they start from."""
    return 2 * np.log(log.scales.outflow / log.scales.inflow)


@FEATURES.item("repeat rate", "popularity")
def repeat_rate(log: Counts) -> np.ndarray:
    return log.against_expected(log.of_items - np.diff(log.events.item_basket_offsets))


def trend(name: str, log: Counts) -> np.ndarray:
    """Positive for an item with many of the log's latest events."""
    return log.against_expected(log.latest[name])


for _name in LATEST_SHARES:
    FEATURES.item(_name, "popularity")(functools.partial(trend, _name))
FEATURES.item("neighbours' user length", "popularity")(lambda log: log.of_neighbours(user_length(log) / 2))
FEATURES.item("neighbours' net flow", "popularity")(lambda log: log.of_neighbours(net_flow(log)))
FEATURES.item("neighbours' end rate", "popularity")(lambda log: log.of_neighbours(end_rate(log)))
FEATURES.item("neighbours' trend", "popularity")(lambda log: log.of_neighbours(trend("trend", log)))


@FEATURES.item("conversion", TYPES)
def conversion(log: Counts) -> np.ndarray:
    """Positive for an item whose events are more often targets."""
    return 2 * log.against_expected(log.tally(target_mask(log.histories)))


FEATURES.log("has text")(lambda log: log.content is not None)
FEATURES.log("has times")(lambda log: log.histories.times is not None)
FEATURES.log("asked later")(lambda log: 2 * log.later)
FEATURES.log("mean length")(lambda log: np.log(np.clip(log.of_items.sum() / len(log.histories), 3, 80) / 12))
FEATURES.log("density")(lambda log: np.log(np.clip(log.of_items.sum() / log.n_active, 5, 150) / 25))
FEATURES.log("catalogue")(lambda log: np.log(np.clip(log.n_active, 200, 15_000) / 3000) / 2)
FEATURES.log("repeats")(lambda log: np.log1p(50 * min(log.histories.repeat_share, 0.4)) / 2)
FEATURES.log("ties")(lambda log: log.histories.tie_share)
FEATURES.log("listing agreement")(lambda log: 2 * log.listing_agreement)
FEATURES.log("rare items")(lambda log: np.sqrt(min(4 * (log.of_items == 1).sum() / log.n_active, 2)))


@FEATURES.log("stays")
def stays(log: Counts) -> float:
    """How often an event repeats the one before."""
    histories = log.histories
    share = ((np.diff(histories.items) == 0) & (histories.steps_from_end[:-1] > 0)).sum() / len(histories.items)
    return np.log1p(50 * min(share, 0.3)) / 2


@FEATURES.log("locality")
def locality(log: Counts) -> float:
    """Positive where a step recurs side by side rather than further apart."""
    steps, again, _, further = log.order_evidence
    return np.clip(np.log(again / further), -1.5, 1.5) * min(steps / 1000, 1)


@FEATURES.log("direction")
def direction(log: Counts) -> float:
    """Positive where a step recurs in the same order rather than in the other."""
    _, again, backwards, _ = log.order_evidence
    return np.clip(np.log(again / backwards), 0, 1.5)


@FEATURES.log("lift")
def lift(log: Counts) -> float:
    """How much more than by chance other users pair an item with the one that follows it."""
    return np.log(np.clip(log.lifts[0], 0, 3) + 0.05) + 1


def fading(lag: int, log: Counts) -> float:
    """How much of the lift is lost at a longer lag."""
    return np.clip(3 * log.lifts[lag] / (abs(log.lifts[0]) + 0.1), -3, 1)


def text_likeness(to_last: bool, log: Counts) -> float:
    return 0 if log.content is None else log.content.likeness(log.histories, to_last)


FEATURES.log("early fading")(functools.partial(fading, 1))
FEATURES.log("late fading")(functools.partial(fading, 2))
FEATURES.log("text likeness")(functools.partial(text_likeness, False))
FEATURES.log("lasting text likeness")(functools.partial(text_likeness, True))
