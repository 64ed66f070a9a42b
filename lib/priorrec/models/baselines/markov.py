"""A first-order chain: what most often came straight after the last item."""

from collections.abc import Mapping

import numpy as np

from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.base import Recommender, pick
from priorrec.models.baselines.follows import collect, follow_counts


class Markov(Recommender):
    family = "markov"
    scores_compare = True

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        self._transitions = follow_counts(log.histories, log.n_items, np.ones(1))
        # Below one, so that popularity only orders the items of equal count.
        self._tie_break = (log.item_counts / (log.item_counts.max() + 1)).astype(np.float32)

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        last = histories.tail(1)
        scores = collect(last, np.ones(len(last.items)), self._transitions)
        scores += self._tie_break
        return pick(scores, candidates)

    def _state(self) -> dict[str, np.ndarray]:
        return {}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._fit(self.log, None)
