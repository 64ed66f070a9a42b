"""FPMC (Rendle et al. 2010): a factorised user-to-item term plus a factorised last-item-to-item term."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.data.log import Log
from priorrec.models.baselines.layers import Dropout, EncoderConfig, ItemNetwork, table
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed


class FPMCNetwork(ItemNetwork):
    def __init__(self, n_users: int, n_items: int, config: EncoderConfig) -> None:
        super().__init__(n_items, 2 * config.width)  # Side by side: the factors that meet a user, and a last item.
        self.users = nn.Parameter(torch.zeros(n_users + 1, config.width))  # Row 0 is a stranger's, and stays zero.
        self.last_items = table(n_items, config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        factors = F.embedding(batch.users + 1, self.users), F.embedding(batch.items, self.last_items)
        return self.dropout(torch.cat(factors, 2))


class FPMC(NextItemModel):
    family = "fpmc"
    default_config = EncoderConfig(learning_rate=3e-3)  # With no normalising layer, its scores grow slowly.
    uses_user_ids = True

    def _build(self, log: Log) -> FPMCNetwork:
        return FPMCNetwork(log.n_users, log.n_items, self.config)
