"""The pretraining loop that all models share."""

import contextlib
import math
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from priorrec.devices import mixed_precision
from priorrec.errors import InputError
from priorrec.progress import progress
from priorrec.training.distributed import Ranks
from priorrec.training.monitors import Callback, tensorboard
from priorrec.training.record import NOT_FINITE, Run
from priorrec.training.state import TrainState
from priorrec.training.task import Task, TrainConfig


def learning_rate_factor(step: int, train: TrainConfig) -> float:
    """Linear warm-up, a plateau, then decay to `final_ratio`. Steps count from 0."""
    if step < train.warmup:
        return (step + 1) / train.warmup
    left = min(1.0, (train.steps - step) / max(train.decay_share * (train.steps - train.warmup), 1))
    shape = left if train.decay == "linear" else (1 - math.cos(math.pi * left)) / 2
    return train.final_ratio + (1 - train.final_ratio) * shape


@dataclass
class Loop:
    task: Task
    state: TrainState
    run: Run
    ranks: Ranks
    description: dict[str, Any]  # Stored with each checkpoint.
    callbacks: Sequence[Callback] = ()
    # The loss and gradient norm of recent steps, still on the device: reading them at once would stall a GPU.
    _unread: list[torch.Tensor] = field(default_factory=list)

    def train_until_done(self) -> bool:
        """Train from the state's position. False if Ctrl-C or SIGTERM came first; it has saved either way."""
        train, at = self.task.recipe.train, self.state.position
        saved = time.perf_counter()
        self._started = saved - at.seconds
        steps = range(at.step, train.steps)
        batches = self.task.batches(at.step * train.accumulate)
        board = tensorboard(self.run.folder, at.step) if self.ranks.writes else contextlib.nullcontext(lambda row: None)
        with _stop_requests() as stop, contextlib.closing(batches), board as send:
            for _ in progress(steps, f"Pretraining {self.description['model']}") if self.ranks.writes else steps:
                seen, stopping = self.ranks.total(self._update(batches), int(stop.is_set()))
                at.seen += seen
                if row := self._row():
                    self.run.append(row)
                    send(row)
                if stopping or at.step == train.steps:
                    break
                if time.perf_counter() - saved >= train.save_seconds:
                    self._save()
                    saved = time.perf_counter()
            self._save()
        return at.step == train.steps

    def _update(self, batches: Iterator[Any]) -> int:
        """One optimiser step. Returns how much data this rank used."""
        task, network, at = self.task, self.state.network, self.state.position
        train = task.recipe.train
        # Seeding each step makes dropout repeat after a resume, with no generator state to store.
        torch.manual_seed(task.seed_for(at.step))
        total, seen = torch.zeros((), device=task.device), 0
        for _ in range(train.accumulate):
            batch = next(batches)
            with mixed_precision(task.device, train.precision):
                loss = task.loss(network, batch) / train.accumulate
            loss.backward()
            total += loss.detach()
            seen += int(task.size(batch))
        parameters = [weight for weight in network.parameters() if weight.requires_grad]
        total = self.ranks.average(total, parameters)
        self._unread.append(torch.stack([total, torch.nn.utils.clip_grad_norm_(parameters, train.clip)]))
        for optimizer in self.state.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group.setdefault("peak_lr", group["lr"]) * learning_rate_factor(at.step, train)
            optimizer.step()
        network.zero_grad()
        at.step += 1
        return seen

    def _catch_up(self) -> None:
        """Bring the position up to date with the device. Nothing is logged or saved before this has passed."""
        at = self.state.position
        recent = torch.stack(self._unread).tolist() if self._unread else []
        self._unread.clear()
        for step, (loss, gradient) in enumerate(recent, at.step - len(recent) + 1):
            if not math.isfinite(loss + gradient):
                raise _diverged("loss or its gradient", step)
            at.unlogged_losses.append(loss)
            if step == 1 and self.ranks.writes:
                self.run.update(first_loss=loss)
        at.seconds = time.perf_counter() - self._started

    def _row(self) -> dict[str, float] | None:
        """The curve's row for this step, if it has one and this rank writes it."""
        train, at = self.task.recipe.train, self.state.position
        measuring = at.step % train.measure_every == 0 or at.step == train.steps
        if not measuring and at.step % train.log_every:
            return None
        self._catch_up()
        row = {
            "step": at.step,
            "loss": sum(at.unlogged_losses) / len(at.unlogged_losses),
            "learning_rate": train.learning_rate * learning_rate_factor(at.step - 1, train),
            "seen": at.seen,
            "seconds": round(at.seconds, 3),
        }
        at.unlogged_losses.clear()
        if not self.ranks.writes:
            return None
        if measuring:
            with torch.no_grad():
                at.metrics = {name: float(x) for name, x in self.task.measure(self.state.network.eval()).items()}
            self.state.network.train()
            row |= at.metrics
            row |= self._call_back(row)
        return row

    def _call_back(self, row: dict[str, float]) -> dict[str, float]:
        """Callbacks get a copy of the checkpoint, so nothing that they do can change the run."""
        figures: dict[str, float] = {}
        if self.callbacks:
            with tempfile.TemporaryDirectory(prefix="priorrec-") as scratch:
                self.state.save_checkpoint(Path(scratch), self.description)
                for callback in self.callbacks:
                    for name, value in (callback(self.state.position.step, Path(scratch)) or {}).items():
                        if name in row | figures:
                            raise InputError(f"A callback returned '{name}', which the curve has. Use another name.")
                        figures[name] = float(value)
        return figures

    def _save(self) -> None:
        self._catch_up()
        if not all(weight.isfinite().all() for weight in self.state.network.parameters()):
            raise _diverged("network", self.state.position.step)
        if self.ranks.writes:
            self.state.save(self.run.folder, self.description)


def _diverged(what: str, step: int) -> InputError:
    return InputError(
        f"The {what} {NOT_FINITE} at step {step}; any checkpoint in the folder is from before that. "
        "Start again in another folder with a lower train.learning_rate."
    )


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a step is never cut in half."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
