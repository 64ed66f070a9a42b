"""Random numbers that are a function of a key and a counter, and truncated power laws.

With no generator state, a user's draws do not depend on who was drawn before, on the batch or on the thread.
"""

import numpy as np

from priorrec.parallel import kernel


@kernel
def subkey(key: int, counter: int) -> np.int64:
    """SplitMix64's output number `counter` for the seed `key`."""
    bits = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))


@kernel
def uniform(key: int, counter: int) -> float:
    """In [0, 1)."""
    return (subkey(key, counter) >> 11) / 2.0**52


def power_law(quantiles: np.ndarray, exponent: float, high: float) -> np.ndarray:
    """The quantile function of the density `x ** -exponent` on [1, high]."""
    if abs(exponent - 1) < 1e-9:
        return high**quantiles
    return (1 + quantiles * (high ** (1 - exponent) - 1)) ** (1 / (1 - exponent))
