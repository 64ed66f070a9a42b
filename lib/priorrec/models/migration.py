"""Fitted models of an earlier format, as the current one would have stored them."""

import numpy as np

from priorrec.data.clock import SECOND, to_microseconds, unit_by_size

VERSION_1_TIMES = "log/times"


def migrated(family: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Version 1 kept times, and what models derived from them, in the coarsest unit that the log allowed."""
    if family == "hstu":  # Fitted without times, it still reads those of a newer log.
        arrays = {"state/tick": np.array(SECOND, np.float32)} | arrays
    if VERSION_1_TIMES not in arrays:
        return arrays
    arrays = dict(arrays)
    times = arrays.pop(VERSION_1_TIMES)
    unit = unit_by_size(times)
    arrays["log/microseconds"] = to_microseconds(times, unit)
    if family == "evidence":
        arrays["state/evidence/plain/time_scale"] = arrays["state/evidence/plain/time_scale"] * unit
    if family == "hstu":
        arrays["state/tick"] = np.array(unit, np.float32)
    return arrays
