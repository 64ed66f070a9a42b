"""Every model by name, and models from folders."""

import os
from collections.abc import Sequence
from typing import Any

from priorrec.data.log import Log
from priorrec.errors import InputError
from priorrec.files import user_path
from priorrec.models.base import Recommender
from priorrec.models.migration import migrated
from priorrec.registry import resolve
from priorrec.storage import PathLike, is_record, load_bundle, read_json, under

MODELS = {
    "evidence": "priorrec.models.evidence.model:EvidencePFN",
    "srpfn": "priorrec.models.srpfn.model:SRPFN",
    "mpt": "priorrec.models.mpt.model:MPT",
    "lm": "priorrec.models.mpt.language_model:LanguageModel",
    "sasrec": "priorrec.models.baselines.sasrec:SASRec",
    "gru4rec": "priorrec.models.baselines.gru4rec:GRU4Rec",
    "hstu": "priorrec.models.baselines.hstu:HSTU",
    "fmlp": "priorrec.models.baselines.fmlp:FMLP",
    "caser": "priorrec.models.baselines.caser:Caser",
    "nextitnet": "priorrec.models.baselines.nextitnet:NextItNet",
    "fpmc": "priorrec.models.baselines.fpmc:FPMC",
    "svd": "priorrec.models.baselines.svd:SVD",
    "pop": "priorrec.models.baselines.popularity:Popularity",
    "markov": "priorrec.models.baselines.markov:Markov",
    "counts": "priorrec.models.baselines.counts:Counts",
    "ease": "priorrec.models.baselines.ease:Ease",
    "trending": "priorrec.models.baselines.rules:Trending",
    "personal": "priorrec.models.baselines.rules:Personal",
    "ranker": "priorrec.models.baselines.ranker:Ranker",
}

# A variant is a model with some settings changed.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "evidence-zero": ("evidence", {"calibration": "none"}),
    "evidence-linear": ("evidence", {"calibration": "linear"}),
    "evidence-scratch": ("evidence", {"calibration": "scratch"}),
    "mpt-lora": ("mpt", {"lora": True}),
    "mpt-random": ("mpt", {"pretrained": False}),
    "sasrec-bce": ("sasrec", {"loss": "bce", "dropout": 0.3}),
}

NEW = "new:"  # Before a model's name, where a folder has the same name.
ModelSpec = str | os.PathLike[str] | Recommender


def model_names() -> list[str]:
    return [*MODELS, *VARIANTS]


def make_model(spec: ModelSpec, **settings: Any) -> Recommender:
    """A new, unfitted model from a name, a `pretrain` folder, a saved model's folder, or another model's settings."""
    if isinstance(spec, Recommender):
        model, name = type(spec)(**(spec.config.to_dict() | settings)), spec.name
    elif not isinstance(spec, str | os.PathLike):
        raise InputError(f"{spec!r} is not a model. Give a name, a folder, or an instance such as pr.MPT().")
    elif name := _model_name(spec):
        family, changes = VARIANTS.get(name, (name, {}))
        model = resolve(MODELS, family, "model")(**(changes | settings))
    elif is_saved_model(spec):
        return make_model(load(spec), **settings)
    elif user_path(spec).exists():
        family = str(read_json(user_path(spec) / "checkpoint.json", "checkpoint").get("model"))
        model, name = resolve(MODELS, family, "model")(checkpoint=str(spec), **settings), f"{family} ({spec})"
    else:
        raise InputError(f"Unknown model '{spec}'. Give a model's folder, or one of: {', '.join(model_names())}.")
    model.name = name
    return model


def make_templates(models: ModelSpec | Sequence[ModelSpec]) -> list[Recommender]:
    """The unfitted models of a comparison, from one or several."""
    specs = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not specs:
        raise InputError("Nothing to evaluate. Give at least one model.")
    return [make_model(spec) for spec in specs]


def is_saved_model(spec: ModelSpec) -> bool:
    return not isinstance(spec, Recommender) and not _model_name(spec) and (user_path(spec) / "model.json").exists()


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
    meta, arrays = load_bundle(folder, "model")
    arrays = migrated(meta["family"], arrays)
    model: Recommender = resolve(MODELS, meta["family"], "model")(**meta["config"])
    model.name, model.notes = meta["name"], meta["notes"]
    model._log = Log.from_arrays(under("log/", arrays), **meta["log"])
    model._restore(under("state/", arrays))
    return model
