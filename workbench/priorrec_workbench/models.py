"""Choosing and fitting models: the shipped ones, the checkpoints of the user's runs, and fitted models.

A choice is a label, or else a model or a folder that the notebook gave.
"""

import contextlib
import shutil
from pathlib import Path
from typing import Any

from priorrec.data.log import Log
from priorrec.errors import InputError
from priorrec.models.base import Recommender
from priorrec.models.registry import load, make_model, model_names
from priorrec.storage import read_json
from priorrec.training.record import Run
from priorrec_workbench.controls import Settings
from priorrec_workbench.own import own_options
from priorrec_workbench.work import Cached, announce
from priorrec_workbench.workspace import checked_name, work_folder

ModelChoice = str | Path | Recommender
# These fit a small log in about a second, so they need no button.
QUICK = {"evidence", "evidence-zero", "evidence-linear", "srpfn"}
QUICK |= {"pop", "markov", "counts", "ease", "svd", "trending", "personal"}
SMALL_LOG = 60_000  # Events.
SAVED = " (saved)"


def checkpoints(family: str | None = None) -> dict[str, Path]:
    """The folder of each run that has saved and has not diverged, by a label such as `mpt (mpt-1)`."""
    found = {}
    for path in sorted(work_folder().glob("runs/*/checkpoint.json")):
        with contextlib.suppress(InputError):  # The Pretrain page shows what is wrong with it.
            model = read_json(path, "checkpoint").get("model")
            if family in (None, model) and not has_diverged(path.parent):
                found[f"{model} ({path.parent.name})"] = path.parent
    return found


def has_diverged(folder: Path) -> bool:
    """A run's curve is read again only when it has changed."""
    return _diverged(folder, *(path.stat().st_mtime_ns for path in sorted(folder.glob("*.json*"))))


def saved_models(family: str | None = None) -> dict[str, Path]:
    """The folder of each fitted model that the user has named."""
    found = {}
    for path in sorted(work_folder().glob("models/*/model.json")):
        with contextlib.suppress(InputError):
            if family in (None, read_json(path, "model").get("family")):
                found[path.parent.name + SAVED] = path.parent
    return found


def model_options(settings: Settings, key: str) -> dict[str, ModelChoice]:
    labels = [*sorted(model_names(), key=lambda name: name != "evidence"), *checkpoints(), *saved_models()]
    return {label: label for label in labels} | own_options(settings, Recommender, key)


def save(model: Recommender, name: str) -> str:
    """Returns its label. A name that is taken is refused."""
    folder = work_folder() / "models" / checked_name(name)
    if (folder / "model.json").exists():
        raise InputError(f"A model is already saved as “{folder.name}”. Give this one another name.")
    model.save(folder)
    return folder.name + SAVED


def remove(label: str) -> None:
    shutil.rmtree(saved_models()[label])


def name_of(choice: ModelChoice) -> str:
    return choice if isinstance(choice, str) else choice.name


def spec_of(choice: ModelChoice) -> ModelChoice:
    """What `make_model` takes: a name, a folder or a model."""
    if isinstance(choice, Recommender) or choice in model_names():
        return choice
    return str((checkpoints() | saved_models()).get(str(choice), choice))


def stamp_of(choice: ModelChoice) -> int:
    """Changes when a run or a model is saved again."""
    if isinstance(choice, Recommender) or choice in model_names():
        return 0
    return max((path.stat().st_mtime_ns for path in Path(str(spec_of(choice))).glob("*.safetensors")), default=0)


def new_model(choice: ModelChoice, **settings: Any) -> Recommender:
    return make_model(spec_of(choice), label=name_of(choice), **settings)


def already_fitted(choice: ModelChoice) -> Recommender | None:
    """A saved model, or a fitted one from the notebook. It answers about its own log, whichever is chosen."""
    if isinstance(choice, Recommender):
        with contextlib.suppress(InputError):
            return choice if choice.log else None
    elif choice in saved_models():
        return _load(spec_of(choice), stamp_of(choice))
    return None


def is_ready(log: Log, choice: ModelChoice, **settings: Any) -> bool:
    """Whether `fitted` would answer without a wait."""
    embeds = log.catalog.texts is not None and log.catalog.vectors is None
    quick = name_of(choice).partition(" ")[0] in QUICK and log.n_events <= SMALL_LOG and not embeds
    return quick or bool(already_fitted(choice)) or _fit.holds(log, choice, stamp_of(choice), *settings.items())


def fitted(log: Log, choice: ModelChoice, **settings: Any) -> Recommender:
    return already_fitted(choice) or _fit(log, choice, stamp_of(choice), *settings.items())


def fitting_code(choice: ModelChoice, **settings: Any) -> str:
    if isinstance(choice, Recommender):
        return "model = view.model"
    if choice in saved_models():
        return f"model = pr.load({spec_of(choice)!r})"
    options = "".join(f", {name}={value!r}" for name, value in settings.items())
    return f"model = pr.make_model({spec_of(choice)!r}{options}).fit(log)"


def _fit_afresh(log: Log, choice: ModelChoice, stamp: int, *settings: tuple[str, Any]) -> Recommender:
    announce(f"Fitting {name_of(choice)}")
    return new_model(choice, **dict(settings)).fit(log)


_fit = Cached(_fit_afresh, size=6)
_diverged = Cached(lambda folder, *stamps: Run.at(folder).exists and Run.at(folder).diverged, size=256)
_load = Cached(lambda folder, stamp: load(folder))
