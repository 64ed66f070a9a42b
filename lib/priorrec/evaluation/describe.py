"""A log in figures."""

from typing import Any

import numpy as np

from priorrec.data.log import Log


def describe(log: Log) -> dict[str, Any]:
    """Counts, repeats and ties, and how the log was read."""
    lengths = log.histories.lengths
    return log.summary() | {
        "timestamps": log.histories.times is not None,
        "repeat_share": log.histories.repeat_share,
        "tie_share": log.histories.tie_share,
        "history_length": {
            "mean": float(lengths.mean()),
            "median": float(np.median(lengths)),
            "max": int(max(lengths)),
        },
        "reading": dict(log.notes),
    }
