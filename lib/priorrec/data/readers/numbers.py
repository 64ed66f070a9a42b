"""Columns of numbers that make up vectors."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.readers.cells import is_list, plain_type
from priorrec.data.readers.table import shorten

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def as_numbers(column: pa.ChunkedArray, decimal_commas: bool) -> np.ndarray:
    """float32 [rows, width] from numbers, lists of numbers, or lists as text. A ValueError says what is amiss."""
    column = plain_type(column)
    if pa.types.is_large_string(column.type):
        column = pc.replace_substring(column, "\u2212", "-")
        column = pc.replace_substring(column, ",", ".") if decimal_commas else column
        column = pc.split_pattern_regex(pc.utf8_trim(column, "[] \u00a0\n"), r"[,\s]+")
    values = pc.list_flatten(column) if is_list(column.type) else column
    if column.null_count or values.null_count:
        raise ValueError("has an empty cell")
    if is_list(column.type) and pc.count_distinct(pc.list_value_length(column)).as_py() != 1:
        raise ValueError("has lists of several lengths")
    try:
        numbers = values.cast(pa.float32(), safe=False).to_numpy()
    except pa.ArrowInvalid:
        texts = values.cast(pa.large_string())
        raise ValueError(
            f"holds '{shorten(texts.filter(pc.invert(pc.match_substring_regex(texts, NUMBER)))[0])}'"
        ) from None
    except pa.ArrowException:
        raise ValueError(f"holds {values.type} values") from None
    if not (finite := np.isfinite(numbers)).all():
        raise ValueError(f"holds {numbers[~finite][0]}")
    return numbers.reshape(len(column), -1)
