"""Intervals from resampling users."""

from collections.abc import Sequence
from typing import Any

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


def add_intervals(results: Sequence[dict[str, Any]], means: np.ndarray, metrics: Sequence[str]) -> None:
    """Each model's intervals, and its paired differences. `means` is [RESAMPLES, models, metrics].

    `difference` is from the first model, and `ci95_from_best` from whichever is best in each metric.
    """
    first = results[0]
    best = [int(np.argmax(np.nan_to_num([result["metrics"][name] for result in results]))) for name in metrics]
    from_best = means - means[:, best, range(len(metrics))][:, None]
    for at, result in enumerate(results):
        result["ci95"] = {name: interval(means[:, at, column]) for column, name in enumerate(metrics)}
        if len(results) > 1:
            result["ci95_from_best"] = {name: interval(from_best[:, at, i]) for i, name in enumerate(metrics)}
        if at > 0:
            result["difference"] = {
                "from": first["model"],
                "metrics": {name: result["metrics"][name] - first["metrics"][name] for name in metrics},
                "ci95": {name: interval(means[:, at, i] - means[:, 0, i]) for i, name in enumerate(metrics)},
            }
