"""Intervals from resampling users."""

import numpy as np

RESAMPLES = 1000


def bootstrap_means(values: np.ndarray, seed: int) -> np.ndarray:
    """[RESAMPLES, series] from `values` [series, users]. All series share each resample, so differences are paired."""
    rng = np.random.default_rng(seed)
    n_users = values.shape[1]
    # Users who score zero everywhere add nothing, so only the draws that land on the others are made.
    scoring = np.ascontiguousarray(values[:, values.any(axis=0)], np.float32)
    n_scoring = scoring.shape[1]
    sums = [
        scoring @ np.bincount(rng.integers(max(n_scoring, 1), size=draws), minlength=n_scoring).astype(np.float32)
        for draws in rng.binomial(n_users, n_scoring / n_users, RESAMPLES)
    ]
    return np.array(sums, np.float64) / n_users


def interval(means: np.ndarray) -> list[float]:
    return np.quantile(means, [0.025, 0.975]).tolist()
