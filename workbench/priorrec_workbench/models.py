"""Choosing and fitting models. The checkpoints of the user's own runs are offered beside the shipped ones."""

from pathlib import Path
from typing import Any

from priorrec.data.log import Log
from priorrec.errors import InputError
from priorrec.models.base import Recommender
from priorrec.models.registry import make_model, model_names
from priorrec.storage import read_json
from priorrec_workbench.work import Cached, announce
from priorrec_workbench.workspace import work_folder

# These fit a small log in about a second, so they need no button.
QUICK = ("evidence", "evidence-zero", "evidence-linear", "pop", "markov", "counts", "ease", "svd", "srpfn")
SMALL_LOG = 60_000  # Events.


def checkpoints(family: str | None = None) -> dict[str, str]:
    """The folder of each run that has saved, by a label such as `mpt (mpt-1)`."""
    found = {}
    for path in sorted(work_folder().glob("runs/*/checkpoint.json")):
        try:
            model = read_json(path, "checkpoint").get("model")
        except InputError:
            continue  # The Pretrain page shows what is wrong with it.
        if family in (None, model):
            found[f"{model} ({path.parent.name})"] = str(path.parent)
    return found


def model_labels() -> list[str]:
    return [*sorted(model_names(), key=lambda name: name != "evidence"), *checkpoints()]


def spec_of(label: str) -> str:
    """What `make_model` takes: a name or a folder."""
    return label if label in model_names() else checkpoints().get(label, label)


def stamp_of(label: str) -> int:
    """Changes when a run saves again."""
    return 0 if label in model_names() else (Path(spec_of(label)) / "checkpoint.json").stat().st_mtime_ns


def new_model(label: str, **settings: Any) -> Recommender:
    model = make_model(spec_of(label), **settings)
    model.name = label
    return model


def is_ready(log: Log, label: str, **settings: Any) -> bool:
    """Whether `fitted` would answer without a wait."""
    embeds = log.catalog.texts is not None and log.catalog.vectors is None
    quick = label.partition(" ")[0] in QUICK and log.n_events <= SMALL_LOG and not embeds
    return quick or _fit.holds(log, label, stamp_of(label), *settings.items())


def fitted(log: Log, label: str, **settings: Any) -> Recommender:
    return _fit(log, label, stamp_of(label), *settings.items())


def _fit_afresh(log: Log, label: str, stamp: int, *settings: tuple[str, Any]) -> Recommender:
    announce(f"Fitting {label}")
    return new_model(label, **dict(settings)).fit(log)


_fit = Cached(_fit_afresh, size=6)
