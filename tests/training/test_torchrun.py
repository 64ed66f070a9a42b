import subprocess
import sys

import numpy as np
import pytest
import torch

import toy_task
from priorrec import pretrain
from priorrec.models.checkpoint import load_checkpoint
from priorrec.training.record import Run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    launch = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, toy_task.__file__, "share_runs", folder]
    subprocess.run(command, check=True, timeout=300)
    return folder


def test_two_ranks_equal_one_process_given_both_their_batches(folder, tmp_path, monkeypatch):
    own_batch = toy_task.ToyTask.batch

    def both(task, index):
        first, second = (own_batch(toy_task.ToyTask(task.recipe, task.device, rank), index) for rank in (0, 1))
        assert not torch.equal(first, second)
        return torch.cat([first, second])

    monkeypatch.setattr(toy_task.ToyTask, "batch", both)
    monkeypatch.setattr(toy_task.ToyTask, "dropout", 0.0)
    alone, shared = pretrain("toy", tmp_path), Run.at(folder / "rank0" / "whole")
    for name in ("loss", "seen"):
        np.testing.assert_allclose([row[name] for row in shared.curve], [row[name] for row in alone.curve], rtol=2e-3)


def test_only_the_first_rank_writes(folder):
    assert [path.name for path in folder.iterdir()] == ["rank0"]


def test_a_signal_to_one_rank_stops_all_and_they_resume_exactly(folder):
    assert (folder / "rank0" / "first-status").read_text() == "stopped"
    whole, resumed = (load_checkpoint("toy", folder / "rank0" / name)[1] for name in ("whole", "interrupted"))
    np.testing.assert_equal(resumed, whole)


@pytest.mark.parametrize("model", ["evidence", "srpfn", "mpt"])
def test_every_model_pretrains_on_two_ranks(folder, model):
    meta, _ = load_checkpoint(model, folder / "rank0" / model)
    assert (meta["ranks"], meta["step"]) == (2, 2)
