"""Finding block-model settings whose worlds have the statistics of a given log."""

import math
import statistics
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np
import pandas as pd

from priorrec.data.log import Log
from priorrec.data.skew import MIN_TAIL, LogStatistics, log_statistics
from priorrec.errors import InputError
from priorrec.priors.hdcsbm import FULL_LENGTH, BlockModelPrior
from priorrec.progress import progress

# A larger log is matched at a smaller scale, with as many events per item.
MAX_EVENTS = 300_000
MAX_ITEMS = 25_600
CORRECTIONS = 6
TRIAL_WORLDS = 4
CHECK_WORLDS = 5
SHAPES = (-0.9, -0.8, -0.7, -0.6, -0.4, 0.0, 0.25, 0.5, 0.7, 0.8, 0.9)
REFINEMENTS = (-0.1, -0.06, -0.03, 0.03, 0.06, 0.1)

# How far a statistic may be from its target: as a difference, plus as a share of the target.
TOLERANCES = {
    "head_fraction": (0.02, 0.0),
    "degree_exponent": (0.0, 0.1),
    "repeat_share": (0.02, 0.0),
    "mean_length": (0.0, 0.05),
    "items": (0.0, 0.1),
    "users": (0.0, 0.1),
}


@dataclass(frozen=True)
class PriorFit:
    prior: BlockModelPrior
    target: LogStatistics
    achieved: LogStatistics  # Medians over five worlds that the search did not see.

    def to_frame(self) -> pd.DataFrame:
        """`statistic, target, achieved, matched`."""
        rows = [(name, getattr(self.target, name), getattr(self.achieved, name)) for name in TOLERANCES]
        matched = [_miss(name, self.achieved, self.target) <= 1 for name in TOLERANCES]
        return pd.DataFrame(rows, columns=["statistic", "target", "achieved"]).assign(matched=matched)

    @property
    def unmatched(self) -> list[str]:
        """A sentence for each statistic that is outside its tolerance."""
        return [
            f"{name.replace('_', ' ').capitalize()}: the log has {wanted:,.6g}, the worlds {got:,.6g}."
            for name, wanted, got, matched in self.to_frame().round(3).itertuples(index=False)
            if not matched
        ]

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, float_format="{:,.6g}".format)


def fit_prior(target: Log | LogStatistics, *, seed: int = 0) -> PriorFit:
    """Match a log, or its stored statistics.

    For each shape of the propensity law, γ is solved for the head fraction, which responds smoothly. The measured
    exponent jumps with its fitted cut-off, so it only chooses among the shapes.
    """
    wanted = log_statistics(target) if isinstance(target, Log) else target
    if not isinstance(wanted, LogStatistics):
        raise InputError(f"fit_prior takes a Log or its statistics, not a {type(target).__name__}. Use read_log first.")
    if wanted.degree_exponent is None:
        raise InputError(f"The log has no tail to match. It needs at least {MIN_TAIL} items of unequal popularity.")
    scale = min(1.0, MAX_EVENTS / wanted.events, MAX_ITEMS / wanted.items)
    n_items = max(MIN_TAIL, round(wanted.items * scale))
    start = _with_mean_length(wanted.mean_length).replace(n_users=math.ceil(wanted.users * scale), n_items=n_items)
    trials: list[tuple[float, float, BlockModelPrior]] = []
    for step in progress(range(len(SHAPES) + len(REFINEMENTS)), f"Matching {wanted.name}"):
        shape = (
            SHAPES[step]
            if step < len(SHAPES)
            else min(trials[: len(SHAPES)], key=itemgetter(0))[1] + REFINEMENTS[step - len(SHAPES)]
        )
        prior = _corrected(_shaped(start, shape), wanted, seed)
        worlds = _measure(prior, seed + 1, TRIAL_WORLDS)
        misses = [_miss(name, world, wanted) for world in worlds for name in ("head_fraction", "degree_exponent")]
        trials.append((float(np.mean(np.minimum(misses, 4) ** 2)), shape, prior))
    best = min(trials, key=itemgetter(0))[2]
    return PriorFit(best, wanted, _median(_measure(best, seed + 1 + TRIAL_WORLDS, CHECK_WORLDS)))


def _with_mean_length(mean: float) -> BlockModelPrior:
    """The mean falls as the length exponent rises, so take the nearest on a fine grid."""
    longest = min(mean * 5, 10 * FULL_LENGTH) if mean > 3.5 else 4
    base = BlockModelPrior(length_factor=longest / FULL_LENGTH, pool_ratio=1.0, mean_degree=32)
    options = [base.replace(length_exponent=exponent) for exponent in np.linspace(0, 5, 251).round(2)]
    return min(options, key=lambda prior: abs(np.dot(*prior.length_distribution()) - mean))


def _shaped(prior: BlockModelPrior, shape: float) -> BlockModelPrior:
    """One scale for the propensity law: towards -1 its top is cut ever lower, towards 1 ever more items are rare."""
    return prior.replace(
        max_propensity=round(1000 * 125 ** min(shape, 0)), rare_share=round(1 - 20 ** -max(shape, 0), 3)
    )


def _corrected(prior: BlockModelPrior, wanted: LogStatistics, seed: int) -> BlockModelPrior:
    """Move γ to the head fraction, stickiness to the repeats and the catalogue to the number of items with events."""
    n_active = prior.n_items
    heads: list[tuple[float, float]] = []
    repeats: list[tuple[float, float]] = []
    for _ in range(CORRECTIONS):
        world = log_statistics(prior.sample(seed).log)
        heads.append((prior.degree_exponent, wanted.head_fraction - world.head_fraction))
        repeats.append((prior.stickiness, world.repeat_share - wanted.repeat_share))
        prior = prior.replace(
            degree_exponent=np.clip(_secant_step(heads, 0.25), 1.5, 6).round(3),
            stickiness=np.clip(_secant_step(repeats, 0.6), 0, 2).round(3),
            n_items=min(round(prior.n_items * n_active / world.items), 3 * n_active),
        )
    return prior


def _secant_step(points: list[tuple[float, float]], usual_slope: float) -> float:
    """Towards the root of a rising function. Other settings move too, so the slope is kept near the usual one."""
    (x, y), (earlier_x, earlier_y) = points[-1], points[max(len(points) - 2, 0)]
    slope = (y - earlier_y) / (x - earlier_x) if x != earlier_x else usual_slope
    return x - y / min(max(slope, usual_slope / 4), usual_slope * 3)


def _measure(prior: BlockModelPrior, first_seed: int, count: int) -> list[LogStatistics]:
    return [log_statistics(prior.sample(first_seed + offset).log) for offset in range(count)]


def _median(worlds: list[LogStatistics]) -> LogStatistics:
    """The first world's CCDF, with the median of every figure that the worlds have."""
    names = (*TOLERANCES, "events", "degree_cutoff")
    found = {name: [value for world in worlds if (value := getattr(world, name)) is not None] for name in names}
    return replace(worlds[0], **{name: statistics.median_low(values) for name, values in found.items() if values})


def _miss(name: str, world: LogStatistics, wanted: LogStatistics) -> float:
    """The distance from the target in tolerances: up to 1 is a match."""
    got, target = getattr(world, name), getattr(wanted, name)
    difference, share = TOLERANCES[name]
    return math.inf if got is None else abs(got - target) / (difference + share * target)
