"""Other first weights than Llama's own. Each start takes a new `LlamaModel` and changes it in place."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

GAIN = 0.5
NEAR_BIAS = 0.7
LOOK_BACK_BIAS = 5.0
FAST_TURN = 0.1  # Radians a position: the rotary pairs that can tell neighbours apart.


@torch.no_grad()
def mimetic(llama: Any) -> None:
    """Every head looks for what is alike and copies it (after Trockman and Kolter, 2023).

    The first layer also leans to nearby positions: under rotary encoding, equal query and key biases do that.
    """
    _match_and_copy(llama, llama.layers)
    first = llama.layers[0].self_attn
    if llama.config.attention_bias:
        first.k_proj.bias.copy_(first.q_proj.bias.fill_(NEAR_BIAS))


@torch.no_grad()
def look_back(llama: Any) -> None:
    """The first layer reads the previous position, and the rest are mimetic.

    A very small network learns sooner from here, but the full one ends with a far larger gap.
    """
    _match_and_copy(llama, llama.layers[1:])
    first, turns, heads = llama.layers[0].self_attn, llama.rotary_emb.inv_freq, llama.config.num_attention_heads
    if llama.config.attention_bias:
        size = LOOK_BACK_BIAS * (turns > FAST_TURN)
        first.q_proj.bias.copy_(torch.cat([size, torch.zeros_like(size)]).repeat(heads))
        first.k_proj.bias.copy_(torch.cat([size * turns.cos(), size * turns.sin()]).repeat(heads))


def _match_and_copy(llama: Any, layers: Iterable[Any]) -> None:
    llama.norm.weight.fill_(GAIN)
    for layer in layers:
        heads = layer.self_attn
        heads.k_proj.weight.copy_(nn.init.orthogonal_(heads.q_proj.weight, GAIN))
        heads.o_proj.weight.copy_(nn.init.orthogonal_(heads.v_proj.weight, GAIN).T)


STARTS = {"llama": lambda llama: None, "mimetic": mimetic, "look-back": look_back}
