"""A frozen language model in place of MPT's backbone: the paper's comparison with Qwen."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from priorrec.data.hub import find_pretrained
from priorrec.data.log import Log
from priorrec.devices import seeded
from priorrec.errors import InputError
from priorrec.models.mpt.adaptor import AdaptedNetwork, AdaptorConfig, FrozenBackboneConfig
from priorrec.models.mpt.item_vectors import item_vectors
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import Packed


@dataclass(frozen=True, kw_only=True)
class CausalBackboneConfig(FrozenBackboneConfig):
    backbone: str = "distilbert/distilgpt2"  # A causal model's name on the Hugging Face hub, or its folder.


@dataclass(frozen=True, kw_only=True)
class LanguageModelConfig(CausalBackboneConfig, AdaptorConfig):
    pass


class LanguageNetwork(NextItemNetwork):
    """Its item vectors are the tokens that a language model reads."""

    capturable = False
    backbone: Any
    content: Tensor  # [items, any width]: what those tokens are made from.

    def read(self, inputs: Tensor, batch: Packed) -> Tensor:
        """Not every causal model heeds a mask, so each history gets its own row, among others of a like length."""
        tokens = inputs.flatten(0, 1).to(self.backbone.dtype)
        starts = (batch.positions.flatten() == 0).nonzero()[:, 0]
        lengths = starts.diff(append=starts.new_tensor([len(tokens)]))
        classes = lengths.log2().ceil()
        hidden = torch.empty_like(tokens)
        for size_class in classes.unique():
            chosen = classes == size_class
            steps = torch.arange(int(lengths[chosen].max()), device=tokens.device)
            present = steps < lengths[chosen, None]
            slots = starts[chosen, None] + steps * present
            states = self.backbone(inputs_embeds=tokens[slots], use_cache=False).last_hidden_state
            hidden[slots[present]] = states[present].to(hidden.dtype)
        return hidden.view_as(inputs)

    def attention(self, batch: Packed, vectors: Tensor) -> Tensor:
        inputs = vectors[batch.items].to(self.backbone.dtype)
        maps = self.backbone(inputs_embeds=inputs, use_cache=False, output_attentions=True).get("attentions")
        if not maps:
            raise InputError("This backbone has no attention to show. Fit with a transformer as the backbone.")
        return torch.cat([layer for layer in maps if layer is not None])

    def own_tensors(self) -> dict[str, Tensor]:
        """All that the language model's own files do not hold."""
        own = {name: x for name, x in self.named_parameters() if x.requires_grad or not name.startswith("backbone.")}
        return {"content": self.content} | own

    def fingerprint(self) -> np.ndarray:
        """The mean size of the first entries of each frozen weight: enough to tell when a name means other weights."""
        frozen = [weight for weight in self.backbone.parameters() if not weight.requires_grad]
        return np.array([weight.flatten()[:256].float().abs().mean().item() for weight in frozen])


class OnLanguageModel(NextItemModel):
    """A saved model holds what was trained, and opens the backbone again by its name."""

    default_config = CausalBackboneConfig()
    shows_attention = True
    network: LanguageNetwork

    @abstractmethod
    def _adapt(self, content: np.ndarray, backbone: Any, width: int) -> LanguageNetwork:
        """A new network around a backbone whose tokens have this width."""

    def _around_backbone(self, content: np.ndarray) -> Any:
        backbone = _open_backbone(self.config)
        return self._adapt(content, backbone, backbone.get_input_embeddings().embedding_dim)

    def _state(self) -> dict[str, np.ndarray]:
        own = {name: tensor.detach().float().cpu().numpy() for name, tensor in self.network.own_tensors().items()}
        return own | {"fingerprint": self.network.fingerprint()}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        with seeded(self.config.seed):
            network = self._around_backbone(state["content"])
        found, stored = network.fingerprint(), state["fingerprint"]
        if found.shape != stored.shape or not np.allclose(found, stored, rtol=1e-4):
            raise InputError(f"{self.config.backbone} has changed since this model was fitted. Fit the model again.")
        network.load_state_dict({name: torch.tensor(state[name]) for name in network.own_tensors()}, strict=False)
        self._adopt(network)


class AdaptedLanguageModel(LanguageNetwork, AdaptedNetwork):
    pass


class LanguageModel(OnLanguageModel):
    """Fine-tuned exactly as `mpt` is."""

    family = "lm"
    default_config = LanguageModelConfig()
    uses_text = True

    def _build(self, log: Log) -> LanguageNetwork:
        content, self.notes["item_vectors"] = item_vectors(log, self.config.seed)
        self.notes["backbone"] = self.config.backbone
        return self._around_backbone(content)

    def _adapt(self, content: np.ndarray, backbone: Any, width: int) -> LanguageNetwork:
        return AdaptedLanguageModel(content, backbone, width, self.config)


def _open_backbone(config: CausalBackboneConfig) -> Any:
    import transformers

    on_gpu = config.device != "cpu" and torch.cuda.is_available()
    source = find_pretrained(config.backbone, "language model")
    safely = {"trust_remote_code": False, "local_files_only": source.offline}
    with source.loading("language model"):
        settings = transformers.AutoConfig.from_pretrained(source.location, **safely)
        for name in ("attention_dropout", "attn_pdrop"):
            if hasattr(settings, name):
                setattr(settings, name, config.attention_dropout)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            source.location,
            config=settings,
            dtype="auto" if on_gpu else torch.float32,
            attn_implementation="eager",  # The one that returns its weights; histories are short.
            use_safetensors=True,
            **safely,
        )
    backbone = model.base_model.eval()
    # Packed histories rely on causality, and the hub also serves encoders under the causal classes.
    inputs = torch.randn(2, 2, backbone.get_input_embeddings().embedding_dim, dtype=backbone.dtype)
    inputs[1, 0] = inputs[0, 0]
    with torch.no_grad():
        first = backbone(inputs_embeds=inputs, use_cache=False).last_hidden_state[:, 0].float()
    if (first[0] - first[1]).norm() > 1e-3 * first[0].norm():
        raise InputError(f"'{config.backbone}' also reads later items. Give a causal model, such as Qwen/Qwen2.5-0.5B.")
    return backbone
