"""Sums over a log's events, by item and by user, that several features share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.timeline.events import Events, log_age

# In windows. The names are what they come to in a log whose window is a few weeks.
HALF_LIVES = {"hours": 0.06, "days": 0.25, "window": 1, "season": 4, "year": 16, "ever": np.inf}


@dataclass(frozen=True, eq=False)
class Activity:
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
