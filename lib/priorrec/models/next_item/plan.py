"""How much memory training a next-item network takes, found before it starts."""

from collections.abc import Callable

import torch
from torch import Tensor

from priorrec.data.log import Log
from priorrec.data.memory import require_memory
from priorrec.devices import seeded
from priorrec.models.next_item.losses import MIN_CHUNK
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.trainer import Trainer

FLOAT = 4
# Besides a weight itself: its gradient and the loss's copies of that, Adam's two moments, the moving average, and the
# weights of the best epoch, of this one, and those set aside while it is validated.
COPIES_OF_A_WEIGHT = 11
BYTES_PER_EVENT = 120
PEAK_PER_SAVED_BYTE = 2  # The backward pass holds gradients beside what the forward pass saved for it.


def require_room_to_build(log: Log, width: int) -> None:
    """The least that any network of this width takes, since building one may already be too much."""
    _require(log, FLOAT * (1 + COPIES_OF_A_WEIGHT) * (log.n_items + width) * width)


def require_room_to_train(trainer: Trainer, log: Log) -> None:
    """One row of a batch is run, which shows what any architecture keeps for its backward pass."""
    network, vectors = trainer.network, []
    row = trainer.events.take(torch.zeros(1, dtype=torch.int64))
    with seeded(0):  # Dropout would otherwise draw from the fit's own random stream.
        for_items = _saved_bytes(network, lambda: vectors.append(network.item_vectors()))
        for_row = _saved_bytes(network, lambda: network.queries(row, vectors[0], trainer.slots[: row.items.shape[1]]))
    weights = FLOAT * COPIES_OF_A_WEIGHT * sum(weight.numel() for weight in trainer.parameters)
    logits = FLOAT * MIN_CHUNK * log.n_items
    _require(log, weights + logits + PEAK_PER_SAVED_BYTE * (for_items + len(trainer.rows) * for_row))


def _saved_bytes(network: NextItemNetwork, forward: Callable[[], object]) -> int:
    saved = {}

    def note(tensor: Tensor) -> Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        forward()
    held = {tensor.untyped_storage().data_ptr() for tensor in (*network.parameters(), *network.buffers())}
    return sum(storage.nbytes() for address, storage in saved.items() if address not in held)


def _require(log: Log, needed: int) -> None:
    remedy = "Keep fewer items with --min-item-events, or set a smaller width, max_length or batch_tokens."
    job = f"Training on {log.n_items:,} items and {log.n_events:,} events"
    require_memory(needed + BYTES_PER_EVENT * log.n_events, job, remedy)
