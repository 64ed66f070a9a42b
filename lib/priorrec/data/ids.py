"""Ids are text inside a log, and go back to the caller in the type that they came in."""

import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = "text"
_OBJECTS: dict[str, Callable[[str], Any]] = {"uuid": UUID, "decimal": Decimal, "bytes": str.encode}
_NO_BREAK_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")


def as_ids(values: Iterable[object]) -> pd.Index:
    """Ids as text, so that 7, 7.0 and "7" are one id while "007" is another. A lone id counts as a list of one."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        values = [values]
    return pd.Index([value if type(value) is str else as_text(value) for value in values], dtype=object)


def as_text(value: object) -> str:
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer() and value == int(value):
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def one_spelling(text: str) -> str:
    """The same for spellings that differ only in Unicode form or in a no-break space."""
    return unicodedata.normalize("NFC", text).translate(_NO_BREAK_SPACES)


def as_given(ids: np.ndarray, id_type: str) -> np.ndarray:
    """Text ids in the caller's type: `TEXT`, a numpy number type, "uuid", "decimal" or "bytes".

    An id that has no such form, as the user "new" among integers, stays text, in an array of objects.
    """
    if id_type == TEXT:
        return ids
    parse = _OBJECTS.get(id_type, float if id_type.startswith("float") else int)

    def given(text: str) -> Any:
        try:
            value = parse(text)
        except (ValueError, ArithmeticError):
            return text
        return value if as_text(value) == text else text

    values = np.array([given(text) for text in ids], dtype=object)
    if id_type in _OBJECTS or any(isinstance(value, str) for value in values):
        return values
    try:
        return values.astype(id_type)
    except OverflowError:  # An item file or an update brought ids past the log's own width.
        return pd.Series(values).infer_objects().to_numpy()


def hash_ids(ids: np.ndarray) -> np.ndarray:
    """A fixed pseudo-random key for each id. Real ids often count up with time, which no ranking may exploit."""
    return pd.util.hash_array(np.asarray(ids, dtype=object), categorize=False)


def id_order(ids: np.ndarray) -> np.ndarray:
    """The positions that sort ids as people do: u2 before u10."""
    texts = pa.array(ids, pa.large_string())
    prefix, number = pc.extract_regex(texts, r"^(?P<prefix>\D*)0*(?P<number>\d*)").flatten()
    keys = pa.table({"prefix": prefix, "digits": pc.binary_length(number), "number": number, "text": texts})
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy().astype(np.int64)


class IdIndex:
    """Finds ids among distinct ones, in any type or spelling."""

    def __init__(self, ids: np.ndarray) -> None:
        self._exact = pd.Index(ids, dtype=object)
        self._exact.get_indexer(self._exact[:1])  # pandas builds its table on first use, which threads must not race.

    @cached_property
    def _respelled(self) -> dict[str, int]:
        """Models of format version 1 hold ids as they were spelled."""
        return {one_spelling(text): at for at, text in enumerate(self._exact) if not text.isascii()}

    def positions(self, ids: Iterable[object]) -> np.ndarray:
        """-1 for an unknown id."""
        texts = as_ids(ids)
        positions = self._exact.get_indexer(texts)
        if len(missing := np.flatnonzero(positions < 0)):
            spellings = [one_spelling(text) for text in texts[missing]]
            found = self._exact.get_indexer(pd.Index(spellings, dtype=object))
            positions[missing] = np.where(found >= 0, found, [self._respelled.get(text, -1) for text in spellings])
        return positions
