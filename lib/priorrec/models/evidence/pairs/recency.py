"""The recent part of each history, and the weights that pool over it."""

from typing import NamedTuple

import numpy as np

from priorrec.data.histories import Histories

RECENT = 60  # History items that a query reads.
POOLS = ("last", "fast decay", "slow decay", "by time", "mean", "max")
LAST, FAST, SLOW, BY_TIME, MEAN = range(5)
_STEPS = np.arange(RECENT)
_DECAYS = np.array([_STEPS == 0, 0.5 ** (_STEPS - 1.0) * (_STEPS > 0), 0.85**_STEPS, 0.95**_STEPS, _STEPS >= 0], "f")
_UNTIMED_CLOSENESS = (1 / (1 + _STEPS)).astype(np.float32)


class Recent(NamedTuple):
    items: np.ndarray  # int32 [rows, RECENT], newest first, then -1
    closeness: np.ndarray  # float32 [rows, RECENT], in time, to the last event: 1 in the same visit
    lengths: np.ndarray  # [rows], of the whole histories

    @classmethod
    def of(cls, histories: Histories, time_scale: float) -> "Recent":
        """Only gaps within a history are used. Its place in the log's time would tell of other users' futures."""
        filled = histories.lengths[:, None] > _STEPS
        events = np.where(filled, histories.offsets[1:, None] - 1 - _STEPS, -1)
        closeness = _UNTIMED_CLOSENESS
        if histories.times is not None and time_scale:
            times = np.append(histories.times, 0)[events]
            closeness = (time_scale / (time_scale + np.abs(times[:, :1] - times))).astype(np.float32)
        return cls(np.append(histories.items, np.int32(-1))[events], closeness * filled, histories.lengths)

    def take(self, rows: slice | np.ndarray) -> "Recent":
        return Recent(self.items[rows], self.closeness[rows], self.lengths[rows])

    def pool_weights(self) -> np.ndarray:
        """float32 [rows, pools but max, RECENT]. Each is between a sum and a mean, so long histories stay in range."""
        weights = _DECAYS * (self.items >= 0)[:, None]
        weights[:, BY_TIME] *= self.closeness
        return weights / np.sqrt(np.maximum(weights.sum(axis=2, keepdims=True), 1))

    def relevance(self) -> np.ndarray:
        """float32 [rows, RECENT]: how much each item counts when looking for candidates and peers."""
        return np.float32(0.05) + np.float32(0.6) * _UNTIMED_CLOSENESS + np.float32(0.35) * self.closeness
