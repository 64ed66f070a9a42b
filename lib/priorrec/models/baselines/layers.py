"""What the trained baselines share: one table of item vectors for input and output, and a few layers."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.config import setting
from priorrec.errors import InputError
from priorrec.models.next_item.config import NextItemConfig
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import Packed

INITIAL_STD = 0.02


@dataclass(frozen=True, kw_only=True)
class EncoderConfig(NextItemConfig):
    """The default weight decay and dropout of each baseline are those that benchmarks/tune_baselines.py chose."""

    weight_decay: float = setting(1.0, low=0)
    width: int = setting(128, low=1)
    dropout: float = setting(0.5, low=0, high=0.95)


@dataclass(frozen=True, kw_only=True)
class StackConfig(EncoderConfig):
    layers: int = setting(2, low=1)


@dataclass(frozen=True, kw_only=True)
class AttentionConfig(StackConfig):
    heads: int = setting(2, low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads:
            raise InputError(f"width is {self.width}; it must be a multiple of heads, which is {self.heads}.")


def table(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(shape) * INITIAL_STD)


def linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=INITIAL_STD)
    nn.init.zeros_(layer.bias)
    return layer


class ItemNetwork(NextItemNetwork):
    def __init__(self, n_items: int, width: int) -> None:
        super().__init__()
        self.items = table(n_items, width)

    def item_vectors(self) -> Tensor:
        return self.items


class Dropout(nn.Dropout):
    """On a CPU, torch draws a random number for each value, one at a time. This gets four values out of each draw."""

    def forward(self, input: Tensor) -> Tensor:
        if input.is_cuda or not self.training or self.p == 0:
            return super().forward(input)
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[: input.numel()].view(input.shape) >= round((self.p - 0.5) * 2**16)
        return input * kept.view(torch.uint8).to(input.dtype).mul_(1 / (1 - self.p))


class Positioned(nn.Module):
    """Item vectors plus learned positions, normalised."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.positions = table(config.max_length, config.width)
        self.finish = nn.Sequential(nn.LayerNorm(config.width), Dropout(config.dropout))

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        return self.finish(F.embedding(batch.items, vectors) + F.embedding(batch.positions, self.positions))


class AddAndNorm(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.dropout, self.norm = Dropout(config.dropout), nn.LayerNorm(config.width)

    def forward(self, states: Tensor, update: Tensor) -> Tensor:
        return self.norm(states + self.dropout(update))


class FeedForward(nn.Module):
    def __init__(self, config: EncoderConfig, factor: int) -> None:
        super().__init__()
        inner = factor * config.width
        self.mlp = nn.Sequential(linear(config.width, inner), nn.GELU(), linear(inner, config.width))
        self.add = AddAndNorm(config)

    def forward(self, states: Tensor) -> Tensor:
        return self.add(states, self.mlp(states))
