"""What E4SRec and LLM-SRec share: a SASRec is trained first, and a language model then reads its item vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from priorrec.config import setting
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.models.baselines.sasrec import SASRec
from priorrec.models.mpt.language_model import CausalBackboneConfig, OnLanguageModel

SHARED_WITH_TEACHER = ("seed", "max_length", "sampled_items", "device", "precision")


@dataclass(frozen=True, kw_only=True)
class TaughtConfig(CausalBackboneConfig):
    backbone: str = "EleutherAI/pythia-14m"
    batch_tokens: int = setting(2048, low=1)
    patience: int | None = setting(3, low=1)
    attention_dropout: float = setting(0.0, 0, 0.99)
    teacher_epochs: int = setting(50, low=1)  # The most; validation stops it as it does `sasrec`.


class TaughtLanguageModel(OnLanguageModel):
    default_config = TaughtConfig()
    _teacher: SASRec  # Only while `_build` needs it.

    def _new_teacher(self, **settings: Any) -> SASRec:
        return SASRec(**{name: getattr(self.config, name) for name in SHARED_WITH_TEACHER}, **settings)

    def _train(self, log: Log, valid: Holdout | None, epochs: int) -> dict[str, Any]:
        # When it trains again with the validation events, the teacher too runs for the epochs that were chosen.
        limit = self.notes.get("teacher_epochs", self.config.teacher_epochs)
        self._teacher = self._new_teacher(epochs=limit, **{} if valid else {"patience": None}).fit(log, valid)
        self.notes |= {"teacher_epochs": self._teacher.notes["epochs"], "backbone": self.config.backbone}
        try:
            return super()._train(log, valid, epochs)
        finally:
            del self._teacher

    def _teachers_items(self) -> np.ndarray:
        return self._teacher.network.item_vectors().detach().cpu().numpy()
