"""What watches a run besides its record: callbacks, such as a score on a real log, and TensorBoard."""

import contextlib
import importlib.util
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from priorrec.data.log import Log, require_log
from priorrec.evaluation.evaluator import Exam
from priorrec.evaluation.protocol import Protocol
from priorrec.evaluation.report import HEADLINE
from priorrec.models.registry import make_model

# Gets the step, and a folder with the checkpoint as of that step. What it returns joins the curve.
Callback = Callable[[int, Path], Mapping[str, float] | None]
WATCHED = f"{HEADLINE} on "
WATCHED_USERS = 2000


class Watch:
    """A callback that scores the network on a log's validation events. The test events are never read.

    `settings` are the model's. The Evidence PFN is asked zero-shot unless they say otherwise.
    """

    def __init__(self, log: Log, **settings: Any) -> None:
        require_log(log, "Watch")
        exam = Exam.prepare(log, Protocol(events="valid"))
        self._exam = replace(exam, split=replace(exam.split, test=exam.split.test.sample(WATCHED_USERS)))
        self._name, self._settings = WATCHED + log.name, settings

    def __call__(self, step: int, checkpoint: Path) -> dict[str, float]:
        model = make_model(checkpoint)
        zero_shot = {"calibration": "none"} if hasattr(model.config, "calibration") else {}
        fitted = self._exam.fit(make_model(model, **(zero_shot | self._settings)))
        return {self._name: float(self._exam.rank(fitted).metric(HEADLINE).mean())}


@contextlib.contextmanager
def tensorboard(folder: Path, step: int) -> Iterator[Callable[[Mapping[str, float]], None]]:
    """A function that sends a row of the curve to TensorBoard, if that is installed. Rows after `step` are dropped."""
    if importlib.util.find_spec("tensorboard") is None:
        yield lambda row: None
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(folder / "tensorboard"), purge_step=step + 1, flush_secs=10) as writer:

        def send(row: Mapping[str, float]) -> None:
            for name in row.keys() - {"step"}:
                writer.add_scalar(name, row[name], row["step"])

        yield send
