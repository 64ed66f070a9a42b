"""GRU4Rec (Hidasi et al. 2016): one recurrent layer over item vectors."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.data.log import Log
from priorrec.models.baselines.layers import Dropout, EncoderConfig, ItemNetwork, linear
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed


class GRU4RecNetwork(ItemNetwork):
    def __init__(self, n_items: int, config: EncoderConfig) -> None:
        super().__init__(n_items, config.width)
        self.embed = nn.Sequential(nn.LayerNorm(config.width), Dropout(config.dropout))
        self.cell = nn.GRUCell(config.width, config.width)
        self.head = nn.Sequential(linear(config.width, config.width), nn.LayerNorm(config.width))

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        inputs = self.embed(F.embedding(batch.items, vectors)).float()
        continues = (batch.positions > 0).float()[:, :, None]
        state, states = torch.zeros_like(inputs[:, 0]), []
        # A cell, since nn.GRU cannot clear its state where the next history of a row begins.
        with torch.autocast(inputs.device.type, enabled=False):
            for event, carried in zip(inputs.unbind(1), continues.unbind(1), strict=True):
                state = self.cell(event, state * carried)
                states.append(state)
        return self.head(torch.stack(states, 1))


class GRU4Rec(NextItemModel):
    family = "gru4rec"
    default_config = EncoderConfig()

    def _build(self, log: Log) -> GRU4RecNetwork:
        return GRU4RecNetwork(log.n_items, self.config)
