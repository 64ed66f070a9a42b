"""Stored statistics of real logs and of sampled worlds: SR-PFN's Figure 2 and Table 6, with no log at hand.

`python benchmarks/prior_statistics.py` writes the file.
"""

from pathlib import Path
from typing import Any

from priorrec.data.skew import LogStatistics
from priorrec.storage import read_json

PATH = Path(__file__).parent.parent / "results" / "prior-statistics.json"
KIND = "prior-statistics"


def real_statistics() -> dict[str, LogStatistics]:
    """By the name of the data set. Each is a target for `fit_prior`."""
    return {name: LogStatistics(**entry["statistics"]) for name, entry in _stored("logs").items()}


def real_topology() -> dict[str, dict[str, float]]:
    return {name: entry["graph"] for name, entry in _stored("logs").items()}


def world_statistics() -> list[LogStatistics]:
    """Of 100 worlds drawn from Table 3, without their CCDFs."""
    return [LogStatistics(**entry) for entry in _stored("worlds")]


def _stored(part: str) -> Any:
    return read_json(PATH, KIND)[part]
