"""Recommendations as files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from priorrec.data.catalog import Catalog
from priorrec.storage import PathLike, atomic_path

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def with_titles(frame: pd.DataFrame, catalog: Catalog) -> pd.DataFrame:
    """Add a `title` for each `item_id`, on one line; "" where it is unknown."""
    titles = [""] * len(catalog) if catalog.titles is None else [" ".join(title.split()) for title in catalog.titles]
    return frame.assign(title=np.array([*titles, ""], dtype=object)[catalog.positions(frame["item_id"])])


def csv_text(frame: pd.DataFrame) -> str:
    return _inert(frame).to_csv(index=False, lineterminator="\n")


def write_csv(frame: pd.DataFrame, target: PathLike | IO[bytes]) -> None:
    """In UTF-8, to a stream, or to a path that keeps its old content unless the whole write succeeds."""
    if hasattr(target, "write"):
        _inert(frame).to_csv(target, index=False, lineterminator="\n", mode="wb")
        return
    with atomic_path(target) as temporary:
        separator = "\t" if ".tsv" in Path(target).suffixes else ","
        _inert(frame).to_csv(temporary, index=False, lineterminator="\n", sep=separator)


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """Text that a sheet would run as a formula gets a leading apostrophe. Ids stay as given, for joins."""
    texts = [name for name in frame if not str(name).endswith("_id") and not pd.api.types.is_numeric_dtype(frame[name])]
    return frame.assign(**{name: frame[name].replace(FORMULA_START, r"'\1", regex=True) for name in texts})
