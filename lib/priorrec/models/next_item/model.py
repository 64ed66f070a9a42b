"""A recommender around any next-item network."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from scipy.special import logsumexp
from torch import nn

from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout, hold_out_last
from priorrec.devices import pick_device, seeded
from priorrec.errors import InputError
from priorrec.models.base import Ids, Recommender, pick
from priorrec.models.checkpoint import set_weights, weights_of
from priorrec.models.next_item.config import NextItemConfig
from priorrec.models.next_item.growing import grown
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import pack, pack_queries
from priorrec.models.next_item.plan import require_room_to_build, require_room_to_train
from priorrec.models.next_item.stopping import Validator, train
from priorrec.models.next_item.trainer import Trainer
from priorrec.models.queries import known_items
from priorrec.models.ranking import resolve_seen

PAIRS_PER_CHUNK = 2**15
UPDATE_RATE = 0.3  # Of the fit's learning rate, since the weights are already near their best.


@contextlib.contextmanager
def _within_gpu_memory() -> Iterator[None]:
    """A GPU refuses at once and kills nothing, so it needs no plan."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError("The GPU ran out of memory. Set a smaller width or batch_tokens, or device=cpu.") from error


class NextItemModel(Recommender):
    """A subclass supplies `_build`."""

    default_config = NextItemConfig()
    network: NextItemNetwork

    @abstractmethod
    def _build(self, log: Log) -> NextItemNetwork:
        """A new network, on the CPU, for the log that it will be trained on."""

    def _rebuild(self, state: Mapping[str, np.ndarray]) -> NextItemNetwork:
        """A network of the right shape for a saved state. The saved log has no item text."""
        return self._build(self.log)

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        if log.histories.lengths.max() < 2:
            raise InputError(f"{self.name} learns from users with two or more events, and the log has none. Use pop.")
        epochs, chosen = self.config.epochs, {}
        if self.config.patience is None:
            valid = None
        elif not valid and log.histories.lengths.max() > 2:
            chosen = self._train(*hold_out_last(log), epochs)
            epochs = chosen["epochs"]
        self.notes |= self._train(log, valid, epochs) | chosen | {"device": self._device.type}
        self._adopt(self.network)

    def _update(self, log: Log) -> None:
        """Make room for what is new, then train for one epoch. On only the histories that grew, it would forget."""
        self._restore(grown(self._state(), log))
        config = self.config.replace(learning_rate=self.config.learning_rate * UPDATE_RATE)
        with seeded(config.seed + log.n_events), torch.enable_grad():  # Each day has its own batches and dropout.
            train(Trainer(self.network, log, self._rivals(log), config, self._device), 1, None)
        self._adopt(self.network)

    def _rivals(self, log: Log) -> np.ndarray:
        """An item known only by its text is never a target, so as a rival it could only be pushed down."""
        return np.flatnonzero(log.item_counts) if self.uses_text else np.arange(log.n_items)

    def _train(self, log: Log, valid: Holdout | None, epochs: int) -> dict[str, Any]:
        config = self.config
        self._device = device = pick_device(config.device)
        remove_seen = resolve_seen("auto", log) == "removed"
        validator = Validator(valid, log.n_items, remove_seen, config.max_length, device) if valid else None
        with seeded(config.seed), torch.enable_grad(), _within_gpu_memory():
            if device.type == "cpu":
                require_room_to_build(log, getattr(config, "width", 0))
            self.network = self._build(log).to(device)
            trainer = Trainer(self.network, log, self._rivals(log), config, device)
            if device.type == "cpu":
                require_room_to_train(trainer, log)
            return train(trainer, epochs, validator)

    @torch.no_grad()
    def _adopt(self, network: NextItemNetwork) -> None:
        """Make a trained network ready to score. One that was trained on a GPU also runs without."""
        self._device = pick_device("cpu" if self.config.device == "cpu" else "auto")
        self.network = network.to(self._device).eval()
        self._vectors = network.item_vectors().detach()
        self._keys = network.keys(self._vectors).float()

    @torch.no_grad()
    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        known = np.flatnonzero(histories.lengths)
        queries = self._keys.new_zeros(len(histories), self._keys.shape[1])
        if len(known):
            batches = pack_queries(histories.take(known), self.config.max_length, self._device)
            queries[known] = torch.cat([self.network.queries(b, self._vectors, slots) for b, slots in batches]).float()
        if candidates is None:
            scores = (queries @ self._keys.T).cpu().numpy()
        else:
            items = torch.from_numpy(candidates.astype(np.int64)).to(self._device)
            size = max(1, PAIRS_PER_CHUNK // max(1, items.shape[1]))
            chunks = zip(items.split(size), queries[:, :, None].split(size), strict=True)
            scores = torch.cat([self._keys[some] @ query for some, query in chunks])[:, :, 0].cpu().numpy()
        if len(known) < len(histories):
            empty = histories.lengths == 0
            popularity = np.log1p(self.log.item_counts)[None]
            scores[empty] = pick(popularity, None if candidates is None else candidates[empty])
        return scores

    def _score_without_history(self, history: Histories, candidates: np.ndarray) -> np.ndarray:
        """Scores are logits, so this is the logit that would give each item just its share of the events."""
        counts = self.log.item_counts + 1
        return np.log(counts / counts.sum())[candidates] + logsumexp(self.score(history), axis=1, keepdims=True)

    @torch.no_grad()
    def attention(self, history: Ids) -> tuple[np.ndarray, list[str]]:
        """Weights [layers, heads, T, T] over the last T items of a history of ids, and their titles or else ids."""
        if not self.shows_attention:
            raise InputError(f"The {self.name} model has no attention to show. Use sasrec or mpt.")
        items = known_items(self.log, history)[-self.config.max_length :]
        if len(items) == 0:
            raise InputError("The history is empty. Give at least one item.")
        batch, _ = pack(Histories.from_lists([items]), self._device)
        catalog = self.log.catalog
        labels = [(catalog.titles is not None and catalog.titles[item]) or catalog.ids[item] for item in items]
        return self.network.attention(batch, self._vectors).float().cpu().numpy(), labels

    def _state(self) -> dict[str, np.ndarray]:
        return weights_of(self.network)

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        with seeded(self.config.seed):
            network = self._rebuild(state)
        set_weights(network, state)
        self._adopt(network)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, np.ndarray] | None]:
        """For a worker process, the network travels as it is saved: hooks and a GPU's tensors could not."""
        plain = {name: value for name, value in vars(self).items() if not isinstance(value, nn.Module | torch.Tensor)}
        return plain, None if self._log is None else self._state()

    def __setstate__(self, sent: tuple[dict[str, Any], dict[str, np.ndarray] | None]) -> None:
        plain, state = sent
        vars(self).update(plain)
        if state is not None:
            self._restore(state)
