"""From a table of events to a `Log`, counting every row that is left out."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.catalog import Catalog
from priorrec.data.log import Log
from priorrec.data.memory import memory_limit, require_memory
from priorrec.data.options import ReadOptions
from priorrec.data.readers import names
from priorrec.data.readers.columns import Columns, choose_columns
from priorrec.data.readers.ids import IdColumn, plain_type
from priorrec.data.readers.layouts import as_events, unfold_lists
from priorrec.data.readers.table import Table, shorten
from priorrec.data.readers.times import parse_times
from priorrec.errors import InputError

PEAK_BYTES_PER_ROW = 150
# Only the sign matters, however it is written: -1, (1), 1-, 0,00.
NOT_POSITIVE = r"^[-−–(].*\d|\d\s*-$|^[0.,]*0[0.,]*([eE].*)?$"  # noqa: RUF001
NO_VALUE = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"])


def read_events(table: Table, options: ReadOptions, name: str) -> Log:
    remedy = f"Export the latest {memory_limit() / (2 * PEAK_BYTES_PER_ROW):,.0f} rows, or use a larger machine."
    require_memory(table.rows * PEAK_BYTES_PER_ROW, f"Reading about {table.rows:,} rows", remedy)
    table = as_events(table, options)
    columns = choose_columns(table, options)
    rows = unfold_lists(table.read(columns.all), columns.item)
    if rows.num_rows == 0:
        raise InputError(f"{table.label} has no events. It needs at least one row with a user and an item.")
    user_column, users = _choose_users(rows, columns.users)
    items = IdColumn.parse(rows[columns.item], columns.item).without_placeholders()
    time_cells = None if columns.time is None else _cells(rows[columns.time])

    sieve = _Sieve(rows.num_rows, table.label)
    sieve.drop("no user or no item", (users.positions < 0) | (items.positions < 0))
    if table.has_header:
        sieve.drop("a repeated header", users.rows_with(user_column) & items.rows_with(columns.item))
    if time_cells is not None:
        sieve.drop("no time", time_cells.is_null().to_numpy())
    if columns.quantity is not None:
        sieve.drop("a quantity of zero or less", _is_return(rows[columns.quantity]))
    before_filters = sieve.kept.copy()
    if columns.rating is not None and options.min_rating is not None:
        ratings = _ratings(rows[columns.rating], columns.rating, sieve.kept)
        sieve.drop(f"a rating below {options.min_rating:g}", ~(ratings >= options.min_rating))

    times = None
    if time_cells is not None:
        clock = None if columns.clock is None else rows[columns.clock].filter(sieve.kept)
        times = parse_times(time_cells.filter(sieve.kept), str(columns.time), options.time_format, clock)
    user_ids, user_positions = users.select(sieve.kept)
    item_ids, item_positions = items.select(sieve.kept)
    order = slice(None) if times is None or times.nanoseconds is None else np.argsort(times.nanoseconds, kind="stable")
    rated_out = frozenset(users.select(before_filters & ~sieve.kept)[0])
    notes = _notes(table, columns, user_column) | {
        "time_format": times and times.format,
        "rows": rows.num_rows,
        "dropped": sieve.dropped,
    }
    return Log.from_events(
        user_ids,
        Catalog(item_ids),
        user_positions[order],
        item_positions[order],
        None if times is None else times.values[order],
        name=name,
        notes=notes,
        filtered_users=rated_out.difference(user_ids),
    )


class _Sieve:
    """The rows that are still in, and how many went for each reason."""

    def __init__(self, rows: int, label: str) -> None:
        self.kept = np.ones(rows, bool)
        self.dropped: dict[str, int] = {}
        self._label = label

    def drop(self, reason: str, rows: np.ndarray) -> None:
        if count := int(np.count_nonzero(self.kept & rows)):
            self.dropped[reason] = count
            self.kept &= ~rows
        if not self.kept.any():
            raise InputError(
                f"{self._label} has no events left: {list_dropped(self.dropped)}. "
                "Check the filters and --user-col, --item-col and --time-col (none keeps the file's order)."
            )


def list_dropped(dropped: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {'row' if count == 1 else 'rows'} with {why}" for why, count in dropped.items())


def _choose_users(rows: pa.Table, candidates: list[str]) -> tuple[str, IdColumn]:
    """The likeliest column that most rows fill: where most visitors are anonymous, sessions stand in for them."""
    parsed = {}
    for name in candidates:
        parsed[name] = IdColumn.parse(rows[name], name).without_placeholders()
        if np.mean(parsed[name].positions >= 0) >= 0.5:
            return name, parsed[name]
    return max(parsed.items(), key=lambda entry: np.count_nonzero(entry[1].positions >= 0))


def _notes(table: Table, columns: Columns, user_column: str) -> dict[str, Any]:
    used = {"user": user_column} | {role: name for role, name in vars(columns).items() if isinstance(name, str)}
    others = names.matching(table.names, names.PERSON + names.VISIT)
    return {
        "format": table.format,
        "columns": used,
        "other_user_columns": [name for name in others if name not in used.values()],
    }


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed, and null where there is no value."""
    column = plain_type(column)
    if pa.types.is_floating(column.type):
        return pc.if_else(column.is_nan(), None, column)
    if not pa.types.is_large_string(column.type):
        return column
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.is_in(column, NO_VALUE), None, column)


def _is_return(quantities: pa.ChunkedArray) -> np.ndarray:
    return (
        pc.match_substring_regex(_cells(quantities).cast(pa.large_string()), NOT_POSITIVE).fill_null(False).to_numpy()
    )


def _ratings(column: pa.ChunkedArray, name: str, kept: np.ndarray) -> np.ndarray:
    """NaN where there is none."""
    texts = pc.replace_substring(pc.if_else(kept, _cells(column), None).cast(pa.large_string()), ",", ".")
    unreadable = texts.filter(pc.invert(pc.match_substring_regex(texts, r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")))
    if len(unreadable):
        raise InputError(f"The rating '{shorten(unreadable[0])}' in column '{name}' is not a number. Mend or empty it.")
    return texts.cast(pa.float64()).to_numpy()
