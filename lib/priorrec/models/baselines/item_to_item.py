"""Models that sum a table's rows over the history, and choose their few settings on validation events."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout, hold_out_last
from priorrec.models.base import ModelConfig, Recommender, pick
from priorrec.models.metrics import rank_in_scores
from priorrec.models.ranking import Eligibility, resolve_seen
from priorrec.parallel import map_ranges

VALIDATION_USERS = 10_000
SCORES_PER_TASK = 2**20
Table = TypeVar("Table")
Settings = dict[str, float]


@dataclass(frozen=True, kw_only=True)
class ItemToItemConfig(ModelConfig):
    """A setting left at None is chosen from the model's grid."""

    decay: float | None = setting(None, low=0, high=1)  # An event's weight, relative to the event after it.
    popularity: float | None = None  # The weight of log(1 + the item's events).


class ItemToItem(Recommender, Generic[Table]):
    # The values to try: `decay`, `popularity`, and whatever the table depends on. The first wins a tie.
    grid: ClassVar[Mapping[str, tuple[float, ...]]]
    table: Table
    scores_compare = True

    @abstractmethod
    def _tables(self, log: Log, options: Mapping[str, tuple[float, ...]]) -> Iterator[tuple[Settings, Table]]:
        """A table for each combination of its options."""

    @abstractmethod
    def _evidence(self, table: Table, histories: Histories, decay: float) -> np.ndarray:
        """float32 [rows, items]."""

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        given = self.config.to_dict()
        options = {name: values if given[name] is None else (given[name],) for name, values in self.grid.items()}
        chosen = {name: values[0] for name, values in options.items()}
        if any(len(values) > 1 for values in options.values()):
            part, holdout = (log, valid) if valid else hold_out_last(log)
            if holdout:
                trials = self._trials(part, holdout.sample(VALIDATION_USERS, self.config.seed), options)
                self.notes["valid_ndcg@10"], chosen, self.table = max(trials, key=lambda trial: trial[0])
        self.notes |= chosen
        if not valid or "valid_ndcg@10" not in self.notes:
            _, self.table = next(self._tables(log, {name: (value,) for name, value in chosen.items()}))

    def _update(self, log: Log) -> None:
        """Count again, with the settings that the fit chose."""
        _, self.table = next(self._tables(log, {name: (self.notes[name],) for name in self.grid}))

    def _trials(
        self, log: Log, holdout: Holdout, options: Mapping[str, tuple[float, ...]]
    ) -> Iterator[tuple[float, Settings, Table]]:
        pairs = list(itertools.product(options["decay"], options["popularity"]))
        for settings, table in self._tables(log, options):
            for (decay, popularity), ndcg in zip(pairs, self._validate(log, holdout, table, options), strict=True):
                yield float(ndcg), settings | {"decay": decay, "popularity": popularity}, table

    def _validate(self, log: Log, holdout: Holdout, table: Table, options: Mapping[str, Any]) -> np.ndarray:
        """NDCG@10 for each decay and popularity weight. Few rows at a time, so that their scores stay in the cache."""
        eligible = Eligibility(resolve_seen("auto", log) == "removed", np.ones(log.n_items, bool))
        priors = [weight * _log_counts(log) for weight in options["popularity"]]

        def totals(start: int, stop: int) -> list[float]:
            batch, sums = holdout.take(slice(start, stop)), []
            for decay in options["decay"]:
                evidence = eligible.strike(self._evidence(table, batch.histories, decay), batch.histories)
                sums += [rank_in_scores(evidence + prior, batch).metric("ndcg@10").sum() for prior in priors]
            return sums

        return np.sum(map_ranges(totals, len(holdout), max(16, SCORES_PER_TASK // log.n_items)), axis=0) / len(holdout)

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        log_counts = _log_counts(self.log)
        scores = self._evidence(self.table, histories, self.notes["decay"])
        scores += self.notes["popularity"] * log_counts
        scores[histories.lengths == 0] = log_counts  # A negative weight corrects evidence, and here there is none.
        return pick(scores, candidates)

    def _score_without_history(self, history: Histories, candidates: np.ndarray) -> np.ndarray:
        return self.notes["popularity"] * _log_counts(self.log)[candidates]


def _log_counts(log: Log) -> np.ndarray:
    return np.log1p(log.item_counts, dtype=np.float32)
