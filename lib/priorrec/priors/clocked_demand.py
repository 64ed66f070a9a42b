"""The demand for each item through time: launches, shelf lives, drift, seasons and bursts."""

import numpy as np
import scipy.signal

from priorrec.priors.behaviour_catalog import FAMILY, MICRO, Items
from priorrec.priors.clocked_ranges import DemandRanges

TICKS = 240  # Demand is constant within one.
ITEM_SHARE_OF_DRIFT = 0.8  # The rest is its family's.


def draw_launches(rng: np.random.Generator, items: Items, launched_share: float) -> np.ndarray:
    """[items]: in [0, 1) for what is launched within the world's span, and below 0 for what was there before."""
    ranks = (np.argsort(np.argsort(items.era)) + rng.random(len(items.era))) / len(items.era)
    return 1 - (1 - ranks) / max(launched_share, 1e-3)


def draw_demand(
    rng: np.random.Generator, items: Items, launches: np.ndarray, shelf_life: float, drift: float, ranges: DemandRanges
) -> np.ndarray:
    """float32 [TICKS, items]: the relative chance that each item is chosen."""
    times = (np.arange(1, TICKS + 1, dtype=np.float32) / TICKS)[:, None]
    family = items.groups[FAMILY]
    wander = ITEM_SHARE_OF_DRIFT * _wander(rng, len(launches), ranges.drift_memory.draw(rng))
    of_families = _wander(rng, family.max() + 1, ranges.drift_memory.draw(rng))
    wander += (1 - ITEM_SHARE_OF_DRIFT**2) ** 0.5 * of_families[:, family]
    log_demand = items.log_popularity.astype(np.float32) + drift * wander
    log_demand += ranges.flicker.draw(rng) * _wander(rng, len(launches), 2 / TICKS)
    log_demand += _seasons(rng, items.groups[MICRO], times, ranges)
    demand = np.exp(log_demand) * _life(rng, launches, times, shelf_life, ranges)
    return (demand * _bursts(rng, len(launches), ranges)).astype(np.float32)


def _life(
    rng: np.random.Generator, launches: np.ndarray, times: np.ndarray, shelf_life: float, ranges: DemandRanges
) -> np.ndarray:
    lives = shelf_life * rng.lognormal(0, ranges.life_spread.draw(rng), len(launches))
    # What was there from the start has settled, and fades no further.
    ages = np.where(launches < 0, 1, (times - launches) / lives).astype(np.float32).clip(0)
    rise = ages / (ages + ranges.run_up.draw(rng) + 1e-6)
    level = (1 + ages) ** -ranges.fading.draw(rng) + ranges.afterlife.draw(rng) * min(shelf_life, 0.1)
    withdrawn = rng.random(len(launches)) < ranges.withdrawn_share.draw(rng)
    return rise * level * (times < np.where(withdrawn, rng.uniform(launches.clip(0), 1) + lives / 4, np.inf))


def _wander(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """[TICKS, count]: walks of variance 1 that forget their past within `memory`."""
    kept = np.exp(-1 / (memory * TICKS))
    steps = rng.standard_normal((count, TICKS), np.float32) * np.float32((1 - kept**2) ** 0.5)
    steps[:, 0] = rng.standard_normal(count)
    return scipy.signal.lfilter(np.ones(1, "f"), np.array([1, -kept], "f"), steps).T


def _seasons(rng: np.random.Generator, groups: np.ndarray, times: np.ndarray, ranges: DemandRanges) -> np.ndarray:
    heights = ranges.seasonality.draw(rng) * rng.exponential(size=groups.max() + 1)
    waves = heights * np.cos(2 * np.pi * (times * ranges.years.draw(rng) + rng.random(len(heights))))
    return (waves - heights / 2).astype(np.float32)[:, groups]


def _bursts(rng: np.random.Generator, n_items: int, ranges: DemandRanges) -> np.ndarray:
    starts, count = np.zeros((n_items, TICKS), np.float32), int(ranges.bursts.draw(rng) * n_items)
    heights = ranges.burst_height.draw(rng) * rng.exponential(size=count)
    starts[rng.integers(n_items, size=count), rng.integers(TICKS, size=count)] = heights
    kept = np.exp(-1 / (ranges.burst_length.draw(rng) * TICKS))
    return 1 + scipy.signal.lfilter(np.ones(1, "f"), np.array([1, -kept], "f"), starts).T
