"""The network that turns evidence into a score. It holds nothing about any item, so it serves every catalogue."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import conv2d, gelu

from priorrec.config import Config, setting
from priorrec.models.evidence.layout import FEATURE_NAMES


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(Config):
    width: int = setting(112, 4, 512)
    last_width: int = setting(64, 4, 512)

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
        # As 1 x 1 convolutions the layers run on oneDNN, which is up to twice as fast on a CPU as `Linear`'s BLAS.
        image, layers = features[..., None].contiguous(memory_format=torch.channels_last), []
        for layer in (self.first, self.second, self.third):
            image = gelu(conv2d(image, layer.weight[:, : image.shape[1], None, None], layer.bias))
            layers.append(image[..., 0].mT)
        return layers

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.out(self.hidden(features)[-1])[..., 0]
