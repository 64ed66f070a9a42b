"""Settings of the next-item trainer."""

from dataclasses import dataclass
from typing import Literal

from priorrec.config import setting
from priorrec.devices import DeviceName, Precision
from priorrec.errors import InputError
from priorrec.models.base import ModelConfig


@dataclass(frozen=True, kw_only=True)
class NextItemConfig(ModelConfig):
    max_length: int = setting(50, low=1, high=1024)  # Longer histories are cut into several for training.
    loss: Literal["softmax", "bce"] = "softmax"  # Over the whole catalogue, or against one random item.
    sampled_items: int | None = setting(None, low=1)  # The softmax reads only this many besides a step's own items.
    learning_rate: float = setting(1e-3, low=0)
    weight_decay: float = setting(0.1, low=0)  # On matrices, not on biases or gains.
    clip: float | None = setting(1.0, low=0)
    batch_tokens: int = setting(4096, low=1)  # Events a step; fewer on a small log.
    epochs: int = setting(200, low=1)
    patience: int | None = setting(10, low=1)  # Epochs without a better validation figure. None never validates.
    averaging: float = setting(2.0, low=0)  # The fitted weights are a moving average over about this many epochs.
    device: DeviceName = "auto"
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sampled_items and self.loss != "softmax":
            raise InputError(f"sampled_items is for the softmax, and the loss is {self.loss}. Leave it out.")
