"""A log in figures."""

from typing import Any

import numpy as np

from priorrec.data.graph import graph_statistics
from priorrec.data.log import Log, require_log
from priorrec.data.skew import log_statistics


def describe(log: Log, threshold: int = 2) -> dict[str, Any]:
    """Counts, repeats, ties, skew, how the log was read, and the graph of items that `threshold` users share."""
    require_log(log, "describe")
    lengths, statistics = log.histories.lengths, log_statistics(log)
    return log.summary() | {
        "timestamps": log.histories.times is not None,
        "repeat_share": statistics.repeat_share,
        "tie_share": log.histories.tie_share,
        "history_length": {
            "mean": statistics.mean_length,
            "median": float(np.median(lengths)),
            "max": int(lengths.max()),
        },
        "skew": {
            "degree_exponent": statistics.degree_exponent,
            "degree_cutoff": statistics.degree_cutoff,
            "head_fraction": statistics.head_fraction,
        },
        "graph": graph_statistics(log, threshold),
        "reading": dict(log.notes),
    }
