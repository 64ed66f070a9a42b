"""FMLP-Rec (Zhou et al. 2022): learned filters in the frequency domain in place of attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.data.log import Log
from priorrec.models.baselines.layers import AddAndNorm, FeedForward, ItemNetwork, Positioned, StackConfig, table
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed

MLP_FACTOR = 4


class Block(nn.Module):
    def __init__(self, config: StackConfig, is_last: bool) -> None:
        super().__init__()
        self.filter = table(config.max_length // 2 + 1, config.width, 2)
        self.add, self.feed_forward = AddAndNorm(config), FeedForward(config, MLP_FACTOR)
        self.needed = slice(-1 if is_last else 0, None)  # Only the final position of the last block is read.

    def forward(self, states: Tensor) -> Tensor:
        """`states` is [prefixes, max_length, width]."""
        spectrum = torch.fft.rfft(states.float(), dim=1) * torch.view_as_complex(self.filter)
        filtered = torch.fft.irfft(spectrum, states.shape[1], dim=1)
        return self.feed_forward(self.add(states[:, self.needed], filtered[:, self.needed]))


class FMLPNetwork(ItemNetwork):
    """A filter mixes later positions into earlier ones, so each prefix is encoded apart and predicts one item."""

    def __init__(self, n_items: int, config: StackConfig) -> None:
        super().__init__(n_items, config.width)
        self.embed = Positioned(config)
        self.blocks = nn.Sequential(*(Block(config, layer + 1 == config.layers) for layer in range(config.layers)))

    def queries(self, batch: Packed, vectors: Tensor, slots: Tensor) -> Tensor:
        items, present = batch.windows(slots, len(self.embed.positions))
        states = self.embed.finish(F.embedding(items, vectors) * present[:, :, None] + self.embed.positions)
        return self.blocks(states)[:, -1]


class FMLP(NextItemModel):
    family = "fmlp"
    default_config = StackConfig(width=64, dropout=0.3)

    def _build(self, log: Log) -> FMLPNetwork:
        return FMLPNetwork(log.n_items, self.config)
