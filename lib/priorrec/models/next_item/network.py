"""What the next-item trainer asks of a network."""

from collections.abc import Callable
from typing import ClassVar

from torch import Tensor, nn

from priorrec.models.next_item.packing import Packed


class NextItemNetwork(nn.Module):
    """An item's score after an event is the event's query times the item's key."""

    # Whether a step can be replayed as a CUDA graph: no shape depends on data, and no value is read on the host.
    capturable: ClassVar[bool] = True
    rivals: Tensor | None = None  # Set by the trainer, if it reads the vectors of only these items.

    def item_vectors(self) -> Tensor:
        """[items, width], computed once a step."""
        raise NotImplementedError

    def made_from(self, content: Tensor, make: Callable[[Tensor], Tensor]) -> Tensor:
        """Item vectors from `content` [items, any width]. Those that the trainer will not read are left at zero."""
        if not self.training or self.rivals is None:
            return make(content).float()
        made = make(content[self.rivals]).float()
        return made.new_zeros(len(content), made.shape[1]).index_copy(0, self.rivals, made)

    def forward(self, batch: Packed, vectors: Tensor) -> Tensor:
        """[rows, length, width]: each event's query, from that event and the earlier ones of its history."""
        raise NotImplementedError

    def keys(self, vectors: Tensor) -> Tensor:
        return vectors

    def queries(self, batch: Packed, vectors: Tensor, slots: Tensor) -> Tensor:
        """[slots, width]. A network that encodes each prefix apart overrides this in place of `forward`."""
        return self(batch, vectors).flatten(0, 1).index_select(0, slots)

    def penalty(self, batch: Packed, queries: Tensor, used: Tensor) -> Tensor | None:
        """A loss of the network's own, added to the next item's. `used` is bool [slots]: which have a target."""
        return None

    def attention(self, batch: Packed, vectors: Tensor) -> Tensor:
        """[layers, heads, length, length] for a batch of one history."""
        raise NotImplementedError
