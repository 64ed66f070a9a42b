"""MPT's backbone, a small Llama, and the way that pretraining reads a Markov chain with it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from priorrec.config import Config, setting
from priorrec.errors import InputError
from priorrec.models.checkpoint import load_checkpoint, set_weights
from priorrec.models.mpt.attention import register_attention
from priorrec.storage import PathLike


@dataclass(frozen=True, kw_only=True)
class BackboneConfig(Config):
    """The defaults are the paper's."""

    layers: int = setting(4, 1, 64)
    width: int = setting(256, 4, 8192)
    heads: int = setting(2, 1, 64)
    mlp_width: int | None = setting(None, low=1)  # None: the same as `width`.
    biases: bool = False
    rope_base: float = setting(1e4, low=1)
    input_scale: float = setting(1.0, low=1e-3)  # The length of a state's vector as it enters.
    marker: bool = False
    tie_qk: float = 0.0
    tie_vo: float = 0.0
    local: float = 0.0
    gain: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % (2 * self.heads):
            raise InputError(f"width is {self.width}; with {self.heads} heads use a multiple of {2 * self.heads}.")

    def build(self, attention_dropout: float = 0.0) -> Any:
        """A `LlamaModel` that takes vectors, not tokens."""
        from transformers import LlamaConfig, LlamaModel

        config = LlamaConfig(
            vocab_size=1,
            bos_token_id=None,
            eos_token_id=None,
            num_hidden_layers=self.layers,
            hidden_size=self.width,
            num_attention_heads=self.heads,
            intermediate_size=self.mlp_width or self.width,
            attention_bias=self.biases,
            mlp_bias=self.biases,
            rope_parameters={"rope_type": "default", "rope_theta": self.rope_base},
            attention_dropout=attention_dropout,
            use_cache=False,
            attn_implementation=register_attention(),
        )
        llama = LlamaModel(config)
        llama.embed_tokens = None
        return llama


class ChainReader(nn.Module):
    """Next-state prediction, equation 3 of the paper."""

    def __init__(self, config: BackboneConfig) -> None:
        super().__init__()
        self.config = config
        self.llama = config.build()
        with torch.no_grad():
            self.llama.norm.weight.fill_(config.gain)
            for layer in self.llama.layers:
                heads = layer.self_attn
                if config.tie_qk:
                    heads.k_proj.weight.copy_(nn.init.orthogonal_(heads.q_proj.weight, config.tie_qk))
                if config.tie_vo:
                    heads.o_proj.weight.copy_(nn.init.orthogonal_(heads.v_proj.weight, config.tie_vo).T)
                if config.local and layer is self.llama.layers[0]:
                    heads.k_proj.bias.copy_(heads.q_proj.bias.fill_(config.local))
        if config.marker:
            self.marker = nn.Parameter(torch.randn(config.width) * 0.5)

    def forward(self, states: Tensor, vectors: Tensor, **options: Any) -> Tensor:
        """Logits [chains, length, states], for `states` [chains, length] and `vectors` [chains, states, width]."""
        inputs = (vectors * self.config.input_scale).gather(1, states[..., None].expand(-1, -1, self.config.width))
        if self.config.marker:
            inputs = torch.cat([inputs[:, :1] + self.marker, inputs[:, 1:]], 1)
        # With a gradient to pass on like the rest, the first layer shares their compiled code.
        inputs.requires_grad_(torch.is_grad_enabled())
        return (self.llama(inputs_embeds=inputs, **options).last_hidden_state @ vectors.mT).float()


def load_reader(checkpoint: PathLike | None = None) -> tuple[ChainReader, dict[str, Any]]:
    """The network of a `pretrain mpt` folder, or the shipped one, on the CPU; and the checkpoint's description."""
    meta, weights = load_checkpoint("mpt", checkpoint)
    with torch.random.fork_rng(devices=[]):
        reader = ChainReader(BackboneConfig.from_dict(meta["recipe"]["network"]))
    set_weights(reader, weights)
    return reader.eval(), meta
