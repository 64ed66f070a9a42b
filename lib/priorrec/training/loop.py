"""The pretraining loop that all models share."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import torch

from priorrec.devices import mixed_precision
from priorrec.errors import InputError
from priorrec.progress import progress
from priorrec.training.record import Run
from priorrec.training.state import TrainState
from priorrec.training.task import Task, TrainConfig


def learning_rate_factor(step: int, train: TrainConfig) -> float:
    """Linear warm-up, a plateau, then decay to `final_ratio`. Steps count from 0."""
    if step < train.warmup:
        return (step + 1) / train.warmup
    left = min(1.0, (train.steps - step) / max(train.decay_share * (train.steps - train.warmup), 1))
    shape = left if train.decay == "linear" else (1 - math.cos(math.pi * left)) / 2
    return train.final_ratio + (1 - train.final_ratio) * shape


def train_until_done(task: Task, state: TrainState, run: Run, description: dict[str, Any]) -> bool:
    """Train from the state's position. Returns False if Ctrl-C or SIGTERM stopped it first; it has saved either way."""
    train, at = task.recipe.train, state.position
    saved = time.perf_counter()
    started = saved - at.seconds
    batches = task.batches(at.step * train.accumulate)
    with _stop_requests() as stop, contextlib.closing(batches):
        for _ in progress(range(at.step, train.steps), f"Pretraining {description['model']}"):
            _update(task, state, batches)
            at.seconds = time.perf_counter() - started
            _log(task, state, run)
            if stop.is_set():
                break
            if time.perf_counter() - saved >= train.save_seconds:
                state.save(run.folder, description)
                saved = time.perf_counter()
        state.save(run.folder, description)
    return at.step == train.steps


def _update(task: Task, state: TrainState, batches: Iterator[Any]) -> None:
    train, at = task.recipe.train, state.position
    # Seeding each step makes dropout repeat after a resume, with no generator state to store.
    torch.manual_seed(task.seed_for(at.step))
    total = torch.zeros((), device=task.device)
    for _ in range(train.accumulate):
        batch = next(batches)
        with mixed_precision(task.device, train.precision):
            loss = task.loss(state.network, batch) / train.accumulate
        loss.backward()
        total += loss.detach()
        at.seen += task.size(batch)
    norm = torch.nn.utils.clip_grad_norm_(state.network.parameters(), train.clip)
    value, gradient = torch.stack([total, norm]).tolist()
    if not math.isfinite(value + gradient):
        raise InputError(
            f"The loss is not a number at step {at.step + 1}; the last good checkpoint is kept. "
            "Start again with a lower learning rate."
        )
    for optimizer in state.optimizers:
        for group in optimizer.param_groups:
            group["lr"] = group.setdefault("peak_lr", group["lr"]) * learning_rate_factor(at.step, train)
        optimizer.step()
        optimizer.zero_grad()
    at.step += 1
    at.unlogged_losses.append(value)


def _log(task: Task, state: TrainState, run: Run) -> None:
    train, at = task.recipe.train, state.position
    measuring = at.step % train.measure_every == 0 or at.step == train.steps
    if not measuring and at.step % train.log_every:
        return
    row = {
        "step": at.step,
        "loss": sum(at.unlogged_losses) / len(at.unlogged_losses),
        "learning_rate": train.learning_rate * learning_rate_factor(at.step - 1, train),
        "seen": at.seen,
        "seconds": round(at.seconds, 3),
    }
    if measuring:
        with torch.no_grad():
            at.metrics = task.measure(state.network.eval())
        state.network.train()
        row |= at.metrics
    at.unlogged_losses.clear()
    run.append(row)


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
