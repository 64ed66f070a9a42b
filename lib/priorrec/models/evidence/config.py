"""The settings of the Evidence PFN."""

from dataclasses import dataclass
from typing import Literal

from priorrec.config import setting
from priorrec.models.base import ModelConfig
from priorrec.models.evidence.statistics import SHORTLIST
from priorrec.models.horizon import Horizon


@dataclass(frozen=True, kw_only=True)
class EvidenceConfig(ModelConfig):
    calibration: Literal["head", "none", "linear", "scratch"] = "head"
    horizon: Horizon = "auto"  # What is answered when a question names none.
    max_queries: int = setting(8000, 1, 100_000)  # Examples that calibration may hold.
    shortlist: int = setting(SHORTLIST, low=32)
    without: str = ""  # Groups of features to hide from the network, separated by commas.
    extra_features: str = ""  # Features that the checkpoint lacks, for calibration to weigh. Separated by commas.
    checkpoint: str | None = None
    scratch_epochs: int = setting(16, low=1)  # For the control that trains from random weights.
    scratch_decay: float = setting(2.0, low=0)


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
