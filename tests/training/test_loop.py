import contextlib
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import toy_task
from priorrec import InputError, pretrain
from priorrec.cli import app
from priorrec.config import parse_settings
from priorrec.models.checkpoint import load_checkpoint
from priorrec.training.loop import learning_rate_factor
from priorrec.training.record import Run
from priorrec.training.task import TrainConfig


def outcome(run):
    """The curve without its clock, and the name of the weights' file, which is their hash."""
    rows = [{name: value for name, value in row.items() if name != "seconds"} for row in run.curve]
    return rows, [path.name for path in run.folder.glob("checkpoint-*")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture
def undisturbed(tmp_path):
    return outcome(pretrain("toy", tmp_path / "undisturbed"))


def test_a_run_learns_and_keeps_a_record(tmp_path):
    before = torch.get_rng_state()
    run = pretrain("toy", tmp_path, train={"steps": 40, "accumulate": 2})
    assert torch.equal(before, torch.get_rng_state())
    assert run.status == "finished"
    assert [row["step"] for row in run.curve] == [*range(3, 40, 3), 40]
    assert [row["step"] for row in run.curve if "error" in row] == [*range(6, 40, 6), 40]
    assert run.curve[-1]["seen"] == 40 * 2 * 8
    assert run.curve[-1]["loss"] < run.curve[0]["loss"] / 3
    assert load_checkpoint("toy", tmp_path)[0]["metrics"] == {"error": run.curve[-1]["error"]}
    assert not list(tmp_path.glob("resume*"))


def test_the_schedule_warms_up_holds_and_decays():
    train = TrainConfig(steps=10, warmup=2, decay="linear", decay_share=0.5)
    assert [learning_rate_factor(step, train) for step in range(10)] == [0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_exactly(tmp_path, undisturbed, before_batch, number):
    handler = signal.getsignal(number)
    before_batch[4] = toy_task.send(number)
    run = pretrain("toy", tmp_path / "run")
    assert (run.status, load_checkpoint("toy", run.folder)[0]["step"]) == ("stopped", 5)
    assert signal.getsignal(number) is handler
    assert outcome(pretrain("toy", run.folder, resume=True)) == undisturbed


def test_a_run_killed_while_saving_resumes_exactly(tmp_path, undisturbed):
    run = Run.at(tmp_path / "run")
    assert subprocess.run([sys.executable, toy_task.__file__, "be_killed", run.folder]).returncode == -signal.SIGKILL
    assert (run.status, load_checkpoint("toy", run.folder)[0]["step"]) == ("killed", 6)
    with (run.folder / "metrics.jsonl").open("a") as curve:
        curve.write('{"step": 9, "loss": 1}\n{"step": 12, "lo')
    assert outcome(pretrain("toy", run.folder, resume=True)) == undisturbed
    assert not list(run.folder.glob(".partial*"))


def test_a_run_that_died_before_any_save_starts_over(tmp_path, undisturbed, before_batch):
    before_batch[7] = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        pretrain("toy", tmp_path / "run", train={"save_seconds": 1000})
    before_batch.clear()
    assert outcome(pretrain("toy", tmp_path / "run", resume=True)) == undisturbed


@contextlib.contextmanager
def file_size_limit():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("batch", "room", "file"), [(4, 4000, "resume"), (5, 130, "metrics.jsonl")])
def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, undisturbed, before_batch, batch, room, file):
    with pytest.raises(InputError, match=f"Cannot write .*{file}.*space"), file_size_limit() as limit:
        before_batch[batch] = lambda: limit(room)
        pretrain("toy", tmp_path / "run")
    assert load_checkpoint("toy", tmp_path / "run")[0]["step"] == batch
    before_batch.clear()
    assert outcome(pretrain("toy", tmp_path / "run", resume=True)) == undisturbed


def test_a_nan_loss_leaves_the_last_good_checkpoint(tmp_path, before_batch):
    before_batch[6] = lambda: torch.full((8, 4), torch.nan)
    with pytest.raises(InputError, match="NaN or infinite at step 7"):
        pretrain("toy", tmp_path)
    meta, weights = load_checkpoint("toy", tmp_path)
    assert meta["step"] == 6
    assert all(np.isfinite(weight).all() for weight in weights.values())
    assert Run.at(tmp_path).status == "failed" and Run.at(tmp_path).diverged


