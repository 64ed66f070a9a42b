"""How unevenly events fall on items: the statistics of SR-PFN's Figure 2, for real and synthetic logs alike."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from scipy.special import zeta

from priorrec.data.log import Log

HEAD_SHARE = 0.1
MIN_TAIL = 50  # Clauset et al. (2009): an exponent from fewer values is not to be trusted.
MAX_CUTOFFS = 256
EXPONENT_RANGE = (1.001, 30.0)
CCDF_POINTS = 40


@dataclass(frozen=True)
class LogStatistics:
    """What a prior is matched to. Items without events are not counted."""

    name: str
    users: int
    items: int
    events: int
    mean_length: float
    repeat_share: float
    head_fraction: float
    degree_exponent: float | None  # None when the log is too small to have a tail.
    degree_cutoff: int | None
    ccdf_degrees: list[int] = field(default_factory=list, repr=False)
    ccdf_shares: list[float] = field(default_factory=list, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def log_statistics(log: Log) -> LogStatistics:
    exponent, cutoff = fit_power_law(log.item_counts) or (None, None)
    degrees, shares = ccdf(log.item_counts)
    shown = _spread(degrees, CCDF_POINTS)
    return LogStatistics(
        name=log.name,
        users=log.n_users,
        items=int(np.count_nonzero(log.item_counts)),
        events=log.n_events,
        mean_length=log.n_events / log.n_users,
        repeat_share=log.histories.repeat_share,
        head_fraction=head_fraction(log.item_counts),
        degree_exponent=exponent,
        degree_cutoff=cutoff,
        ccdf_degrees=degrees[shown].tolist(),
        ccdf_shares=shares[shown].tolist(),
    )


def head_fraction(counts: np.ndarray) -> float:
    """The share of events on the top tenth of the items that have any."""
    ordered = np.sort(counts[counts > 0])
    return float(ordered[-math.ceil(HEAD_SHARE * len(ordered)) :].sum() / ordered.sum())


def ccdf(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct positive count, and the share of items with at least that count."""
    degrees, items = np.unique(counts[counts > 0], return_counts=True)
    return degrees, _from_here_on(items) / items.sum()


def fit_power_law(counts: np.ndarray) -> tuple[float, int] | None:
    """The density exponent and the cut-off of a discrete power law (Clauset, Shalizi and Newman, 2009).

    The exponent above each cut-off is the maximum-likelihood one; the cut-off with the least Kolmogorov-Smirnov
    distance wins.
    """
    degrees, items = np.unique(counts[counts > 0], return_counts=True)
    tails = _from_here_on(items)
    usable = np.count_nonzero(tails[:-1] >= MIN_TAIL)
    if usable == 0:
        return None
    starts = _spread(degrees[:usable], MAX_CUTOFFS)
    exponents = _likeliest_exponents(degrees[starts], (_from_here_on(items * np.log(degrees)) / tails)[starts])
    distances = []
    for start, exponent in zip(starts, exponents, strict=True):
        expected = zeta(exponent, degrees[start:])
        distances.append(np.abs(tails[start:] / tails[start] - expected / expected[0]).max())
    best = np.argmin(distances)
    return float(exponents[best]), int(degrees[starts[best]])


def _likeliest_exponents(cutoffs: np.ndarray, mean_logs: np.ndarray) -> np.ndarray:
    """Bisect on the slope of the log-likelihood, `-log zeta(a, cutoff) - a * mean_log`, which is concave."""
    low, high = (np.full(len(cutoffs), bound) for bound in EXPONENT_RANGE)
    step = 1e-5
    for _ in range(24):
        middle = (low + high) / 2
        rising = np.log(zeta(middle - step, cutoffs) / zeta(middle + step, cutoffs)) / (2 * step) > mean_logs
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return (low + high) / 2


def _from_here_on(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1])[::-1]


def _spread(degrees: np.ndarray, count: int) -> np.ndarray:
    """The positions of at most `count` of the sorted degrees, evenly spread on a log scale."""
    if len(degrees) <= count:
        return np.arange(len(degrees))
    return np.unique(np.searchsorted(degrees, np.geomspace(degrees[0], degrees[-1], count)))
