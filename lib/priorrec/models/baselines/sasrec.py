"""SASRec (Kang and McAuley 2018): a causal transformer over item vectors."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from priorrec.config import setting
from priorrec.data.log import Log
from priorrec.models.baselines.layers import (
    AddAndNorm,
    AttentionConfig,
    Dropout,
    FeedForward,
    ItemNetwork,
    Positioned,
    linear,
)
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed


@dataclass(frozen=True, kw_only=True)
class SASRecConfig(AttentionConfig):
    mlp_factor: int = setting(2, low=1)


class Block(nn.Module):
    def __init__(self, config: SASRecConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.project, self.merge = linear(config.width, 3 * config.width), linear(config.width, config.width)
        self.dropout, self.add = Dropout(config.dropout), AddAndNorm(config)
        self.feed_forward = FeedForward(config, config.mlp_factor)

    def forward(self, states: Tensor, barrier: Tensor) -> tuple[Tensor, Tensor]:
        """New `states` [rows, length, width] and the attention weights. `barrier` is -inf where not visible, else 0."""
        query, key, value = self.project(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weights = torch.add(barrier.to(query.dtype), query @ key.mT, alpha=key.shape[3] ** -0.5).softmax(3)
        mixed = (self.dropout(weights) @ value).transpose(1, 2).flatten(2)
        return self.feed_forward(self.add(states, self.merge(mixed))), weights


class SASRecNetwork(ItemNetwork):
    def __init__(self, n_items: int, config: SASRecConfig) -> None:
        super().__init__(n_items, config.width)
        self.embed = Positioned(config)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        return self._encode(batch, vectors)[0]

    def attention(self, batch: Packed, vectors: Tensor) -> Tensor:
        return torch.cat(self._encode(batch, vectors)[1])

    def _encode(self, batch: Packed, vectors: Tensor) -> tuple[Tensor, list[Tensor]]:
        states, maps = self.embed(batch, vectors), []
        barrier = torch.zeros_like(batch.visible, dtype=states.dtype).masked_fill_(~batch.visible, -torch.inf)
        for block in self.blocks:
            states, weights = block(states, barrier)
            maps.append(weights)
        return states, maps


class SASRec(NextItemModel):
    family = "sasrec"
    default_config = SASRecConfig()
    shows_attention = True

    def _build(self, log: Log) -> SASRecNetwork:
        return SASRecNetwork(log.n_items, self.config)
