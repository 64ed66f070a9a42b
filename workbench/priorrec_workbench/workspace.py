"""The folder that holds the user's notebooks, settings, uploads and results."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from priorrec.errors import InputError
from priorrec.files import PathLike, atomic_path, make_folder
from priorrec.storage import read_json, write_json

DEFAULT_NAME = "priorrec-work"
WORK = "PRIORREC_WORK"
NAME = re.compile(r"\w([\w .=-]{0,58}\w)?")


def work_folder() -> Path:
    """`$PRIORREC_WORK`, else `priorrec-work` in the current folder. It is created when something is first written."""
    here = Path.cwd()
    return Path(os.environ.get(WORK) or (here if here.name == DEFAULT_NAME else here / DEFAULT_NAME)).absolute()


def notebook_folder() -> Path:
    """The project's notebooks: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parent
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parents[1] / "notebooks"


def copy_notebooks(suffix: str) -> None:
    """Give the user the notebooks that they lack. One that they have is theirs, changed or not."""
    work_folder().mkdir(parents=True, exist_ok=True)
    for notebook in notebook_folder().glob(f"*{suffix}"):
        if not (work_folder() / notebook.name).exists():
            with atomic_path(work_folder() / notebook.name) as temporary:
                shutil.copyfile(notebook, temporary)


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """`stem-1`, or the first higher number that is free."""
    number = 1
    while (folder / f"{stem}-{number}{suffix}").exists():
        number += 1
    return folder / f"{stem}-{number}{suffix}"


def checked_name(text: str) -> str:
    """A name that the user gave to a run, a prior or a model. It becomes the name of a file."""
    name = text.strip()
    if not NAME.fullmatch(name):
        raise InputError(f"“{name}” cannot be a name: use up to 60 letters, digits, spaces, and . _ - = between them.")
    return name


def upload_path(name: str) -> Path:
    """A place for a file under its own name, in a new folder that only the user can read."""
    folder = Path(tempfile.mkdtemp(prefix="", dir=make_folder(upload_folder())))
    return folder / (Path(name).name.lstrip(".") or "upload")


def upload_folder() -> Path:
    return work_folder() / "uploads"


def is_upload(path: PathLike) -> bool:
    return Path(path).resolve().parent.parent == upload_folder().resolve()


def remove_upload(path: PathLike) -> None:
    """A file that was opened by its path is the user's own, and stays."""
    if is_upload(path):
        shutil.rmtree(Path(path).parent, ignore_errors=True)


@dataclass(frozen=True)
class Record:
    """`KIND.json` in the work folder, which every page and kernel may read and change."""

    kind: str

    @property
    def path(self) -> Path:
        return work_folder() / f"{self.kind}.json"

    def read(self) -> dict[str, Any]:
        return read_json(self.path, self.kind).get("entries", {}) if self.path.exists() else {}

    @contextlib.contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        with FileLock(make_folder(work_folder()) / f".{self.kind}.lock"):
            entries = self.read()
            yield entries
            write_json(self.path, self.kind, {"entries": entries})
