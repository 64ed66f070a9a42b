"""Start or resume a pretraining run."""

import contextlib
from typing import Any

from priorrec.devices import pick_device, seeded
from priorrec.errors import InputError
from priorrec.provenance import provenance
from priorrec.registry import choose, resolve
from priorrec.storage import PathLike
from priorrec.training.loop import train_until_done
from priorrec.training.record import Run
from priorrec.training.registry import TASKS
from priorrec.training.state import TrainState
from priorrec.training.task import Recipe, Task


def pretrain(model: str, out: PathLike, preset: str | None = None, *, resume: bool = False, **settings: Any) -> Run:
    """Pretrain into the folder `out`, which then serves as a model name.

    Settings change the preset's recipe: `pretrain("evidence", "runs/a", "smoke", train={"steps": 50})`.
    """
    task_class: type[Task] = resolve(TASKS, model, "model to pretrain")
    run = Run.at(out)
    preset, recipe = _settle_recipe(task_class, model, run, preset, resume, settings)
    task = task_class(recipe, pick_device(recipe.train.device))
    with seeded(recipe.train.seed):
        network = task.build_network().to(task.device)
        state = TrainState(network, task.build_optimizers(network))
        if (run.folder / "resume.json").exists():
            state.restore(run.folder)
        description = {"model": model, "preset": preset, "recipe": recipe.to_dict(), "unit": task.unit}
        description |= {"parameters": sum(weight.numel() for weight in network.parameters()), **provenance()}
        run.folder.mkdir(parents=True, exist_ok=True)
        run.update(**description, status="running", error=None)
        run.rewind(state.position.step)
        try:
            finished = train_until_done(task, state, run, description)
        except Exception as error:
            with contextlib.suppress(InputError):  # The disk may be what failed.
                run.update(status="failed", error=str(error))
            raise
    run.update(status="finished" if finished else "stopped")
    return run


def _settle_recipe(
    task_class: type[Task], model: str, run: Run, preset: str | None, resume: bool, settings: dict[str, Any]
) -> tuple[str, Recipe]:
    """A new run takes a preset; a resumed one keeps the recipe that it started with."""
    if not run.exists:
        if (run.folder / "checkpoint.json").exists():
            raise InputError(f"{run.folder} already holds a checkpoint. Choose another folder.")
        preset = preset or task_class.default_preset
        return preset, choose(task_class.presets, preset, "preset").replace(**settings)
    if not resume:
        raise InputError(f"{run.folder} already holds a run. Resume it with --resume, or choose another folder.")
    stored = run.info
    if stored["model"] == model and preset in (None, stored["preset"]):
        recipe = task_class.presets[task_class.default_preset].replace(**stored["recipe"])
        if recipe.replace(**settings) == recipe:
            return stored["preset"], recipe
    raise InputError(
        f"{run.folder} holds a run of {stored['model']} (preset {stored['preset']}) with other settings. "
        "Resume it as it was started, or choose another folder."
    )