def test_a_loss_that_runs_away_counts_as_diverged(tmp_path):
    assert not pretrain("toy", tmp_path / "calm").diverged
    assert pretrain("toy", tmp_path / "wild", train={"learning_rate": 30.0}).diverged


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_refused_before_the_folder_is_made(tmp_path):
    with pytest.raises(InputError, match="No CUDA device"):
        pretrain("toy", tmp_path / "run", train={"device": "cuda"})
    assert not (tmp_path / "run").exists()


def test_a_nan_between_reads_is_named_at_its_own_step(tmp_path, before_batch):
    before_batch[3] = lambda: torch.full((8, 4), torch.nan)
    with pytest.raises(InputError, match="at step 4;"):
        pretrain("toy", tmp_path, train={"save_seconds": 1000})
    assert [row["step"] for row in Run.at(tmp_path).curve] == [3]


def test_a_folder_has_one_writer(tmp_path, undisturbed, before_batch):
    def intrude():
        assert Run.at(tmp_path / "run").status == "running"
        with pytest.raises(InputError, match="Another run is writing"):
            pretrain("toy", tmp_path / "run", resume=True)
        before_batch.clear()

    before_batch[4] = intrude
    assert outcome(pretrain("toy", tmp_path / "run")) == undisturbed
    assert not before_batch


def test_a_finished_run_is_left_as_it_is(tmp_path):
    pretrain("toy", tmp_path)
    before = contents(tmp_path)
    assert pretrain("toy", tmp_path, resume=True).status == "finished"
    with pytest.raises(InputError, match="already holds a run"):
        pretrain("toy", tmp_path)
    assert contents(tmp_path) == before


def test_resuming_may_change_the_machine_but_not_the_recipe(tmp_path, undisturbed, before_batch, monkeypatch):
    before_batch[4] = toy_task.send(signal.SIGTERM)
    run = pretrain("toy", tmp_path / "run")
    recipe = run.info["recipe"]
    run.update(recipe=recipe | {"train": recipe["train"] | {"device": "cuda"}})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    before = contents(run.folder)
    for model, change, message in [
        ("toy", {}, "No CUDA device"),
        ("toy", {"train": {"steps": 20}}, "other settings"),
        ("toy", {"preset": "other"}, "other settings"),
        ("mpt", {}, "holds a run of toy"),
    ]:
        with pytest.raises(InputError, match=message):
            pretrain(model, run.folder, resume=True, **change)
    assert contents(run.folder) == before
    assert outcome(pretrain("toy", run.folder, resume=True, train={"device": "cpu"})) == undisturbed


def test_a_checkpoint_is_never_trained_over_from_the_start(tmp_path, before_batch):
    before_batch[4] = toy_task.send(signal.SIGTERM)
    pretrain("toy", tmp_path)
    for lost, message in [("resume.json", "lost its resume"), ("run.json", "already holds a checkpoint")]:
        (tmp_path / lost).unlink()
        with pytest.raises(InputError, match=message):
            pretrain("toy", tmp_path, resume=True)
    assert load_checkpoint("toy", tmp_path)[0]["step"] == 5


def test_bad_input_leaves_no_folder(tmp_path):
    for settings in ({"preset": "huge"}, {"train": {"steps": 0}}, {"stpes": 3}):
        with pytest.raises(InputError):
            pretrain("toy", tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        pretrain("toy", tmp_path / "file")


def test_the_command_says_how_to_go_on(tmp_path, before_batch):
    before_batch[4] = toy_task.send(signal.SIGINT)
    command = ["pretrain", "toy", "--out", str(tmp_path)]
    stopped = CliRunner().invoke(app, [*command, "--set", "train.steps=9"])
    assert stopped.exit_code == 130
    assert f"--out {tmp_path} --resume" in stopped.stderr
    assert "step 9" in CliRunner().invoke(app, [*command, "--resume"]).stderr


def test_settings_are_read_as_json_or_text():
    assert parse_settings(["a.b=1e-3", "a.c=cpu", "d=null"]) == {"a": {"b": 0.001, "c": "cpu"}, "d": None}
    for changes in (["steps"], ["a=1", "a.b=2"]):
        with pytest.raises(InputError):
            parse_settings(changes)
