"""A log as it stood at one moment, for the baselines that weigh events by their age."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from priorrec.config import setting
from priorrec.data.clock import DAY
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.base import ModelConfig
from priorrec.models.horizon import end_of
from priorrec.models.windows import cut_at, default_window


@dataclass(frozen=True, kw_only=True)
class WindowConfig(ModelConfig):
    window_days: float | None = setting(None, 1e-5, 36_500)  # How far ahead a list looks; None takes it from the log.


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Ages are in windows. A log without times counts each history's events from its end, one to a window."""

    histories: Histories
    n_items: int
    now: int
    window: int
    is_timed: bool
    _trends: dict[float, np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, log: Log, window_days: float | None) -> Self:
        histories = log.histories
        if histories.times is None:
            return cls(replace(histories, times=-histories.steps_from_end), log.n_items, 0, 1, False)
        window = default_window(histories) if window_days is None else max(round(window_days * DAY), 1)
        return cls(histories, log.n_items, end_of(histories), window, True)

    @property
    def window_days(self) -> float | None:
        return self.window / DAY if self.is_timed else None

    def earlier(self, windows: int) -> tuple[Self, Holdout]:
        """The log some windows ago, and what its users did in the window that followed."""
        cut = self.now - windows * self.window
        past, holdout = cut_at(self.histories, cut, self.window)
        return replace(self, histories=past, now=cut), holdout

    def ages(self, histories: Histories) -> np.ndarray:
        """For each event. A history that goes on past `now` is aged from its own end, and a typed one is of today."""
        if not self.is_timed:
            return histories.steps_from_end.astype(np.float64)
        if histories.times is None:
            return np.zeros(len(histories.items))
        last = histories.times[np.arange(len(histories.items)) + histories.steps_from_end]
        return (np.maximum(last, self.now) - histories.times) / self.window

    def decayed(self, histories: Histories, half_life: float) -> csr_array:
        """[rows, items]: each row's events with an item, halved for every `half_life` of their age."""
        return histories.matrix(self.n_items, 0.5 ** (self.ages(histories) / half_life))

    def trend(self, half_life: float) -> np.ndarray:
        """float32 [items]: the same over all users, as a share of the top item's."""
        if half_life not in self._trends:
            ages = self.ages(self.histories)
            weights = 0.5 ** ((ages - ages.min()) / half_life)
            totals = np.bincount(self.histories.items, weights, self.n_items)
            self._trends[half_life] = (totals / totals.max()).astype(np.float32)
        return self._trends[half_life]
