"""The same list for everyone: the items with the most events."""

from collections.abc import Mapping

import numpy as np

from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.base import Recommender


class Popularity(Recommender):
    family = "pop"
    scores_compare = True

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        """The log already holds the counts."""

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        counts = self.log.item_counts.astype(np.float32)
        return np.tile(counts, (len(histories), 1)) if candidates is None else counts[candidates]

    def _state(self) -> dict[str, np.ndarray]:
        return {}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The saved log holds the counts."""
