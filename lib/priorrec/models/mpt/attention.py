"""The attention function that the Llama backbone calls."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

NAME = "priorrec"
BLOCK = 128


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
        maps.append(_causal_weights(query * scaling, key))
    if query.device.type == "cpu" and mask is None and not dropout and query.shape[2] >= 2 * BLOCK:
        mixed = BlockedCausalAttention.apply((query * scaling).to(value.dtype), key.to(value.dtype), value)
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, mask, dropout, is_causal=mask is None, scale=scaling)
    return mixed.transpose(1, 2), None


class BlockedCausalAttention(torch.autograd.Function):
    """Each block of queries against the keys up to its end, in plain matrix products.

    On a CPU torch's fused kernel runs at a quarter of the speed of these, and takes most of a pretraining step.
    A slice is made contiguous before it is transposed, since the product would copy it after, more slowly.
    """

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        query, key, value = query.contiguous(), key.contiguous(), value.contiguous()
        mixed, kept = torch.empty_like(value), []
        for block, seen in _blocks(query.shape[2]):
            weights = _causal_weights(query[block], key[seen].contiguous())
            mixed[block] = weights @ value[seen]
            if any(context.needs_input_grad):
                kept.append(weights)
        context.save_for_backward(query, key, value, *kept)
        return mixed

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        query, key, value, *kept = context.saved_tensors
        for_mixed = gradients[0].contiguous()
        for_query, for_key, for_value = torch.empty_like(query), torch.zeros_like(key), torch.zeros_like(value)
        for (block, seen), weights in zip(_blocks(query.shape[2]), kept, strict=True):
            for_weights = for_mixed[block] @ value[seen].contiguous().mT
            for_scores = torch._softmax_backward_data(for_weights, weights, -1, weights.dtype)
            for_query[block] = for_scores @ key[seen]
            for_key[seen] += for_scores.mT @ query[block]
            for_value[seen] += weights.mT @ for_mixed[block]
        return for_query, for_key, for_value


def _blocks(length: int) -> list[tuple[Any, Any]]:
    """The index of each block of queries, and that of the keys it may see."""
    return [(np.s_[:, :, start : start + BLOCK], np.s_[:, :, : start + BLOCK]) for start in range(0, length, BLOCK)]


def _causal_weights(query: Tensor, key: Tensor) -> Tensor:
    """The queries are those of the last keys, and are already scaled."""
    scores, count = query @ key.mT, query.shape[2]
    scores[..., -count:] += scores.new_full((count, count), -torch.inf).triu(1)
    return scores.softmax(-1)
