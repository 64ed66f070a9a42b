"""Fit and measure several models under one protocol."""

import numbers
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorrec.data.log import Log, require_log
from priorrec.data.splits import Split
from priorrec.errors import InputError
from priorrec.evaluation.bootstrap import bootstrap_means, interval
from priorrec.evaluation.protocol import Protocol, draw_negatives
from priorrec.evaluation.report import Evaluation
from priorrec.evaluation.slices import describe_lists, user_slices
from priorrec.models.base import Recommender
from priorrec.models.metrics import METRICS, Ranks, rank_targets
from priorrec.models.ranking import resolve_seen
from priorrec.models.registry import ModelSpec, make_model
from priorrec.provenance import provenance


def evaluate(
    log: Log,
    models: ModelSpec | Sequence[ModelSpec] = "evidence",
    protocol: Protocol | None = None,
    *,
    seeds: int = 1,
    **options: Any,
) -> Evaluation:
    """Options are those of `Protocol`: `evaluate(log, ["evidence", "ease"], negatives=99)`.

    Every model is fitted afresh on the training events, a fitted one too. `seeds` repeats each fit.
    """
    require_log(log, "evaluate")
    specs = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not specs:
        raise InputError("Nothing to evaluate. Give at least one model.")
    if not isinstance(seeds, numbers.Integral) or seeds < 1:
        raise InputError(f"seeds is {seeds!r}; it must be a whole number, at least 1.")
    if not isinstance(protocol, Protocol | None):
        raise InputError(f"protocol is {protocol!r}. Give a Protocol, or its options by name, as in split='temporal'.")
    templates = [make_model(spec) for spec in specs]
    exam = Exam.prepare(log, (protocol or Protocol()).replace(**options))
    results, per_user = zip(*(exam.repeat(template, seeds) for template in templates), strict=True)
    _add_intervals(results, np.stack(per_user), exam.protocol.seed)
    return Evaluation(log.summary(), exam.describe(log), list(results), **provenance())


@dataclass(frozen=True, eq=False)
class Exam:
    """A log, split and sampled once, so that every model meets the same questions."""

    protocol: Protocol
    split: Split
    negatives: np.ndarray | None

    @classmethod
    def prepare(cls, log: Log, protocol: Protocol) -> "Exam":
        split = protocol.apply(log)
        count = protocol.negatives
        negatives = None if count is None else draw_negatives(split.test, split.train.n_items, count, protocol.seed)
        return cls(protocol.replace(seen=resolve_seen(protocol.seen, split.train)), split, negatives)

    def describe(self, log: Log) -> dict[str, Any]:
        test = self.split.test
        return self.protocol.to_dict() | {
            "users_scored": len(test),
            "users_not_scored": log.n_users - len(test),
            "unknown_targets": int((test.targets.items < 0).sum()),
            "repeat_targets": int(test.histories.contains(test.targets.rows, test.targets.items).sum()),
        }

    def fit(self, template: Recommender, run: int = 0) -> Recommender:
        """A new model with the template's settings. The protocol's seed and the run's number are added to its seed."""
        model = make_model(template, seed=template.config.seed + self.protocol.seed + run)
        return model.fit(self.split.train, self.split.valid)

    def rank(self, model: Recommender) -> Ranks:
        """The test targets' places under a model that was fitted on `split.train`."""
        return rank_targets(model, self.split.test, self.protocol.seen == "removed", self.negatives)

    def repeat(self, template: Recommender, seeds: int) -> tuple[dict[str, Any], np.ndarray]:
        """One model's result, and its [metrics, users] averaged over the seeds."""
        text = template.uses_text and self.split.train.catalog.content_vectors is not None  # Embeds before the clock.
        runs, lists, clocks = [], [], []
        for run in range(seeds):
            started = time.perf_counter()
            model = self.fit(template, run)
            fitted = time.perf_counter()
            ranks = self.rank(model)
            clocks.append((fitted - started, time.perf_counter() - fitted))
            runs.append(ranks.metrics())
            lists.append(describe_lists(ranks.top, self.split.train))
        values = np.mean(runs, axis=0)
        result = {
            "model": template.name,
            "text": text,
            "metrics": _by_metric(values.mean(axis=1)),
            "seconds": dict(zip(("fit", "score"), np.mean(clocks, axis=0).tolist(), strict=True)),
            "slices": {
                name: {"users": int(mask.sum()), **_by_metric(values[:, mask].mean(axis=1))}
                for name, mask in user_slices(self.split).items()
            },
            "seeds": seeds,
            "config": template.config.to_dict(),
            "notes": model.notes,
        }
        if self.negatives is None:  # The best of a few sampled items is not a list that anyone would be shown.
            result["lists"] = {name: float(np.mean([figures[name] for figures in lists])) for name in lists[0]}
        if seeds > 1:
            result["std"] = _by_metric(np.mean(runs, axis=2).std(axis=0, ddof=1))
        return result, values


def _by_metric(values: np.ndarray) -> dict[str, float]:
    return dict(zip(METRICS, values.tolist(), strict=True))


def _add_intervals(results: Sequence[dict[str, Any]], per_user: np.ndarray, seed: int) -> None:
    """Each model's intervals, and its paired difference from the first. `per_user` is [models, metrics, users]."""
    means = bootstrap_means(per_user.reshape(-1, per_user.shape[2]), seed).reshape(-1, *per_user.shape[:2])
    first = results[0]
    for at, result in enumerate(results):
        result["ci95"] = {name: interval(means[:, at, column]) for column, name in enumerate(METRICS)}
        if at > 0:
            result["difference"] = {
                "from": first["model"],
                "metrics": {name: result["metrics"][name] - first["metrics"][name] for name in METRICS},
                "ci95": {name: interval(means[:, at, i] - means[:, 0, i]) for i, name in enumerate(METRICS)},
            }
