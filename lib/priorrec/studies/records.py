"""What every stored result has in common: where it lives, and how it is kept small and portable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from priorrec.errors import InputError
from priorrec.models.base import Recommender
from priorrec.models.checkpoint import SHIPPED
from priorrec.models.registry import ModelSpec, make_model
from priorrec.storage import read_json, write_json

STORED = Path(__file__).parent.parent / "results"  # The project's own results, which ship with the package.
SLICE_FIELDS = ("users", "hr@1", "ndcg@10")


def store(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the folder {path.parent}: {error.strerror}. Choose another.") from error
    write_json(path, kind, portable(content))


def portable(value: Any) -> Any:
    """Five significant digits, and of an absolute path only its last part."""
    if isinstance(value, Mapping):
        return {name: portable(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [portable(entry) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.5g}")
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def portable_model(spec: ModelSpec, **settings: Any) -> Recommender:
    """`make_model`, except that a model from a folder is named after the folder, not its whole path."""
    model = make_model(spec, **settings)
    if folder := model.config.to_dict().get("checkpoint"):
        model.name = model.name.replace(f"({folder})", f"({Path(folder).resolve().name})")
    return model


def checkpoint_digest(model: Recommender) -> str | None:
    """Identifies the pretrained weights, which the config only points to."""
    config = model.config.to_dict()
    description = Path(config.get("checkpoint") or SHIPPED / model.family) / "checkpoint.json"
    if not config.get("pretrained", True) or not description.exists():
        return None
    return read_json(description, "checkpoint")["arrays"].removesuffix(".safetensors").removeprefix("checkpoint-")
