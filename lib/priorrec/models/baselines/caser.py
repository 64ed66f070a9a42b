"""Caser (Tang and Wang 2018): horizontal and vertical convolutions over the last few items."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.config import setting
from priorrec.data.log import Log
from priorrec.models.baselines.layers import Dropout, EncoderConfig, ItemNetwork, linear
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed


@dataclass(frozen=True, kw_only=True)
class CaserConfig(EncoderConfig):
    window: int = setting(5, low=1)
    horizontal_filters: int = setting(16, low=1)  # Of each height.
    vertical_filters: int = setting(4, low=1)


class CaserNetwork(ItemNetwork):
    def __init__(self, n_items: int, config: CaserConfig) -> None:
        super().__init__(n_items, config.width)
        self.embed = nn.Sequential(nn.LayerNorm(config.width), Dropout(config.dropout))
        heights = range(1, config.window + 1)
        self.horizontal = nn.ModuleList(linear(height * config.width, config.horizontal_filters) for height in heights)
        self.vertical = nn.Linear(config.window, config.vertical_filters, bias=False)
        features = config.window * config.horizontal_filters + config.vertical_filters * config.width
        self.head = nn.Sequential(Dropout(config.dropout), linear(features, config.width), nn.LayerNorm(config.width))

    def queries(self, batch: Packed, vectors: Tensor, slots: Tensor) -> Tensor:
        items, present = batch.windows(slots, len(self.horizontal))
        image = self.embed(F.embedding(items, vectors)) * present[:, :, None]  # [slots, window, width]
        features = [
            filters(image.unfold(1, height, 1).flatten(2)).amax(1).relu()
            for height, filters in enumerate(self.horizontal, start=1)
        ]
        return self.head(torch.cat([*features, self.vertical(image.mT).flatten(1)], 1))


class Caser(NextItemModel):
    family = "caser"
    default_config = CaserConfig()

    def _build(self, log: Log) -> CaserNetwork:
        return CaserNetwork(log.n_items, self.config)
