"""The network that turns evidence into a score. It holds nothing about any item, so it serves every catalogue."""

from dataclasses import dataclass

import torch
from torch import nn

from priorrec.config import Config, setting
from priorrec.models.evidence.layout import FEATURE_NAMES


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(Config):
    width: int = setting(96, 4, 4096)
    hidden: int = setting(48, 4, 1024)  # The last layer, which the calibration head reads.


class EvidenceNetwork(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.first = nn.Linear(len(FEATURE_NAMES), config.width)
        self.body = nn.Sequential(
            nn.GELU(),
            nn.Linear(config.width, config.width),
            nn.GELU(),
            nn.Linear(config.width, config.hidden),
            nn.GELU(),
        )
        self.out = nn.Linear(config.hidden, 1, bias=False)

    def hidden(self, features: torch.Tensor) -> torch.Tensor:
        """[rows, C, hidden] from `features` [rows, features, C]. Without text, the last features are simply missing."""
        weight = self.first.weight[:, : features.shape[1]]
        if torch.is_grad_enabled():
            return self.body(nn.functional.linear(features.mT, weight, self.first.bias))
        # The same product without the transposing copy. Its gradient would be slow.
        return self.body(torch.baddbmm(self.first.bias, features.mT, weight.T.expand(len(features), -1, -1)))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.out(self.hidden(features))[..., 0]
