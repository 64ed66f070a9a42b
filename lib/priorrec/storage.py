"""Atomic writes, and the one container behind checkpoints and fitted models: versioned JSON beside safetensors."""

import contextlib
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from priorrec.errors import InputError

FORMAT_VERSIONS = {"model": 2}  # Every other kind of record is at version 1.
PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # A pipe or a device cannot be replaced, only written.
        return
    target = target.resolve()
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Check the folder and its space.") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def make_folder(folder: PathLike) -> Path:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the folder {folder}: {error.strerror}. Choose another path.") from error
    return Path(folder)


def write_json(path: PathLike, kind: str, content: Mapping[str, Any], compact: bool = False) -> None:
    """Store a record of the given kind, stamped with the format version. `compact` gives each key one line."""
    record = {"format": f"priorrec-{kind}", "version": FORMAT_VERSIONS.get(kind, 1), **content}
    if compact:
        text = "{\n" + ",\n".join(json.dumps({key: value})[1:-1] for key, value in record.items()) + "\n}"
    else:
        text = json.dumps(record, indent=1)
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def read_json(path: PathLike, kind: str) -> dict[str, Any]:
    try:
        content = json.loads(Path(path).read_bytes())
        found, version = content["format"], int(content["version"])
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"No {kind} at {Path(path).parent}: {Path(path).name} is missing. Check the path.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy, or make the {kind} again.") from error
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
    with atomic_path(folder / name) as temporary:
        temporary.write_bytes(data)
    write_json(folder / f"{kind}.json", kind, {**meta, "arrays": name, "sha256": _digest(meta, data)})
    for outdated in _array_files(folder, kind):
        if outdated.name != name:
            outdated.unlink()


def load_bundle(folder: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    meta = read_json(Path(folder) / f"{kind}.json", kind)
    damaged = InputError(f"The {kind} in {folder} is damaged or was edited. Restore it from a copy, or make it again.")
    try:
        data = (Path(folder) / Path(meta.pop("arrays")).name).read_bytes()
        expected = meta.pop("sha256")
    except (OSError, KeyError, TypeError) as error:
        raise damaged from error
    del meta["format"], meta["version"]
    if _digest(meta, data) != expected:
        raise damaged
    return meta, safetensors.numpy.load(data)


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
