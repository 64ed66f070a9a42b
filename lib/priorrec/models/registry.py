"""Every model by name, and models from folders."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from priorrec.config import setting_texts
from priorrec.errors import InputError, checked_label
from priorrec.files import PathLike, user_path
from priorrec.lookup import CLASS_PATH, find_class, import_named, resolve
from priorrec.models.base import Recommender
from priorrec.models.families import MODELS
from priorrec.storage import is_record, read_json

# A variant is a model with some settings changed.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "evidence-zero": ("evidence", {"calibration": "none"}),
    "evidence-linear": ("evidence", {"calibration": "linear"}),
    "evidence-scratch": ("evidence", {"calibration": "scratch"}),
    "mpt-lora": ("mpt", {"lora": True}),
    "mpt-random": ("mpt", {"pretrained": False}),
    "sasrec-bce": ("sasrec", {"loss": "bce", "dropout": 0.3}),
}

SHOWN_ELSEWHERE = ("checkpoint", "backbone", "device")  # In a result's label, or as its hardware.

NEW = "new:"  # Before a model's name, where a folder has the same name.
ModelSpec = str | os.PathLike[str] | Recommender | type[Recommender]
Models = ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec]  # The keys of a mapping are labels.


def model_names() -> list[str]:
    return [*MODELS, *VARIANTS]


def make_model(spec: ModelSpec, *, label: str | None = None, **settings: Any) -> Recommender:
    """A new, unfitted model, which tables and figures call `label`.

    From a name, a `pretrain` folder, a saved model's folder, a class, `module:Class`, or another model's settings.
    """
    if isinstance(spec, Recommender):
        model, name = spec.unfitted(**settings), spec.name
    elif not isinstance(spec, str | os.PathLike | type):
        raise InputError(f"{spec!r} is not a model. Give a name, a folder, or an instance such as pr.MPT().")
    elif isinstance(spec, type) or _names_a_class(spec):
        import_named(spec)
        model = find_class(MODELS, spec, Recommender, "model")(**settings)
        name = model.name
    elif name := _model_name(spec):
        family, changes = VARIANTS.get(name, (name, {}))
        model = resolve(MODELS, family, "model")(**(changes | settings))
    elif is_saved_model(spec):
        return make_model(load(spec), label=label, **settings)
    elif user_path(spec).exists():
        run = read_json(user_path(spec) / "checkpoint.json", "checkpoint")
        family = str(run.get("model"))
        model = resolve(MODELS, family, "model")(checkpoint=str(spec), **settings)
        name = run.get("label") or f"{family} ({spec})"
    else:
        raise InputError(f"Unknown model '{spec}'. Give a model's folder, or one of: {', '.join(model_names())}.")
    model.name = name if label is None else checked_label(label)
    return model


def make_templates(models: Models) -> list[Recommender]:
    """The unfitted models of a comparison, from one or several. No two have one name."""
    if isinstance(models, Mapping):
        templates = [make_model(spec, label=label) for label, spec in models.items()]
    else:
        specs = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
        templates = [make_model(spec) for spec in specs]
    if not templates:
        raise InputError("Nothing to evaluate. Give at least one model.")
    _name_apart(templates)
    return templates


def _name_apart(models: Sequence[Recommender]) -> None:
    """Namesakes get the class and the settings that set them apart, and failing that a number."""
    for name in {model.name for model in models}:
        namesakes = [model for model in models if model.name == name]
        texts = [{type(model).__name__, *setting_texts(model.config.to_dict())} for model in namesakes]
        for model, own in zip(namesakes, texts, strict=True):
            usual = {MODELS.get(model.family, "").partition(":")[2], *setting_texts(model.default_config.to_dict())}
            if telling := own - set.intersection(*texts) - usual:
                model.name = f"{name} ({', '.join(sorted(telling))})".replace('"', "")
    taken: Counter[str] = Counter()
    for model in models:
        taken[name := model.name] += 1
        model.name = name if taken[name] == 1 else f"{name} #{taken[name]}"


def changed_settings(model: Recommender) -> list[str]:
    """Each setting that is not what the model's name gives, as NAME=VALUE."""
    family, changes = VARIANTS.get(model.name, (model.family, {}))
    usual = model.default_config.to_dict() | (changes if family == model.family else {})
    own = {name: value for name, value in model.config.to_dict().items() if name not in SHOWN_ELSEWHERE}
    return sorted(set(setting_texts(own)).difference(setting_texts(usual)))


def is_saved_model(spec: ModelSpec) -> bool:
    return isinstance(spec, str | os.PathLike) and not _model_name(spec) and (user_path(spec) / "model.json").exists()


def _names_a_class(spec: PathLike) -> bool:
    if not isinstance(spec, str) or spec.startswith(NEW) or user_path(spec).exists():
        return False
    return CLASS_PATH.fullmatch(spec) is not None


def _model_name(spec: PathLike) -> str:
    """The name in the registry that is meant, or "" if none is."""
    if not isinstance(spec, str) or spec.removeprefix(NEW) not in model_names():
        return ""
    if any(is_record(user_path(spec) / record) for record in ("model.json", "checkpoint.json")):
        raise InputError(
            f"'{spec}' is both a model's name and a folder here. "
            f"Write ./{spec} for the folder, or {NEW}{spec} for a new model."
        )
    return spec.removeprefix(NEW)


def load(folder: PathLike) -> Recommender:
    """Open a model that `save` stored. It needs neither the log nor the checkpoint that it was fitted from."""
    return Recommender.load(folder)
