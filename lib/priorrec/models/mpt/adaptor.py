"""Recommendation fine-tuning (section 3.2 of the MPT paper): a small trained adaptor in front of a frozen backbone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priorrec.config import setting
from priorrec.models.next_item.config import NextItemConfig
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import Packed


@dataclass(frozen=True, kw_only=True)
class FrozenBackboneConfig(NextItemConfig):
    learning_rate: float = setting(3e-3, low=0)  # The paper's is 1e-3; see benchmarks/tune_mpt.py.
    weight_decay: float = setting(0.1, low=0)
    batch_tokens: int = setting(8192, low=1)
    patience: int | None = setting(6, low=1)
    attention_dropout: float = setting(0.2, 0, 0.99)
    input_dropout: float = setting(0.0, 0, 0.99)  # On the adapted vectors as they enter the backbone.
    lora: bool = False  # Also train low-rank updates to every projection of the backbone.
    lora_rank: int = setting(16, low=1)
    lora_alpha: float = setting(16.0, low=0)
    lora_dropout: float = setting(0.1, 0, 0.99)


@dataclass(frozen=True, kw_only=True)
class AdaptorConfig(FrozenBackboneConfig):
    adaptor_width: int = setting(2048, low=1)
    temperature: float = setting(0.07, low=1e-3)


def frozen(backbone: Any, config: FrozenBackboneConfig) -> Any:
    """The backbone with its own weights fixed, and with LoRA if the config asks for it."""
    backbone.requires_grad_(False)
    if config.lora:
        import peft

        lora = peft.LoraConfig(
            r=config.lora_rank,
            lora_alpha=config.lora_alpha,
            lora_dropout=config.lora_dropout,
            target_modules="all-linear",
        )
        peft.inject_adapter_in_model(lora, backbone)
    return backbone


class Adaptor(nn.Module):
    """RMSNorm, then two layers with a LeakyReLU, for rows of unit length."""

    def __init__(self, given: int, hidden: int, width: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(given))
        self.first, self.second = nn.Linear(given, hidden), nn.Linear(hidden, width)
        for layer in (self.first, self.second):
            nn.init.xavier_normal_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, content: Tensor) -> Tensor:
        # On such rows RMSNorm only scales the columns. Scaling the weights instead spares every item a gradient.
        weight = self.first.weight * (self.gain * len(self.gain) ** 0.5)
        return self.second(F.leaky_relu(F.linear(content, weight, self.first.bias), inplace=True))


class AdaptedNetwork(NextItemNetwork):
    """A subclass says how its backbone reads a packed batch."""

    content: Tensor  # [items, any width]

    def __init__(self, content: np.ndarray, backbone: Any, width: int, config: AdaptorConfig) -> None:
        super().__init__()
        self.temperature = config.temperature
        self.register_buffer("content", torch.tensor(content))
        self.adaptor = Adaptor(content.shape[1], config.adaptor_width, width)
        self.dropout = nn.Dropout(config.input_dropout)
        self.backbone = frozen(backbone, config)

    def read(self, inputs: Tensor, batch: Packed) -> Tensor:
        """The backbone's last hidden states for `inputs`, both [rows, length, width]."""
        raise NotImplementedError

    def item_vectors(self) -> Tensor:
        return self.made_from(self.content, self.adaptor)

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        """With `keys`, the cosine at a temperature of equation 4."""
        hidden = self.read(self.dropout(F.embedding(batch.items, vectors)), batch)
        return F.normalize(hidden.float(), dim=-1) / self.temperature

    def keys(self, vectors: Tensor) -> Tensor:
        return F.normalize(vectors, dim=-1)
