"""What a model gives the pretraining loop."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import nn

from priorrec.config import Config, setting
from priorrec.devices import DeviceName, Precision


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Config):
    steps: int = setting(1000, low=1)  # Optimiser updates.
    accumulate: int = setting(1, low=1)  # Batches an update, on each rank.
    learning_rate: float = setting(1e-3, low=0)
    weight_decay: float = setting(0.0, low=0)
    clip: float = setting(1.0, low=1e-6)
    warmup: int = setting(0, low=0)
    decay: Literal["cosine", "linear"] = "cosine"
    decay_share: float = setting(1.0, 0, 1)  # Of the steps after warm-up, the last share that decays.
    final_ratio: float = setting(0.0, 0, 1)
    seed: int = setting(0, low=0)
    device: DeviceName = "auto"
    precision: Precision = "auto"
    compile: Literal["auto", "on", "off"] = "auto"  # For tasks that can use torch.compile; auto is on a GPU only.
    log_every: int = setting(10, low=1)
    measure_every: int = setting(100, low=1)
    save_seconds: float = setting(60.0, low=0)


@dataclass(frozen=True, kw_only=True)
class Recipe(Config):
    """All that decides a pretraining run. Each task adds its prior and its network."""

    train: TrainConfig = TrainConfig()


class Task(ABC):
    presets: ClassVar[Mapping[str, Recipe]]
    default_preset: ClassVar[str]
    unit: ClassVar[str]  # What `size` counts, such as "tokens".

    def __init__(self, recipe: Any, device: torch.device, rank: int = 0) -> None:
        self.recipe, self.device, self.rank = recipe, device, rank

    @classmethod
    def stored_recipe(cls, settings: Mapping[str, Any]) -> Recipe:
        """The recipe of a run's record."""
        return cls.presets[cls.default_preset].replace(**settings)

    @abstractmethod
    def build_network(self) -> nn.Module: ...

    @abstractmethod
    def batches(self, start: int) -> Generator[Any, None, None]:
        """Batch `start` and all after it, on the device. Batch `i` must not depend on `start`: resuming is exact."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Any) -> torch.Tensor: ...

    @abstractmethod
    def size(self, batch: Any) -> int: ...

    def build_optimizers(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        train = self.recipe.train
        return [
            torch.optim.AdamW(network.parameters(), train.learning_rate, weight_decay=train.weight_decay, fused=True)
        ]

    def measure(self, network: nn.Module) -> dict[str, float]:
        """Figures on held-out synthetic data, for the run record."""
        return {}

    def describe(self) -> dict[str, Any]:
        """What the checkpoint must say of the built network, besides its recipe."""
        return {}

    def seed_for(self, *purpose: int) -> int:
        """A seed that differs by run, rank and purpose."""
        return int(np.random.SeedSequence([self.recipe.train.seed, self.rank, *purpose]).generate_state(1)[0])
