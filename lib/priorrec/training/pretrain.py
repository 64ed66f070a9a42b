"""Start or resume a pretraining run."""

import contextlib
from typing import Any

import torch

from priorrec.devices import seeded
from priorrec.errors import InputError
from priorrec.provenance import provenance
from priorrec.registry import choose, resolve
from priorrec.storage import PathLike
from priorrec.training.loop import Loop
from priorrec.training.ranks import Ranks
from priorrec.training.record import Run
from priorrec.training.registry import TASKS
from priorrec.training.state import TrainState, can_resume, drop_resume_state
from priorrec.training.task import Recipe, Task

# These say how a run is carried out, not what it learns, so a resumed run may change them.
MACHINE_SETTINGS = ("device", "precision", "compile", "save_seconds")


def pretrain(model: str, out: PathLike, preset: str | None = None, *, resume: bool = False, **settings: Any) -> Run:
    """Pretrain into the folder `out`, which then serves as a model name. Under `torchrun`, call it on every rank.

    Settings change the preset's recipe: `pretrain("evidence", "runs/a", "smoke", train={"steps": 50})`.
    """
    task_class: type[Task] = resolve(TASKS, model, "model to pretrain")
    run, ranks = Run.at(out), Ranks.join()
    with contextlib.ExitStack() as held:
        plan = None
        if ranks.writes:
            _plan(task_class, model, run, preset, resume, settings)  # A refusal here leaves no folder behind.
            held.enter_context(run.claimed())
            plan = _plan(task_class, model, run, preset, resume, settings)
        plan = ranks.share_record(plan)
        if plan is not None:
            recipe = _recipe_of(task_class, plan)
            _train(task_class(recipe, ranks.claim_device(recipe.train.device), ranks.rank), run, ranks, plan)
    return run


def _train(task: Task, run: Run, ranks: Ranks, plan: dict[str, Any]) -> None:
    with seeded(task.recipe.train.seed):
        network = task.build_network().to(task.device).train()
        state = TrainState(network, task.build_optimizers(network))
        if ranks.writes and can_resume(run.folder):
            state.restore(run.folder)
        state.follow_first_rank(ranks)
        parameters = sum(weight.numel() for weight in network.parameters())
        description = plan | {"unit": task.unit, "parameters": parameters, "ranks": ranks.count, **provenance()}
        loop = Loop(task, state, run, ranks, description)
        if not ranks.writes:
            loop.train_until_done()
            return
        run.update(**description, status="running", error=None)
        try:
            run.rewind(state.position.step)
            finished = loop.train_until_done()
        except Exception as error:
            with contextlib.suppress(InputError):  # The disk may be what failed.
                run.update(status="failed", error=str(error))
            if isinstance(error, torch.OutOfMemoryError):
                raise InputError(
                    "The GPU ran out of memory. Free it and resume, or start again with a smaller batch and a larger "
                    "train.accumulate."
                ) from error
            raise
    run.update(status="finished" if finished else "stopped")
    if finished:
        drop_resume_state(run.folder)


def _plan(
    task_class: type[Task], model: str, run: Run, preset: str | None, resume: bool, settings: dict[str, Any]
) -> dict[str, Any] | None:
    """A new run takes a preset; a resumed one keeps the recipe that it started with. None if it has finished."""
    has_checkpoint = (run.folder / "checkpoint.json").exists()
    if not run.exists:
        if has_checkpoint:
            raise InputError(f"{run.folder} already holds a checkpoint. Choose another folder.")
        preset = preset or task_class.default_preset
        recipe = choose(task_class.presets, preset, "preset").replace(**settings)
        return {"model": model, "preset": preset, "recipe": recipe.to_dict()}
    if not resume:
        raise InputError(f"{run.folder} already holds a run. Resume it with --resume, or choose another folder.")
    stored = run.info
    conflict = InputError(
        f"{run.folder} holds a run of {stored['model']} (preset {stored['preset']}) with other settings. "
        "Resume it as it was started, or choose another folder."
    )
    if stored["model"] != model or preset not in (None, stored["preset"]):
        raise conflict
    started = _recipe_of(task_class, stored)
    recipe = started.replace(**settings)
    if recipe.replace(train={name: getattr(started.train, name) for name in MACHINE_SETTINGS}) != started:
        raise conflict
    if stored["status"] == "finished":
        return None
    if has_checkpoint and not can_resume(run.folder):
        raise InputError(f"{run.folder} has lost its resume.json. Restore that file, or start in another folder.")
    return {"model": model, "preset": stored["preset"], "recipe": recipe.to_dict()}


def _recipe_of(task_class: type[Task], record: dict[str, Any]) -> Recipe:
    return task_class.presets[task_class.default_preset].replace(**record["recipe"])
