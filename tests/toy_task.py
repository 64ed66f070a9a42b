"""A pretraining task small enough to test the loop with. As a script, it runs one scenario in a process of its own."""

import itertools
import os
import signal
import sys
from pathlib import Path
from typing import ClassVar

import torch
from torch import nn

from priorrec.training.muon import Muon
from priorrec.training.pretrain import pretrain
from priorrec.training.registry import TASKS
from priorrec.training.task import Recipe, Task, TrainConfig

TRAIN = TrainConfig(
    steps=12, learning_rate=0.02, warmup=2, log_every=3, measure_every=6, save_seconds=0, device="cpu", precision="fp32"
)


class ToyTask(Task):
    presets: ClassVar = {"toy": Recipe(train=TRAIN), "other": Recipe()}
    default_preset = "toy"
    unit = "rows"
    dropout = 0.2
    before_batch: ClassVar[dict] = {}  # Batch number -> something to do, which may return a batch to use instead.

    def build_network(self):
        return nn.Sequential(nn.Linear(4, 256), nn.Dropout(self.dropout), nn.Tanh(), nn.Linear(256, 1))

    def build_optimizers(self, network):
        rest = [weight for weight in network.parameters() if weight is not network[0].weight]
        return [Muon([network[0].weight], 0.01, 0.1), torch.optim.AdamW(rest, self.recipe.train.learning_rate)]

    def batches(self, start):
        for index in itertools.count(start):
            instead = self.before_batch.get(index, lambda: None)()
            yield instead if torch.is_tensor(instead) else self.batch(index)

    def batch(self, index):
        return torch.randn(8, 4, generator=torch.Generator().manual_seed(self.seed_for(index)))

    def loss(self, network, batch):
        return (network(batch)[:, 0] - batch.sum(1)).square().mean()

    def size(self, batch):
        return len(batch)

    def measure(self, network):
        return {"error": self.loss(network, torch.eye(4))}


def send(number):
    return lambda: os.kill(os.getpid(), number)


def be_killed(folder):
    """Dies between the two bundles of a save, with a log row and a temporary file to clean up."""
    replace = Path.replace

    def replace_or_die(temporary, target):
        if target.name == "checkpoint.json" and '"step": 7' in temporary.read_text():
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(temporary, target)

    Path.replace = replace_or_die
    pretrain("toy", folder)


def share_runs(folder):
    """Under torchrun. Each rank names its own folder, as if it were on a machine with its own disk."""
    rank = os.environ["RANK"]
    folder = folder / f"rank{rank}"
    ToyTask.dropout = 0.0
    pretrain("toy", folder / "whole")
    ToyTask.before_batch = {4: send(signal.SIGTERM)} if rank == "1" else {}
    stopped = pretrain("toy", folder / "interrupted")
    if rank == "0":
        (folder / "first-status").write_text(stopped.status)
    pretrain("toy", folder / "interrupted", resume=True)
    for model in sorted(TASKS.keys() - {"toy"}):
        pretrain(model, folder / model, "smoke", train={"steps": 2, "device": "cpu"})


if __name__ == "__main__":
    TASKS["toy"] = "__main__:ToyTask"
    {"be_killed": be_killed, "share_runs": share_runs}[sys.argv[1]](Path(sys.argv[2]))
