"""MPT as a recommender."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from priorrec.data.log import Log
from priorrec.models.checkpoint import load_checkpoint, set_weights
from priorrec.models.mpt.adaptor import AdaptedNetwork, AdaptorConfig
from priorrec.models.mpt.backbone import BackboneConfig
from priorrec.models.mpt.item_vectors import item_vectors
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import Packed
from priorrec.storage import pack_texts, under, unpack_texts


@dataclass(frozen=True, kw_only=True)
class MPTConfig(AdaptorConfig):
    checkpoint: str | None = None  # A folder from `pretrain mpt`; None is the shipped one.
    pretrained: bool = True  # False keeps the checkpoint's shape but draws the weights at random: the control.


class AdaptedLlama(AdaptedNetwork):
    def read(self, inputs: Tensor, batch: Packed) -> Tensor:
        # Rotary positions are relative, so a history reads the same wherever in its row it lies.
        return self.backbone(inputs_embeds=inputs, attention_mask=batch.visible).last_hidden_state

    def attention(self, batch: Packed, vectors: Tensor) -> Tensor:
        maps: list[Tensor] = []
        self.backbone(inputs_embeds=vectors[batch.items], maps=maps)
        return torch.cat(maps)


class MPT(NextItemModel):
    """A transformer pretrained on Markov chains, frozen, behind an adaptor that is trained on the log."""

    family = "mpt"
    default_config = MPTConfig()
    uses_text = True
    shows_attention = True

    def _build(self, log: Log) -> AdaptedLlama:
        meta, weights = load_checkpoint("mpt", self.config.checkpoint)
        self._shape = BackboneConfig.from_dict(meta["recipe"]["network"])
        llama = self._shape.build(self.config.attention_dropout)
        if self.config.pretrained:
            set_weights(llama, under("llama.", weights))
        self.notes["pretraining_tokens"] = meta["seen"] if self.config.pretrained else 0
        content, self.notes["item_vectors"] = item_vectors(log, self.config.seed)
        return AdaptedLlama(content, llama, self._shape.width, self.config)

    def _state(self) -> dict[str, np.ndarray]:
        return super()._state() | {"shape": pack_texts(np.array([self._shape.to_dict()]))}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._shape = BackboneConfig.from_dict(unpack_texts(state["shape"])[0])
        super()._restore({name: array for name, array in state.items() if name != "shape"})

    def _rebuild(self, state: Mapping[str, np.ndarray]) -> AdaptedLlama:
        llama = self._shape.build(self.config.attention_dropout)
        return AdaptedLlama(state["content"], llama, self._shape.width, self.config)
