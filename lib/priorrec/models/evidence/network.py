"""The network that turns evidence into a score. It holds nothing about any item, so it serves every catalogue."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import gelu, linear

from priorrec.config import Config, setting
from priorrec.models.evidence.layout import FEATURE_NAMES


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(Config):
    width: int = setting(96, 4, 512)
    last_width: int = setting(48, 4, 512)

    @property
    def widths(self) -> list[int]:
        return [self.width, self.width, self.last_width]


class EvidenceNetwork(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.first = nn.Linear(len(FEATURE_NAMES), config.width)
        self.second = nn.Linear(config.width, config.width)
        self.third = nn.Linear(config.width, config.last_width)
        self.out = nn.Linear(config.last_width, 1, bias=False)

    def hidden(self, features: torch.Tensor) -> list[torch.Tensor]:
        """Each layer [rows, C, width] from `features` [rows, features, C]. Without text, the last ones are missing."""
        weight = self.first.weight[:, : features.shape[1]]
        if torch.is_grad_enabled():
            first = gelu(linear(features.mT, weight, self.first.bias))
        else:  # The same product without the transposing copy. Its gradient would be slow.
            first = gelu(torch.baddbmm(self.first.bias, features.mT, weight.T.expand(len(features), -1, -1)))
        second = gelu(self.second(first))
        return [first, second, gelu(self.third(second))]

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.out(self.hidden(features)[-1])[..., 0]
