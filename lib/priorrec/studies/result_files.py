"""What every stored result has in common: where it lives, and how it is kept small and portable."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from priorrec.files import PathLike, make_folder, user_path
from priorrec.storage import check_folder, read_json, write_json

STORED = Path(__file__).parent.parent / "results"  # The project's own results, which ship with the package.
CELL, STUDY = "benchmark-cell", "study"
PLACES = {CELL: "*/*/*.json", STUDY: "*/*.json"}


def results_folder(out: PathLike) -> Path:
    """Where results may be written. It is absolute, since workers may work in another directory."""
    check_folder(out, *PLACES.values(), "job.json")
    return user_path(out).absolute()


def store(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    make_folder(path.parent)
    write_json(path, kind, portable(content), compact=True)


def read_cells(folder: PathLike | None = None) -> list[dict[str, Any]]:
    """The cells that `priorrec benchmark` stored in the folder, or else the project's."""
    return _read_all(user_path(folder or STORED / "benchmark"), CELL)


def read_studies(folder: PathLike | None = None) -> list[dict[str, Any]]:
    """The records that `priorrec study` stored in the folder, or else the project's: one a study, log and size."""
    return _read_all(user_path(folder or STORED / "studies"), STUDY)


def _read_all(folder: Path, kind: str) -> list[dict[str, Any]]:
    # A file whose name starts with a dot is still being written.
    return [read_json(path, kind) for path in sorted(folder.glob(PLACES[kind])) if not path.name.startswith(".")]


def file_name(text: str) -> str:
    """A log's or a model's name as one safe part of a path."""
    return re.sub(r"^\.|[^\w.,=+-]+", "_", text)


def portable(value: Any) -> Any:
    """Five significant digits, and of an absolute path only its last part."""
    if isinstance(value, Mapping):
        return {name: portable(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [portable(entry) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.5g}")
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
