"""A user's file as the parsers want it: uncompressed and, if it is text, UTF-8 with plain line ends."""

import gzip
import itertools
import re
import shutil
import zlib
from pathlib import Path

import chardet

from priorrec.errors import InputError

WESTERN = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
OTHER_SCRIPTS = ("cp1251", "cp932", "gb18030", "cp949")
BLOCK = 1 << 20


def leading_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def unpacked(path: Path, scratch: Path) -> Path:
    """A regular, uncompressed file with the content of `path`, which may be a pipe or gzipped."""
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    source = path
    if not path.is_file():
        source = scratch / "piped"
        with path.open("rb") as pipe, source.open("wb") as copy:
            shutil.copyfileobj(pipe, copy, BLOCK)
    if not leading_bytes(source).startswith(b"\x1f\x8b"):
        return source
    try:
        with gzip.open(source) as packed, (scratch / "unpacked").open("wb") as copy:
            shutil.copyfileobj(packed, copy, BLOCK)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged or unfinished gzip file. Copy or download it again.") from error
    return scratch / "unpacked"


def utf8_copy(path: Path, scratch: Path) -> Path:
    with path.open("rb") as file:
        telling = b"".join(itertools.islice((line for line in file if not line.isascii()), 500))
    # A stray accent is too little to tell a script by; other scripts come in runs.
    choices = WESTERN + OTHER_SCRIPTS if re.search(rb"[\x80-\xff]{4}", telling) else WESTERN
    encoding = chardet.detect(telling, include_encodings=choices)["encoding"]
    with path.open(encoding=encoding or "utf-8") as text, (scratch / "text").open("w", encoding="utf-8") as copy:
        shutil.copyfileobj(text, copy, BLOCK)
    return scratch / "text"
