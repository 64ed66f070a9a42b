"""A column of times as 64-bit integers: seconds if that loses nothing, else milli-, micro- or nanoseconds."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.readers.table import query, shorten
from priorrec.errors import InputError

ISO, NUMBERS = "ISO 8601", "numbers"
DAY = 86_400
NUMBER = r"^-?\d+([.,]\d+)?([eE][-+]?\d+)?$"
GROUPED = "^\\d{1,3}([,. \u00a0\u202f]\\d{3}){2,}$"
ROUNDED = r"\d[.,]\d{1,5}E\+1[1-9]"
CLOCKS = [
    "",
    *(f" {clock}" for clock in ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S %z")),
]
PLAIN_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y"]
PLAIN_DATES += ["%d-%b-%y", "%a %d %b %Y", "%m %d %Y"]
MONTH_FIRST = [f"%m{mark}%d{mark}{year}" for mark in "/-." for year in ("%Y", "%y")]
DAY_FIRST = [f"%d{mark}%m{mark}{year}" for mark in "/-." for year in ("%Y", "%y")]
UNIX_SECONDS = (3e8, 4.2e9)  # 1979 to 2103: numbers in this range, or 1,000 times it, are taken for Unix times.
UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")


@dataclass(frozen=True, eq=False)
class Times:
    values: np.ndarray  # int64 [rows]
    format: str


class _Unreadable(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def parse_times(column: pa.ChunkedArray, name: str, format: str | None, clock: pa.ChunkedArray | None) -> Times:
    """No cell of `column` is empty. If it holds bare days, `clock` adds the time, as text or in milliseconds."""
    try:
        times = _without_clock(column, name, format)
        days = times.values if times.format == NUMBERS else times.values / DAY
        if clock is None or (days % 1).any() or days.max() > 1e8:
            return times
        column = clock
        return Times(_coarsest(days.astype(np.int64) * DAY * 10**6 + _time_of_day(clock), steps=2), times.format)
    except (_Unreadable, pa.ArrowException) as error:
        value = shorten(column[error.row if isinstance(error, _Unreadable) else 0])
        raise InputError(
            f"Cannot read the time '{value}' {'beside' if column is clock else 'in'} column '{name}'. Mend it, give "
            "the format with --time-format (as in '%d/%m/%Y %H:%M'), or keep the file's order with --time-col none."
        ) from None


def _without_clock(column: pa.ChunkedArray, name: str, format: str | None) -> Times:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        micros, format = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).to_numpy(), "dates"
    else:
        if format is None and _is_number(column[0].as_py()):
            return _from_numbers(column)
        micros, format = _from_text(column.cast(pa.large_string()), name, format)
    return Times(_coarsest(micros, steps=2), format)


def _is_number(value: object) -> bool:
    return not isinstance(value, str) or re.fullmatch(NUMBER, re.sub(GROUPED, "0", value)) is not None


def _ungrouped(texts: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """Without the marks that a spreadsheet puts between thousands."""
    grouped = pc.match_substring_regex(texts, pattern)
    return (
        pc.if_else(grouped, pc.replace_substring_regex(texts, r"\D", ""), texts) if pc.any(grouped).as_py() else texts
    )


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    """int64 where that loses nothing, else float64."""
    with contextlib.suppress(pa.ArrowInvalid):
        return column.cast(pa.int64()).to_numpy()
    if pa.types.is_large_string(column.type):
        if re.fullmatch(ROUNDED, column[0].as_py()):
            raise InputError(
                f"A spreadsheet has rounded the times, as in {column[0]}, so their order is lost. "
                "Export it again with that column formatted as text."
            )
        column = pc.replace_substring(_ungrouped(column, GROUPED), ",", ".")
        column = pc.if_else(pc.match_substring_regex(column, NUMBER), column, None)
    values = column.cast(pa.float64()).to_numpy()
    for row in np.flatnonzero(~(np.abs(values) < 2.0**63))[:1]:
        raise _Unreadable(int(row))
    return values if (values % 1).any() else values.astype(np.int64)


def _from_numbers(column: pa.ChunkedArray) -> Times:
    values = _numbers(column)
    fractional = values.dtype.kind == "f"
    # Each row's own unit, since merged exports mix seconds with milliseconds.
    edges = np.outer(1000.0 ** np.arange(len(UNITS)), UNIX_SECONDS).ravel()
    band = np.searchsorted(edges, values).astype(np.int8)
    if not (band % 2).all():
        scale = 10 ** min(6, 18 - len(str(int(np.abs(values).max())))) if fractional else 1
        return Times(np.round(values * max(scale, 1)).astype(np.int64), NUMBERS)
    units = np.flatnonzero(np.bincount(band)) // 2
    finest = max(units[-1], 2 * fractional)
    values = np.round(values * (1000 ** np.maximum(finest - np.arange(len(UNITS)), 0))[band // 2]).astype(np.int64)
    return Times(_coarsest(values, steps=finest), "Unix " + " and ".join(UNITS[unit] for unit in units))


def _coarsest(values: np.ndarray, steps: int) -> np.ndarray:
    """So that the same instants give the same log, whatever unit they were written in."""
    for _ in range(steps):
        if (values % 1000).any():
            break
        values = values // 1000
    return values


def _from_text(texts: pa.ChunkedArray, name: str, format: str | None) -> tuple[np.ndarray, str]:
    if format is not None:
        try:
            return _complete(_apply(texts, format)), format
        except duckdb.Error as error:
            raise InputError(f"'{format}' is not a time format. Write it as in '%d/%m/%Y %H:%M'.") from error
    for zone in (None, "UTC"):  # Arrow reads strict ISO, all with or all without an offset, many times faster.
        with contextlib.suppress(pa.ArrowInvalid):
            return texts.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy(), ISO
    texts = pc.replace_substring(pc.replace_substring(texts, ", ", " "), "\u202f", " ")
    readings, failures = [], []
    for dates in (MONTH_FIRST, DAY_FIRST):
        try:
            micros, used = _read_all(texts, dates + PLAIN_DATES)
        except _Unreadable as failure:
            failures.append(failure)
            continue
        if not any(date in used for date in dates):
            return micros, used
        readings.append((micros, used))
    if not readings:
        raise max(failures, key=lambda failure: failure.row)
    return readings[0] if len(readings) == 1 else _either(texts, name, *readings)


def _either(
    texts: pa.ChunkedArray, name: str, month_first: tuple[np.ndarray, str], day_first: tuple[np.ndarray, str]
) -> tuple[np.ndarray, str]:
    """No day in the column is above 12. That is harmless only if both readings give the events one order."""
    order = np.argsort(month_first[0], kind="stable")
    swaps = np.flatnonzero(np.diff(day_first[0][order]) < 0)
    if len(swaps):
        earlier, later = (shorten(texts[order[swaps[0] + step]]) for step in (0, 1))
        raise InputError(
            f"Column '{name}' does not show whether the day or the month comes first, so '{earlier}' may be before "
            f"or after '{later}'. Pass --time-format '{day_first[1]}' or --time-format '{month_first[1]}'."
        )
    return month_first[0], f"{month_first[1]} (day first would give the same order)"


def _read_all(texts: pa.ChunkedArray, dates: list[str]) -> tuple[np.ndarray, str]:
    """The first row still unread picks the next format, so a column may mix them, as in dates without midnight."""
    unused = [ISO, *(date + clock for date in dates for clock in CLOCKS)]
    micros, unread, used = np.zeros(len(texts), np.int64), np.arange(len(texts)), []
    while len(unread):
        format = next((format for format in unused if _fits(texts[0].as_py(), format)), None)
        if format is None:
            raise _Unreadable(int(unread[0]))
        unused.remove(format)
        parsed = _apply(texts, format)
        micros[unread] = parsed.fill_null(0).to_numpy()
        unread, texts = unread[parsed.is_null().to_numpy()], texts.filter(parsed.is_null())
        used += [format] * (parsed.null_count < len(parsed))
    return micros, " and ".join(used)


def _fits(text: str, format: str) -> bool:
    if format == ISO:
        return text[:4].isdecimal()
    try:
        datetime.strptime(text, format)
    except ValueError:
        return False
    return True


def _apply(texts: pa.ChunkedArray, format: str) -> pa.ChunkedArray:
    """Microseconds, null where the format does not fit. A year below 1000 means that a day was taken for it."""
    instant = "try_cast(text AS TIMESTAMPTZ)" if format == ISO else "try_strptime(text, ?)"
    sql = f"SELECT if(t > -30e15, t, NULL) FROM (SELECT epoch_us({instant}) AS t FROM texts)"
    return query(sql, [] if format == ISO else [format], texts=pa.table({"text": texts})).column(0)


def _time_of_day(clock: pa.ChunkedArray) -> np.ndarray:
    """Microseconds; an empty cell is midnight."""
    texts = _ungrouped(pc.utf8_trim_whitespace(clock.cast(pa.large_string())), GROUPED.replace("{2,}", "+"))
    sql = """SELECT if(coalesce(text, '') = '', 0, coalesce(try_cast(text AS BIGINT) * 1000,
        epoch_us(try_strptime(text, ['%I:%M %p', '%I:%M:%S %p', '%I:%M%p'])::TIME), epoch_us(try_cast(text AS TIME))))
        FROM clocks"""
    return _complete(query(sql, clocks=pa.table({"text": texts})).column(0))


def _complete(micros: pa.ChunkedArray) -> np.ndarray:
    if micros.null_count:
        raise _Unreadable(pc.index(micros.is_null(), True).as_py())
    return micros.to_numpy()
