"""First weights from which pretraining finds its way past the plateau."""

from typing import Any

import torch
from torch import nn

GAIN = 0.5
NEAR_BIAS = 0.7


@torch.no_grad()
def start_mimetic(llama: Any, look_back: bool) -> None:
    """Every head starts by looking for what is alike and copying it (after Trockman and Kolter, 2023).

    The first layer also leans to nearby positions: under rotary encoding, equal query and key biases do that.
    """
    llama.norm.weight.fill_(GAIN)
    for layer in llama.layers[int(look_back) :]:
        heads = layer.self_attn
        heads.k_proj.weight.copy_(nn.init.orthogonal_(heads.q_proj.weight, GAIN))
        heads.o_proj.weight.copy_(nn.init.orthogonal_(heads.v_proj.weight, GAIN).T)
    first = llama.layers[0].self_attn
    if first.q_proj.bias is None:
        return
    if look_back:
        turns, count = llama.rotary_emb.inv_freq, llama.config.num_attention_heads
        fast = 5.0 * (turns > 0.1)
        first.q_proj.bias.copy_(torch.cat([fast, 0 * fast]).repeat(count))
        first.k_proj.bias.copy_(torch.cat([fast * turns.cos(), fast * turns.sin()]).repeat(count))
    else:
        first.k_proj.bias.copy_(first.q_proj.bias.fill_(NEAR_BIAS))
