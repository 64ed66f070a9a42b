"""UniSRec (Hou et al. 2022): SASRec over text vectors, through a mixture of learned whitenings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.config import setting
from priorrec.data.log import Log
from priorrec.models.baselines.layers import Dropout, table
from priorrec.models.baselines.sasrec import SASRecConfig, SASRecNetwork
from priorrec.models.mpt.item_vectors import encoder_note, item_vectors
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed

LEAST_GATE_NOISE = 0.01


@dataclass(frozen=True, kw_only=True)
class UniSRecConfig(SASRecConfig):
    learning_rate: float = setting(3e-3, low=0)
    weight_decay: float = setting(0.1, low=0)
    experts: int = setting(8, low=1)
    adaptor_dropout: float = setting(0.2, 0, 0.95)
    temperature: float = setting(0.07, low=1e-3)


class UniSRecNetwork(SASRecNetwork):
    content: Tensor  # [items, any width], of unit length

    def __init__(self, content: np.ndarray, config: UniSRecConfig) -> None:
        super().__init__(0, config)
        del self.items  # The inductive setting: an item is its text alone.
        given = content.shape[1]
        self.register_buffer("content", torch.tensor(content))
        self.centres = nn.Parameter(torch.zeros(config.experts, given))
        self.whitenings = table(config.experts, config.width, given)
        self.gate = nn.Parameter(torch.zeros(2 * config.experts, given))  # Its logits, and the size of their noise.
        self.dropout, self.temperature = Dropout(config.adaptor_dropout), config.temperature

    def item_vectors(self) -> Tensor:
        return self.made_from(self.content, self._whiten)

    def _whiten(self, content: Tensor) -> Tensor:
        content = content * content.shape[1] ** 0.5
        logits, noise = F.linear(content, self.gate).chunk(2, 1)
        if self.training:
            logits = logits + torch.randn_like(logits) * (F.softplus(noise) + LEAST_GATE_NOISE)
        # Each expert's W (x - centre), as one product for all of them.
        shifts = -(self.whitenings @ self.centres[:, :, None]).flatten()
        whitened = F.linear(self.dropout(content), self.whitenings.flatten(0, 1), shifts)
        return (logits.softmax(1)[:, :, None] * whitened.unflatten(1, (len(self.centres), -1))).sum(1)

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        return F.normalize(super().forward(batch, vectors).float(), dim=-1) / self.temperature

    def keys(self, vectors: Tensor) -> Tensor:
        return F.normalize(vectors, dim=-1)


class UniSRec(NextItemModel):
    family = "unisrec"
    default_config = UniSRecConfig()
    uses_text = True
    shows_attention = True

    def _build(self, log: Log) -> UniSRecNetwork:
        content, source = item_vectors(log, self.config.seed)
        self.notes |= {"item_vectors": source} | encoder_note(log)
        return UniSRecNetwork(content, self.config)

    def _rebuild(self, state: Mapping[str, np.ndarray]) -> UniSRecNetwork:
        return UniSRecNetwork(state["content"], self.config)
