"""The one container behind checkpoints and fitted models, versioned JSON beside safetensors, and whose a folder is."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from priorrec.errors import InputError
from priorrec.files import PARTIAL, PathLike, atomic_path, check_writable, make_folder, user_path

FORMAT_VERSIONS = {"model": 2}  # Every other kind of record is at version 1.
SAVING_LOCK, UPDATING_LOCK = ".saving.lock", ".updating.lock"
STAMP = re.compile(rb'"format":\s*"priorrec-')
STAMP_WITHIN = 4096  # Bytes from the start of a record.
ARRAYS_FILE = re.compile(r"[a-z]+-[0-9a-f]{12}\.safetensors")
# What our own first steps, file managers and version control leave in a folder that is empty to its user.
LITTER = {SAVING_LOCK, UPDATING_LOCK, ".lock", "job.json", "job.lock", "job.log"}
LITTER |= {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".gitignore"}


def is_record(path: Path) -> bool:
    """Whether priorrec wrote this JSON file, even if it was cut short since."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return STAMP.search(file.read(STAMP_WITHIN)) is not None
    return False


def check_folder(folder: PathLike, *records: str) -> None:
    """Refuse to write into a folder unless it is new, empty, or ours by a record that matches one of the patterns."""
    path = user_path(folder).absolute()
    check_writable(next(nearest for nearest in (path, *path.parents) if nearest.exists()), folder)
    foreign = next((file for file in path.rglob("*") if not file.is_dir() and not _is_litter(file.name)), None)
    if foreign and not any(is_record(file) for pattern in records for file in path.glob(pattern)):
        raise InputError(
            f"{folder} already holds other files, such as {foreign.relative_to(path)}. Choose a new or empty folder."
        )


def _is_litter(name: str) -> bool:
    return name in LITTER or name.startswith(PARTIAL) or ARRAYS_FILE.fullmatch(name) is not None


def write_json(path: PathLike, kind: str, content: Mapping[str, Any], compact: bool = False) -> None:
    """Store a record of the given kind, stamped with the format version. `compact` gives each key one line."""
    if user_path(path).exists() and not is_record(user_path(path)):
        raise InputError(f"{path} is not priorrec's, and would be lost. Move it, or choose another folder.")
    record = {"format": f"priorrec-{kind}", "version": FORMAT_VERSIONS.get(kind, 1), **content}
    if compact:
        text = "{\n" + ",\n".join(json.dumps({key: value})[1:-1] for key, value in record.items()) + "\n}"
    else:
        text = json.dumps(record, indent=1)
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def read_json(path: PathLike, kind: str) -> dict[str, Any]:
    try:
        content = json.loads(user_path(path).read_bytes())
        found, version = content["format"], int(content["version"])
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"No {kind} at {Path(path).parent}: {Path(path).name} is missing. Check the path.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or not priorrec's. Restore it, or make the {kind} again.") from error
    if found != f"priorrec-{kind}":
        raise InputError(f"{path} holds a {found}, not a {kind}. Check the path.")
    if version > FORMAT_VERSIONS.get(kind, 1):
        raise InputError(f"{path} has format version {version}, newer than this priorrec reads. Upgrade priorrec.")
    return content


def save_bundle(folder: PathLike, kind: str, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Write `KIND.json` and its arrays. The JSON names the arrays' file and goes last, so the pair changes at once."""
    folder = make_folder(folder)
    data = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
    name = f"{kind}-{hashlib.sha256(data).hexdigest()[:12]}.safetensors"
    with FileLock(folder / SAVING_LOCK):  # Or one writer would clear away the arrays of another.
        earlier = set(_array_files(folder, kind))
        try:
            with atomic_path(folder / name) as temporary:
                temporary.write_bytes(data)
            write_json(folder / f"{kind}.json", kind, {**meta, "arrays": name, "sha256": _digest(meta, data)})
        except InputError:
            if folder / name not in earlier:
                (folder / name).unlink(missing_ok=True)
            raise
        for outdated in earlier - {folder / name}:
            outdated.unlink()


def load_bundle(folder: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    record = user_path(folder) / f"{kind}.json"
    damaged = InputError(f"The {kind} in {folder} is damaged or was edited. Restore it from a copy, or make it again.")
    while True:
        version = _version_of(record)
        meta = read_json(record, kind)
        try:
            data = record.with_name(Path(meta.pop("arrays")).name).read_bytes()
            expected = meta.pop("sha256")
            break
        except (OSError, KeyError, TypeError, ValueError) as error:
            if _version_of(record) == version:  # Otherwise a save came between the two reads.
                raise damaged from error
    del meta["format"], meta["version"]
    if _digest(meta, data) != expected:
        raise damaged
    return meta, safetensors.numpy.load(data)


def _version_of(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_ctime_ns) if path.exists() else None


def delete_bundle(folder: Path, kind: str) -> None:
    for path in [folder / f"{kind}.json", *_array_files(folder, kind)]:
        path.unlink(missing_ok=True)


def _array_files(folder: Path, kind: str) -> Iterator[Path]:
    return folder.glob(f"{kind}-{'[0-9a-f]' * 12}.safetensors")


def _digest(meta: Mapping[str, Any], data: bytes) -> str:
    digest = hashlib.sha256(json.dumps(meta, sort_keys=True).encode())
    digest.update(data)
    return digest.hexdigest()


def pack_texts(texts: np.ndarray) -> np.ndarray:
    """Text as bytes, since safetensors holds only numbers."""
    return np.frombuffer(json.dumps(texts.tolist()).encode(), np.uint8)


def unpack_texts(data: np.ndarray) -> np.ndarray:
    return np.array(json.loads(data.tobytes()), dtype=object)


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {prefix + name: array for name, array in arrays.items()}
