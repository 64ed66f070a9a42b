"""The simple rules that a shop starts with: what sells now, and what this customer had lately."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar

import numpy as np

from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.base import Recommender, pick
from priorrec.models.baselines.item_to_item import SCORES_PER_TASK, Settings
from priorrec.models.baselines.snapshot import Snapshot, WindowConfig
from priorrec.models.metrics import rank_in_scores
from priorrec.models.ranking import Eligibility

FEWEST_LISTS, MOST_LISTS = 50, 5000  # To choose on. Earlier windows are added only to reach the fewest.
MOST_WINDOWS = 6
NO_DECAY = 1e9  # A half-life, in windows, that JSON can store.


class Rule(Recommender):
    """Its settings are those of the grid that would have done best in the log's last window."""

    default_config = WindowConfig()
    uses_times = True
    scores_compare = True
    grid: ClassVar[Mapping[str, tuple[float, ...]]]  # Half-lives are in windows. The first value wins a tie.

    @abstractmethod
    def _scores(self, snapshot: Snapshot, histories: Histories, settings: Settings) -> np.ndarray:
        """float32 [rows, items]."""

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        self._snapshot = Snapshot.of(log, self.config.window_days)
        points = [dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())]
        eligible, earned = self.eligibility(), np.zeros(len(points))
        lists = 0
        for windows in range(1, MOST_WINDOWS + 1):
            before, holdout = self._snapshot.earlier(windows)
            holdout = holdout.sample(MOST_LISTS, self.config.seed)
            earned += [self._earned(before, holdout, eligible, point) for point in points]
            lists += len(holdout)
            if lists >= FEWEST_LISTS:
                break
        self.notes |= points[earned.argmax()] | {"window_days": self._snapshot.window_days}

    def _earned(self, snapshot: Snapshot, holdout: Holdout, eligible: Eligibility, settings: Settings) -> float:
        """The sum of NDCG@10 over the rows."""
        total, step = 0.0, max(1, SCORES_PER_TASK // snapshot.n_items)
        for start in range(0, len(holdout), step):
            batch = holdout.take(slice(start, start + step))
            scores = eligible.strike(self._scores(snapshot, batch.histories, settings), batch.histories)
            total += rank_in_scores(scores, batch).metric("ndcg@10").sum()
        return total

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        return pick(self._scores(self._snapshot, histories, self.notes), candidates)

    def _state(self) -> dict[str, np.ndarray]:
        return {}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._snapshot = Snapshot.of(self.log, self.notes["window_days"])


class Trending(Rule):
    family = "trending"
    grid = MappingProxyType({"half_life": (1.5, 0.05, 0.15, 0.5, 5.0, NO_DECAY)})

    def _scores(self, snapshot: Snapshot, histories: Histories, settings: Settings) -> np.ndarray:
        return np.tile(snapshot.trend(settings["half_life"]), (len(histories), 1))


class Personal(Rule):
    family = "personal"
    grid = MappingProxyType(
        {"own_half_life": (2.0, 0.3, 12.0), "half_life": (1.0, 0.15, 0.5, 5.0), "trend_weight": (1.5, 0.3)}
    )

    def _scores(self, snapshot: Snapshot, histories: Histories, settings: Settings) -> np.ndarray:
        scores = snapshot.decayed(histories, settings["own_half_life"]).toarray()
        scores += np.float32(settings["trend_weight"]) * snapshot.trend(settings["half_life"])
        return scores
