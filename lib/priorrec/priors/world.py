"""What every prior over logs has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorrec.config import Config
from priorrec.data.log import Log


@dataclass(frozen=True, eq=False)
class World:
    log: Log
    communities: np.ndarray  # [items], the true fine group of each item
    macro_communities: np.ndarray  # [items], the true coarse group


@dataclass(frozen=True, kw_only=True)
class Prior(Config, ABC):
    """The settings of one kind of world. Every prior has the fields `n_items` and `n_users`."""

    @classmethod
    @abstractmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        """Random settings from the ranges that pretraining covers."""

    @abstractmethod
    def sample(self, seed: int = 0) -> World: ...
