"""A column of ids as text labels and one position for each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.catalog import as_ids
from priorrec.errors import InputError

PLACEHOLDERS = ("na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "undefined", "unknown", "anonymous", "guest")
WRITTEN_OUT = r"""(?s)^(\[.*\]|\{\s*["'].*\})$"""  # A list or a record, as JSON or Python prints it.


@dataclass(frozen=True, eq=False)
class IdColumn:
    labels: pa.Array  # Distinct text, in order of first appearance.
    positions: np.ndarray  # int32 [rows]; -1 where the cell is empty.

    @classmethod
    def parse(cls, column: pa.ChunkedArray, name: str) -> Self:
        if pa.types.is_nested(column.type):
            raise not_ids(name)
        as_written = _encode(plain_type(column))
        # Only the distinct values are tidied, and then merged where tidying made them equal.
        tidied = _encode(_tidy(as_written.dictionary, name))
        return cls(tidied.dictionary, np.append(_positions(tidied), np.int32(-1))[_positions(as_written)])

    def rows_with(self, label: str) -> np.ndarray:
        at = pc.index(self.labels, label).as_py()
        return self.positions == at if at >= 0 else np.zeros(len(self.positions), bool)

    def without_placeholders(self) -> Self:
        """`NA` or `null` is an id like any other, unless it has more rows than any real one."""
        suspect = pc.is_in(pc.utf8_lower(self.labels), pa.array(PLACEHOLDERS)).to_numpy(zero_copy_only=False)
        if not suspect.any():
            return self
        counts = np.bincount(self.positions + 1, minlength=len(self.labels) + 1)[1:]
        empty = np.append(suspect & (counts > counts[~suspect].max(initial=0)), True)
        return type(self)(self.labels, np.where(empty[self.positions], -1, self.positions))

    def select(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids that the kept rows use, and each kept row's position among them."""
        used = _encode(pa.array(self.positions[kept]))
        return self.labels.take(used.dictionary).to_numpy(zero_copy_only=False), _positions(used)

    def texts(self) -> np.ndarray:
        """object [rows], "" where the cell is empty."""
        return np.append(self.labels.to_numpy(zero_copy_only=False), "")[self.positions]


def not_ids(name: str) -> InputError:
    return InputError(
        f"Column '{name}' holds lists or records, not ids. Give each event a row of its own, or choose another column."
    )


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def plain_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories as their values, and every kind of text as one that all of Arrow's functions take."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        if pa.types.is_dictionary(column.type):
            column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
        return column.cast(pa.large_string())
    return column.cast(kind)


def _encode(values: pa.Array | pa.ChunkedArray) -> pa.DictionaryArray:
    if isinstance(values.type, pa.BaseExtensionType):
        values = pa.array([None if value is None else str(value) for value in values.to_pylist()])
    encoded = pc.dictionary_encode(values)
    return encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded


def _positions(encoded: pa.DictionaryArray) -> np.ndarray:
    return encoded.indices.fill_null(-1).to_numpy()


def _tidy(values: pa.Array, name: str) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = pa.array(as_ids(values.to_pylist()), pa.string(), mask=values.is_nan().to_numpy(zero_copy_only=False))
    try:
        texts = pc.utf8_trim(pc.utf8_trim_whitespace(values.cast(pa.large_string())), "\0\ufeff")
    except pa.ArrowException as error:
        raise InputError(f"Column '{name}' holds {values.type} values, not ids. Convert it to text.") from error
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    rounded = texts.filter(pc.match_substring_regex(texts, r"^\d[.,]\d+E\+\d\d$"))
    if len(rounded):
        raise InputError(
            f"A spreadsheet has rounded the ids in column '{name}', as in {rounded[0]}, so different ids now look "
            "the same. Export it again with that column formatted as text."
        )
    if pc.all(pc.match_substring_regex(texts, WRITTEN_OUT)).as_py() and pc.any(pc.match_substring(texts, ",")).as_py():
        raise not_ids(name)
    # pandas writes whole numbers as 17850.0 once their column has a gap.
    if pc.all(pc.match_substring_regex(texts, r"^\d+\.0$")).as_py():
        return pc.utf8_slice_codeunits(texts, 0, -2)
    return texts
