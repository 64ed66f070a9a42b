"""The attention function that the Llama backbone calls."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NAME = "priorrec"


def register_attention() -> str:
    """Transformers builds no mask for an attention function that it does not know, which spares a GPU a wait."""
    from transformers import AttentionInterface

    AttentionInterface.register(NAME, attend)
    return NAME


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    *,
    scaling: float,
    dropout: float = 0.0,
    maps: list[Tensor] | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """From [rows, heads, length, width] to [rows, length, heads, width]. Without a boolean `mask` it is causal.

    A list passed to the backbone as `maps` gains each layer's causal weights.
    """
    if maps is not None:
        future = torch.ones(query.shape[2], query.shape[2], dtype=torch.bool, device=query.device).triu(1)
        maps.append((query @ key.mT * scaling).masked_fill(future, -torch.inf).softmax(-1))
    mixed = F.scaled_dot_product_attention(query, key, value, mask, dropout, is_causal=mask is None, scale=scaling)
    return mixed.transpose(1, 2), None
