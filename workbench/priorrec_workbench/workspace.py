"""The folder that holds the user's notebooks, runs and exports."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

from priorrec.files import atomic_path

DEFAULT_NAME = "priorrec-work"
WORK, UPLOADS = "PRIORREC_WORK", "PRIORREC_UPLOADS"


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


def keep_upload(name: str, content: bytes) -> Path:
    """A private copy under the file's own name."""
    path = Path(tempfile.mkdtemp(dir=upload_folder())) / (Path(name).name.lstrip(".") or "upload")
    path.write_bytes(content)
    return path


def upload_folder() -> Path:
    """The server's, for a kernel that it started; else this process's own. Its owner removes it at exit."""
    return Path(os.environ.get(UPLOADS) or _own_uploads().name)


@functools.cache
def _own_uploads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="priorrec-uploads-")
