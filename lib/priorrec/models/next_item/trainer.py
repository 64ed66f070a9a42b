"""Epochs of next-item prediction. The whole log sits on the device, and on a GPU each step is one CUDA graph."""

import functools
import math

import numpy as np
import torch
from torch import Tensor

from priorrec.data.log import Log
from priorrec.devices import mixed_precision
from priorrec.models.next_item.config import NextItemConfig
from priorrec.models.next_item.losses import GRADIENTS, softmax_gradients
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import Packed, cut, pack
from priorrec.models.next_item.sampling import sample_rivals

MIN_STEPS_PER_EPOCH = 16
STEPS_BEFORE_CAPTURE = 3


class Trainer:
    def __init__(
        self, network: NextItemNetwork, log: Log, rivals: np.ndarray, config: NextItemConfig, device: torch.device
    ) -> None:
        """`rivals` are the sorted items that the loss ranks; every item with an event is among them."""
        self.network, self.config, self.device = network, config, device
        self._load_events(log, rivals)
        network.rivals = self.rivals
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in self.parameters if p.ndim > 1], "weight_decay": config.weight_decay},
            {"params": [p for p in self.parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.graphed = device.type == "cuda" and network.capturable and not config.sampled_items
        self.optimizer = torch.optim.AdamW(groups, config.learning_rate, fused=True, capturable=self.graphed)
        self.averages = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.averaging_rate = 1 / max(1.0, config.averaging * self.steps_per_epoch)
        self.steps_done = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def _load_events(self, log: Log, rivals: np.ndarray) -> None:
        # Neighbours in a row always share a batch, so they must not be neighbours in the file.
        histories = log.histories.take(torch.randperm(log.n_users).numpy())
        self.events, slots = pack(cut(histories.drop_last(), self.config.max_length), self.device, spare_rows=1)
        targets = np.full(self.events.items.numel(), -1)
        targets[slots] = np.searchsorted(rivals, histories.items[np.flatnonzero(histories.steps_from_end > 0) + 1])
        self.targets = torch.from_numpy(targets).to(self.device).view_as(self.events.items)
        self.rivals = None if len(rivals) == log.n_items else torch.from_numpy(rivals).to(self.device)
        self.n_items = log.n_items
        self.n_rows, length = len(self.targets) - 1, self.targets.shape[1]
        wanted = max(1, min(self.config.batch_tokens // length, self.n_rows // MIN_STEPS_PER_EPOCH))
        self.steps_per_epoch = math.ceil(self.n_rows / wanted)
        self.rows = torch.zeros(math.ceil(self.n_rows / self.steps_per_epoch), dtype=torch.int64, device=self.device)
        self.slots = torch.arange(len(self.rows) * length, device=self.device)

    def run_epoch(self) -> None:
        self.network.train()
        order = torch.full((len(self.rows) * self.steps_per_epoch,), self.n_rows)  # The spare row evens the batches.
        order[: self.n_rows] = torch.randperm(self.n_rows)
        for rows in order.to(self.device, non_blocking=True).view(len(self.rows), -1).T:
            self.rows.copy_(rows)
            if self.graphed:
                self._graphed_step()
            else:
                self._step()
            self.steps_done += 1

    def averaged_weights(self) -> list[Tensor]:
        """The moving average started from zero, and is corrected for that as Adam's moments are."""
        share = 1 - (1 - self.averaging_rate) ** self.steps_done
        return [average / share for average in self.averages]

    @torch.no_grad()
    def swap_in(self, weights: list[Tensor]) -> list[Tensor]:
        """Returns the weights that were there. It writes in place, since a CUDA graph holds their addresses."""
        previous = [parameter.clone() for parameter in self.parameters]
        torch._foreach_copy_(list(self.parameters), weights)
        return previous

    def _step(self) -> None:
        self.optimizer.zero_grad()
        batch, targets = self.events.take(self.rows), self.targets.index_select(0, self.rows).flatten()
        rivals, loss_gradients = self.rivals, GRADIENTS[self.config.loss]
        if self.config.sampled_items:
            rivals, targets, offsets = self._sample(batch, targets, self.config.sampled_items)
            self.network.rivals, loss_gradients = rivals, functools.partial(softmax_gradients, offsets=offsets)
        with mixed_precision(self.device, self.config.precision):
            vectors = self.network.item_vectors()
            queries = self.network.queries(batch, vectors, self.slots)
            keys = self.network.keys(vectors)
            penalty = self.network.penalty(batch, queries, targets >= 0)
            dtype = torch.bfloat16 if torch.is_autocast_enabled(self.device.type) else torch.float32
        keys = keys if rivals is None else keys.index_select(0, rivals)
        with torch.no_grad():
            used = targets[:, None] >= 0
            gradients = loss_gradients(queries.to(dtype), keys.to(dtype), targets.clamp(min=0), used / used.sum())
        terms = zip((queries, keys, penalty), (*gradients, None), strict=True)
        learned = {term: gradient for term, gradient in terms if term is not None and term.requires_grad}
        torch.autograd.backward(list(learned), list(learned.values()))
        if self.config.clip is not None:
            torch.nn.utils.clip_grad_norm_(self.parameters, self.config.clip, foreach=True)
        self.optimizer.step()
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, list(self.parameters), self.averaging_rate)

    def _sample(self, batch: Packed, targets: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """This step's rivals, the targets' places among them, and the offsets of their logits."""
        rivals = torch.arange(self.n_items, device=self.device) if self.rivals is None else self.rivals
        is_read = torch.zeros(self.n_items, dtype=torch.bool, device=self.device)
        in_batch = is_read.index_fill(0, batch.items.flatten(), True)[rivals].index_fill(0, targets[targets >= 0], True)
        places, offsets = sample_rivals(in_batch, count)
        return rivals[places], torch.searchsorted(places, targets).where(targets >= 0, -1), offsets

    def _graphed_step(self) -> None:
        if self.steps_done < STEPS_BEFORE_CAPTURE:
            # Libraries and the optimizer set themselves up in the first steps, which capture needs on a side stream.
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                self._step()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if self.graph is None:
            self.optimizer.zero_grad()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self._step()
        self.graph.replay()
