"""Data sets by name: a folder with `interactions.parquet` and, if it has text, `items.parquet`."""

import os
from pathlib import Path

from priorrec.data.cache import cache_folder
from priorrec.files import user_path

DEMO = "demo"
EVENTS_FILE = "interactions.parquet"
ITEMS_FILE = "items.parquet"


def downloads_folder() -> Path:
    return cache_folder() / "datasets"


def find_named(name: str) -> Path | None:
    """Its folder in `$PRIORREC_DATA`, else in the download cache."""
    return _folders().get(name)


def available_names() -> list[str]:
    """The names that `read_log` takes without a download."""
    return [DEMO, *sorted(_folders().keys() - {DEMO})]


def _folders() -> dict[str, Path]:
    roots = [downloads_folder(), *(user_path(root) for root in [os.environ.get("PRIORREC_DATA")] if root)]
    return {file.parent.name: file.parent for root in roots for file in root.glob(f"[!.]*/{EVENTS_FILE}")}
