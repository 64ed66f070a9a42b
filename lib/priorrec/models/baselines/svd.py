"""SR-PFN's inputs without its network: the control that shows what pretraining adds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.base import ModelConfig, Recommender
from priorrec.models.srpfn.factors import Factors, usable_rank


@dataclass(frozen=True, kw_only=True)
class SVDConfig(ModelConfig):
    rank: int = setting(256, 1, 4096)  # That of the shipped SR-PFN.


class SVD(Recommender):
    family = "svd"
    default_config = SVDConfig()

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        self.notes["rank"] = usable_rank(log.n_users, log.n_items, self.config.rank)
        self.factors = Factors.of(log.histories, log.n_items, self.notes["rank"], self.config.seed)

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        return self.factors.scores(histories, candidates)

    def _state(self) -> dict[str, np.ndarray]:
        return self.factors.to_arrays()

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.factors = Factors(**state)
