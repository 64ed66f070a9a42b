"""The order in which a log lists the events of one visit: tracks of an album, or a basket sorted by article number.

Each step within a visit says that one item is listed before another. Expectation propagation turns these into a
Gaussian place for every item, as TrueSkill turns games into ratings.
"""

import math

import numpy as np

from priorrec.data.histories import Histories
from priorrec.parallel import kernel

NOISE = 0.03  # Of one comparison. Places start with a deviation of 1.
SWEEPS = 16
MAX_STEPS = 1_000_000


def estimate_listing(histories: Histories, n_items: int) -> tuple[np.ndarray, float]:
    """float32 [items, 2]: each place's mean and variance. And how well other steps foretell a step, from 0 to 1."""
    if histories.times is None:
        return np.zeros((0, 2), np.float32), 0.0
    items, steps = histories.items, histories.tied_steps()
    steps = steps[items[steps] != items[steps + 1]]
    steps = steps[:: len(steps) // MAX_STEPS + 1]
    precision, shift, agreement = _propagate(items[steps], items[steps + 1], n_items)
    return np.stack([shift / precision, 1 / precision], axis=1, dtype=np.float32), agreement / (len(steps) + 50)


@kernel
def _propagate(earlier: np.ndarray, later: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Each place's precision, and its mean times that. Each step's own message is taken out before it is renewed."""
    precision, shift = np.ones(n_items), np.zeros(n_items)
    messages = np.zeros((len(earlier), 2, 2))
    means, variances = np.empty(2), np.empty(2)
    agreement = 0.0
    for _ in range(SWEEPS):
        agreement = 0.0
        for step in range(len(earlier)):
            pair = (earlier[step], later[step])
            for side in range(2):
                variances[side] = 1 / (precision[pair[side]] - messages[step, side, 0])
                means[side] = (shift[pair[side]] - messages[step, side, 1]) * variances[side]
            spread = math.sqrt(variances[0] + variances[1] + NOISE**2)
            margin = max((means[1] - means[0]) / spread, -5.0)
            chance = math.erfc(-margin / math.sqrt(2)) / 2
            pull = math.exp(-(margin**2) / 2) / math.sqrt(2 * math.pi) / chance
            agreement += 2 * chance - 1
            for side in range(2):
                item, mean, variance = pair[side], means[side], variances[side]
                precision[item] = 1 / (variance * (1 - variance / spread**2 * pull * (pull + margin)))
                shift[item] = (mean + (2 * side - 1) * variance / spread * pull) * precision[item]
                messages[step, side, 0] = precision[item] - 1 / variance
                messages[step, side, 1] = shift[item] - mean / variance
    return precision, shift, max(agreement, 0.0)
