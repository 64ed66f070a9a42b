"""Launch a pretraining run, or find one, and watch it."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

import pandas as pd
import torch

from priorrec.config import parse_settings, setting_texts
from priorrec.errors import InputError
from priorrec.models.checkpoint import SHIPPED
from priorrec.registry import resolve
from priorrec.storage import read_json
from priorrec.training.record import Run
from priorrec.training.registry import TASKS
from priorrec_workbench import blocks, runs
from priorrec_workbench import prior_settings as priors
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Button, Choice, Control, Settings, Text
from priorrec_workbench.figures.training import loss_curve
from priorrec_workbench.jobs import Job, pretrain_arguments
from priorrec_workbench.panel import Panel
from priorrec_workbench.workspace import unused_path, work_folder

NEW = ""
MODEL_TITLES = {"mpt": "MPT", "evidence": "Evidence PFN", "srpfn": "SR-PFN"}


class PretrainPanel(Panel):
    title = "Pretraining runs"
    about = "A run has a process of its own. Close this page if you like: it goes on, and is here when you come back."

    def controls(self, settings: Settings) -> Iterator[Control]:
        folders = runs.run_folders()
        running = next((folder.name for folder in folders if runs.status_of(folder) in runs.ACTIVE), NEW)
        yield Choice("run", "Run", {"A new run": NEW} | {each.name: each.name for each in folders}, default=running)
        if settings["run"] == NEW:
            yield from _recipe_controls(settings)
            return
        job = _job(settings)
        status = runs.status_of(job.folder)
        yield Button("stop", "Stop", enabled=job.running and status != "stopping", action=lambda _: job.stop())
        yield Button("resume", "Resume", primary=True, enabled=status in runs.RESUMABLE, action=_resume)

    def is_live(self, settings: Settings) -> bool:
        return settings["run"] != NEW and runs.status_of(_job(settings).folder) in runs.ACTIVE

    def draw(self, settings: Settings) -> Iterator[Block]:
        if settings["run"] != NEW:
            yield from runs.run_view(_job(settings).folder)
            return
        model, preset, changes = settings["model"], settings["preset"], _changes(settings)
        recipe = _task(model).presets[preset].replace(**changes)
        device = torch.cuda.get_device_name() if torch.cuda.is_available() and recipe.train.device != "cpu" else "CPU"
        yield blocks.tiles(
            {
                "Steps": f"{recipe.train.steps:,}",
                "Learning rate": f"{recipe.train.learning_rate:g}",
                "Runs on": device,
                "Folder": f"runs/{unused_path(work_folder() / 'runs', model).name}",
            }
        )
        yield from _shipped_curve(model)
        yield blocks.folded("The whole recipe", blocks.listing(json.dumps(recipe.to_dict(), indent=2)))
        command = shlex.join(["priorrec", *pretrain_arguments(model, preset, changes), "--out", f"runs/{model}"])
        yield blocks.folded("This run from a terminal", blocks.listing(command))


def _task(model: str) -> Any:
    return resolve(TASKS, model, "model to pretrain")


def _job(settings: Settings) -> Job:
    return Job(work_folder() / "runs" / settings["run"])


def _recipe_controls(settings: Settings) -> Iterator[Control]:
    titles = {MODEL_TITLES.get(name, name): name for name in dict.fromkeys([*MODEL_TITLES, *TASKS])}
    yield Choice("model", "Model", titles)
    hint = "smoke takes seconds and only shows that it works. paper needs a GPU."
    yield Choice("preset", "Preset", list(_task(settings["model"]).presets), default="smoke", hint=hint)
    saved = {"Saved on the Prior page": "saved"} if _saved_prior_changes(settings["model"]) else {}
    yield Choice("prior", "Prior", {"The preset's": "preset"} | saved)
    yield Text("steps", "Steps", "The preset's")
    yield Text("changes", "Other settings", "train.seed=1 train.device=cpu")
    yield Button("start", "Start pretraining", primary=True, action=_start)


def _saved_prior_changes(model: str) -> dict[str, Any]:
    """The saved prior in the terms of a model's recipe; empty if the model cannot learn from that prior."""
    name, prior = priors.saved_prior() or ("", None)
    if prior is None:
        return {}
    if model == "evidence":
        return {"prior": name, "prior_settings": json.dumps(prior.to_dict())}
    if (model, name) == ("srpfn", "hdcsbm"):
        return {"prior": prior.to_dict()}
    if (model, name) == ("mpt", "markov"):
        return {"prior": {"alpha": prior.to_dict()["alpha"]}}
    return {}


def _changes(settings: Settings) -> dict[str, Any]:
    try:
        typed = shlex.split(settings["changes"])
    except ValueError as error:
        raise InputError(
            f"The other settings cannot be read ({error}). Write NAME=VALUE, with spaces between."
        ) from error
    steps = [f"train.steps={settings['steps'].replace(',', '')}"] if settings["steps"].strip() else []
    saved = _saved_prior_changes(settings["model"]) if settings["prior"] == "saved" else {}
    return parse_settings([*setting_texts(saved), *steps, *typed])


def _start(settings: Settings) -> dict[str, Any]:
    model, preset, changes = settings["model"], settings["preset"], _changes(settings)
    _task(model).presets[preset].replace(**changes)  # A bad setting is refused before it costs a folder.
    return {"run": Job.pretrain(model, unused_path(work_folder() / "runs", model), preset, **changes).folder.name}


def _resume(settings: Settings) -> None:
    job, run = _job(settings), Run.at(_job(settings).folder)
    job.resume(["pretrain", run.info["model"]] if run.exists else None)  # A run from a terminal has no job record.


def _shipped_curve(model: str) -> Iterator[Block]:
    if not (curve := Run.at(SHIPPED / model).curve):
        yield blocks.note("Press Start pretraining, and the loss is drawn here as it falls.", "prompt")
        return
    shipped = read_json(SHIPPED / model / "checkpoint.json", "checkpoint")
    yield loss_curve(
        pd.DataFrame(curve), model, shipped["step"], "What to expect: the run behind the shipped checkpoint"
    )
    hardware = shipped["hardware"]["gpu"] or "a CPU"
    yield blocks.note(f"Preset {shipped['preset']}, {shipped['seen']:,} {shipped['unit']}, on {hardware}.")
