"""A column of times as microseconds."""

import contextlib
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.clock import DAY, SECOND, UNITS, to_microseconds, unit_by_size
from priorrec.data.readers.dates import Unreadable, complete, parse_dates
from priorrec.data.readers.table import query, shorten
from priorrec.errors import InputError

NUMBERS = "numbers"
NUMBER = r"^-?\d+([.,]\d+)?([eE][-+]?\d+)?$"
GROUPED = "^\\d{1,3}([,. \u00a0\u202f]\\d{3}){2,}$"
ROUNDED = r"\d[.,]\d{1,5}E\+1[1-9]"
PACKED_DATE = r"^([0-3]?\d)([0-3]\d)(19[5-9]\d|20\d\d)$"  # 31012024 or 01312024. As numbers they sort wrongly.
UNIX_SECONDS = (3e8, 4.2e9)  # 1979 to 2103: numbers in this range, or 1,000 times it, are taken for Unix times.


@dataclass(frozen=True, eq=False)
class Times:
    values: np.ndarray  # int64 [rows]
    format: str
    nanoseconds: np.ndarray | None = None  # int16 [rows]: what `values` cut off, which still orders them.


def parse_times(column: pa.ChunkedArray, name: str, format: str | None, clock: pa.ChunkedArray | None) -> Times:
    """No cell of `column` is empty. If it holds bare days, `clock` adds the time, as text or in milliseconds."""
    try:
        times = _without_clock(column, name, format)
        if clock is None:
            return times
        # A sheet counts days; so does 20200131.
        days = times.values / (SECOND if times.format == NUMBERS else DAY)
        if (days % 1).any() or days.max() > 1e8:
            return times
        column = clock
        return Times(days.astype(np.int64) * DAY + _time_of_day(clock), times.format)
    except (Unreadable, pa.ArrowException) as error:
        value = shorten(column[error.row if isinstance(error, Unreadable) else 0])
        raise InputError(
            f"Cannot read the time '{value}' {'beside' if column is clock else 'in'} column '{name}'. Mend it, give "
            "the format with --time-format (as in '%d/%m/%Y %H:%M'), or keep the file's order with --time-col none."
        ) from None


def _without_clock(column: pa.ChunkedArray, name: str, format: str | None) -> Times:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        micros, format = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).to_numpy(), "dates"
    else:
        if format is None and _are_packed_dates(column):
            column = pc.replace_substring_regex(column.cast(pa.large_string()), PACKED_DATE, r"\1/\2/\3")
        if format is None and _is_number(column[0].as_py()):
            return _from_numbers(column)
        micros, format = parse_dates(column.cast(pa.large_string()), name, format)
    return Times(micros, format)


def _are_packed_dates(column: pa.ChunkedArray) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part.cast(pa.large_string()), PACKED_DATE)).as_py()
        for part in (column[:100], column)  # The first rows settle most columns at no cost.
    )


def _is_number(value: object) -> bool:
    return not isinstance(value, str) or re.fullmatch(NUMBER, re.sub(GROUPED, "0", value)) is not None


def _ungrouped(texts: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """Without the marks that a spreadsheet puts between thousands."""
    grouped = pc.match_substring_regex(texts, pattern)
    if not pc.any(grouped).as_py():
        return texts
    return pc.if_else(grouped, pc.replace_substring_regex(texts, r"\D", ""), texts)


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
    if not (fits := np.abs(values) < 2.0**63).all():
        raise Unreadable(int(fits.argmin()))
    return values if (values % 1).any() else values.astype(np.int64)


def _from_numbers(column: pa.ChunkedArray) -> Times:
    values = _numbers(column)
    # Each row's own unit, since merged exports mix seconds with milliseconds.
    edges = np.outer(1000.0 ** np.arange(len(UNITS)), UNIX_SECONDS).ravel()
    band = np.searchsorted(edges, values).astype(np.int8)
    if (band % 2).all():
        units = {name: band // 2 == at for at, name in enumerate(UNITS) if (band // 2 == at).any()}
        parts, format = {UNITS[name]: rows for name, rows in units.items()}, "Unix " + " and ".join(units)
    else:
        parts, format = {unit_by_size(values): np.ones(len(values), bool)}, NUMBERS
    micros = np.empty(len(values), np.int64)
    for unit, rows in parts.items():
        micros[rows] = to_microseconds(values[rows], unit)
    finest = parts.get(UNITS["nanoseconds"])
    return Times(micros, format, None if finest is None else np.where(finest, values % 1000, 0).astype(np.int16))


def _time_of_day(clock: pa.ChunkedArray) -> np.ndarray:
    """Microseconds; an empty cell is midnight."""
    texts = _ungrouped(pc.utf8_trim_whitespace(clock.cast(pa.large_string())), GROUPED.replace("{2,}", "+"))
    sql = """SELECT if(coalesce(text, '') = '', 0, coalesce(try_cast(text AS BIGINT) * 1000,
        epoch_us(try_strptime(text, ['%I:%M %p', '%I:%M:%S %p', '%I:%M%p'])::TIME), epoch_us(try_cast(text AS TIME))))
        FROM clocks"""
    return complete(query(sql, clocks=pa.table({"text": texts})).column(0))
