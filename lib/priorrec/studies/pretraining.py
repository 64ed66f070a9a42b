"""The pretraining runs that a study's arms ask for. Arms and studies with one recipe share one run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from priorrec.fingerprint import fingerprint
from priorrec.priors.registry import PRIORS, prior_class
from priorrec.registry import resolve
from priorrec.storage import read_json
from priorrec.studies.design import Arm, Size
from priorrec.studies.identity import digest
from priorrec.training.pretrain import pretrain
from priorrec.training.registry import TASKS
from priorrec.training.task import Recipe

DESCRIBED_BY = ("recipe", "parameters", "seen", "unit", "seconds", "metrics", "hardware")


@dataclass(frozen=True)
class Pretraining:
    model: str
    preset: str
    recipe: Recipe
    code: str  # Its fingerprint when the run was planned, which a worker need not work out again.
    out: Path

    @classmethod
    def plan(cls, model: str, arm: Arm, size: Size, out: Path) -> Self:
        preset, changes = size.recipes[model]
        task = resolve(TASKS, model, "model to pretrain")
        recipe = task.presets[preset].replace(**changes).replace(**arm.recipe or {})
        steps, warmup = max(1, round(recipe.train.steps * arm.budget)), round(recipe.train.warmup * min(arm.budget, 1))
        code = fingerprint(pretrain, task, *map(prior_class, PRIORS))
        return cls(model, preset, recipe.replace(train={"steps": steps, "warmup": warmup}), code, out)

    @property
    def folder(self) -> Path:
        name = f"{self.model}-{digest(self.preset, self.recipe.to_dict(), self.code)}"
        return self.out / "cache" / "pretraining" / name

    def run(self) -> None:
        """Start the run, continue it, or find it finished."""
        run = pretrain(self.model, self.folder, self.preset, resume=True, **self.recipe.to_dict())
        if run.info["status"] != "finished":
            raise KeyboardInterrupt  # The training loop caught it, in order to save first.

    def describe(self) -> dict[str, Any]:
        checkpoint = read_json(self.folder / "checkpoint.json", "checkpoint")
        return {name: checkpoint[name] for name in DESCRIBED_BY}

    def __str__(self) -> str:
        return f"pretraining {self.folder.name}"
