"""Time in a log: int64 microseconds, from 1970 in UTC. A plain number, such as a step or a rank, counts as seconds."""

import numpy as np

MILLISECOND = 1_000
SECOND = 1_000 * MILLISECOND
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

UNITS = {"seconds": SECOND, "milliseconds": MILLISECOND, "microseconds": 1, "nanoseconds": 1e-3}
# As seconds, 1e11 is past the year 5000; as milliseconds it is 1973. So a number that large is in the next unit.
NEXT_UNIT_FROM = (1e11, 1e14, 1e17)


def unit_by_size(numbers: np.ndarray) -> float:
    """The microseconds in one of these numbers, as the largest of them shows."""
    largest = max(float(numbers.max(initial=0)), -float(numbers.min(initial=0)))
    return list(UNITS.values())[np.searchsorted(NEXT_UNIT_FROM, largest, side="right")]


def to_microseconds(numbers: np.ndarray, unit: float) -> np.ndarray:
    """Exact for whole numbers, but that nanoseconds are cut off."""
    if unit < 1:
        return numbers.astype(np.int64) // round(1 / unit)
    whole = numbers.astype(np.int64)
    if numbers.dtype.kind != "f":
        return whole * int(unit)
    return whole * int(unit) + np.round((numbers - whole) * unit).astype(np.int64)


def coarsest_unit(times: np.ndarray) -> int:
    """The longest of a second, a millisecond and a microsecond that measures every time whole."""
    return next((unit for unit in (SECOND, MILLISECOND) if not (times % unit).any()), 1)


def as_numbers(times: np.ndarray) -> np.ndarray:
    """Numbers that read back as these times: whole ones in the coarsest unit, or else seconds with a fraction."""
    unit = coarsest_unit(times)
    return times // unit if unit_by_size(times // unit) == unit else times / SECOND
