"""NextItNet (Yuan et al. 2019): residual blocks of dilated causal convolutions."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.data.log import Log
from priorrec.models.baselines.layers import Dropout, ItemNetwork, StackConfig, linear
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed

KERNEL = 3
DILATIONS = ((1, 2), (4, 8))  # Of the two convolutions in a block; deeper networks repeat the cycle.


class Convolution(nn.Module):
    """Shifts and one product, since nn.Conv1d would reach into the previous history of the row."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.shifts = range(dilation, KERNEL * dilation, dilation)
        self.mix = nn.Sequential(linear(KERNEL * width, width), nn.LayerNorm(width), nn.ReLU())

    def forward(self, states: Tensor, positions: Tensor) -> Tensor:
        """`states` is [rows, length, width], and `positions` [rows, length, 1]."""
        taps = [states.roll(shift, 1) * (positions >= shift) for shift in self.shifts]
        return self.mix(torch.cat([states, *taps], 2))


class NextItNetNetwork(ItemNetwork):
    def __init__(self, n_items: int, config: StackConfig) -> None:
        super().__init__(n_items, config.width)
        self.dropout = Dropout(config.dropout)
        self.first_norm, self.last_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        dilations = [DILATIONS[layer % len(DILATIONS)] for layer in range(config.layers)]
        self.inner = nn.ModuleList(Convolution(config.width, first) for first, _ in dilations)
        self.outer = nn.ModuleList(Convolution(config.width, second) for _, second in dilations)

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        states = self.dropout(self.first_norm(F.embedding(batch.items, vectors)))
        positions = batch.positions[:, :, None]
        for inner, outer in zip(self.inner, self.outer, strict=True):
            states = states + self.dropout(outer(inner(states, positions), positions))
        return self.last_norm(states)


class NextItNet(NextItemModel):
    family = "nextitnet"
    default_config = StackConfig()

    def _build(self, log: Log) -> NextItNetNetwork:
        return NextItNetNetwork(log.n_items, self.config)
