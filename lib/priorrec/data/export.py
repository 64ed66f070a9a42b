"""Recommendations as files that are safe to open in a spreadsheet."""

import shutil
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from priorrec.data.catalog import Catalog
from priorrec.storage import PathLike, atomic_path

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
# Ids stay as given, for joins, so -1, +4912 and @ann are spared. Titles used as ids can still be formulas.
FORMULA_ID = r"^(=|[+\-@].*[(|!])"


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
    name = Path(target).name
    with atomic_path(target) as temporary, tempfile.TemporaryDirectory(prefix="priorrec-") as scratch:
        packed = Path(name).suffix.lower() in (".gz", ".zip")  # These store the name that they are written under.
        written = Path(scratch) / name if packed else temporary
        separator = "\t" if ".tsv" in Path(name.lower()).suffixes else ","
        _inert(frame).to_csv(written, index=False, lineterminator="\n", sep=separator)
        if packed:
            shutil.copyfile(written, temporary)


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """Text that a sheet would run as a formula gets a leading apostrophe."""
    for name in frame.select_dtypes(["object", "string"]):
        formulas = frame[name].astype(str).str.match(FORMULA_ID if str(name).endswith("_id") else FORMULA_START)
        if formulas.any():
            frame = frame.assign(**{name: frame[name].mask(formulas, "'" + frame[name].astype(str))})
    return frame
