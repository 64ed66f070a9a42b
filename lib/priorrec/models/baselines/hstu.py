"""HSTU (Zhai et al. 2024): gated pointwise attention with relative position and time biases."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.data.clock import SECOND
from priorrec.data.log import Log
from priorrec.models.baselines.layers import AttentionConfig, Dropout, ItemNetwork, Positioned, linear, table
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed

TIME_BUCKETS = 64  # One for each doubling of a gap.


class Block(nn.Module):
    def __init__(self, config: AttentionConfig) -> None:
        super().__init__()
        self.heads, self.max_length = config.heads, config.max_length
        self.project = nn.Sequential(nn.LayerNorm(config.width), linear(config.width, 4 * config.width), nn.SiLU())
        self.distance_bias, self.time_bias = table(config.max_length, 1), table(TIME_BUCKETS, 1)
        self.merge = nn.Sequential(Dropout(config.dropout), linear(config.width, config.width))

    def forward(self, states: Tensor, batch: Packed, gaps: Tensor) -> Tensor:
        """Equations 1 to 3. `states` is [rows, length, width]; `gaps` [rows, 1, length, length] holds time buckets."""
        gate, *parts = self.project(states).chunk(4, 2)
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        bias = F.embedding(batch.distances.clamp(min=0), self.distance_bias) + F.embedding(gaps, self.time_bias)
        weights = F.silu(query @ key.mT + bias[..., 0]) * batch.visible / self.max_length
        mixed = (weights @ value).transpose(1, 2).flatten(2)
        return states + self.merge(F.layer_norm(mixed, mixed.shape[2:], eps=1e-6) * gate)


class HSTUNetwork(ItemNetwork):
    tick: Tensor  # The gap that the first time bucket ends at.

    def __init__(self, n_items: int, config: AttentionConfig) -> None:
        super().__init__(n_items, config.width)
        self.embed, self.norm = Positioned(config), nn.LayerNorm(config.width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.register_buffer("tick", torch.tensor(float(SECOND)))

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        # Gaps between past events only: the time of the event being predicted is not known when recommending.
        elapsed = batch.times[:, None, :, None] - batch.times[:, None, None, :]
        gaps = torch.log2(elapsed.clamp(min=0).float() / self.tick + 1).long()
        states = self.embed(batch, vectors)
        for block in self.blocks:
            states = block(states, batch, gaps)
        return self.norm(states)


class HSTU(NextItemModel):
    family = "hstu"
    default_config = AttentionConfig()
    uses_times = True

    def _build(self, log: Log) -> HSTUNetwork:
        return HSTUNetwork(log.n_items, self.config)
