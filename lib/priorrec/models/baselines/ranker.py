"""What a practitioner builds in a day: candidates, time-aware features, and LambdaRank on the log's last windows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.splits import Holdout
from priorrec.errors import import_extra
from priorrec.models.base import Recommender
from priorrec.models.baselines.ranker_features import ItemFigures, Pairs, first_guess
from priorrec.models.baselines.snapshot import Snapshot, WindowConfig
from priorrec.models.ranking import FIRST_SHORTLIST, Eligibility
from priorrec.parallel import map_ranges, thread_count
from priorrec.progress import progress
from priorrec.storage import pack_texts, unpack_texts

CELLS_PER_TASK = 2**21
PAIRS_PER_TASK = 2**17
LIGHTGBM = {
    "objective": "lambdarank",
    "min_data_in_leaf": 100,
    "max_bin": 63,
    "feature_fraction": 0.7,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True, kw_only=True)
class RankerConfig(WindowConfig):
    windows: int = setting(9, 1, 1000)  # How many of the last ones it learns from.
    users_per_window: int = setting(5000, low=1)
    trees: int = setting(120, low=1)
    leaves: int = setting(15, 2, 2**17)
    shrinkage: float = setting(0.06, 1e-6, 1)


class Lists(NamedTuple):
    """Candidate lists with at least one target each, laid end to end."""

    features: np.ndarray  # float32 [pairs, features]
    guesses: np.ndarray  # [pairs]
    labels: np.ndarray  # bool [pairs]
    lengths: np.ndarray  # [lists]


class Ranker(Recommender):
    family = "ranker"
    default_config = RankerConfig()
    uses_times = True

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        import_extra("lightgbm", "ranker")  # Before any other model of a comparison is fitted.

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        config, snapshot = self.config, Snapshot.of(log, self.config.window_days)
        windows = progress(range(1, config.windows + 1), "Building the ranker's examples")
        parts = [part for back in windows for part in self._examples(*snapshot.earlier(back))]
        n_lists = sum(len(part.lengths) for part in parts)
        self.notes |= {"window_days": snapshot.window_days, "training_lists": n_lists}
        self._booster = self._train(Lists(*map(np.concatenate, zip(*parts, strict=True)))) if n_lists else None
        self._figures = ItemFigures(snapshot)

    def _update(self, log: Log) -> None:
        """The trees stay, and read the figures of the longer log."""
        self._figures = ItemFigures(Snapshot.of(log, self.notes["window_days"]))

    def _examples(self, snapshot: Snapshot, holdout: Holdout) -> list[Lists]:
        if len(holdout) == 0:
            return []
        figures, holdout = ItemFigures(snapshot), holdout.sample(self.config.users_per_window, self.config.seed)
        # An item that was not yet there would be given away by its lack of events.
        eligible = Eligibility(self.eligibility().remove_seen, figures.had.sum(axis=0) > 0)

        def lists(start: int, stop: int) -> Lists:
            batch = holdout.take(slice(start, stop))
            pairs = Pairs(figures, batch.histories)
            candidates = pairs.candidates(eligible, FIRST_SHORTLIST, self.log.catalog.id_hashes)
            hits = batch.targets.contains(np.arange(len(batch))[:, None], candidates)
            kept = (candidates >= 0) & hits.any(axis=1, keepdims=True)
            features = pairs.features(np.nonzero(kept)[0], candidates[kept])
            return Lists(_table(features), first_guess(features), hits[kept], kept.sum(axis=1)[hits.any(axis=1)])

        return map_ranges(lists, len(holdout), self._rows_per_task())

    def _train(self, lists: Lists) -> Any:
        lightgbm, config = import_extra("lightgbm", "ranker"), self.config
        settings = {"num_leaves": config.leaves, "learning_rate": config.shrinkage, "seed": config.seed}
        data = lightgbm.Dataset(lists.features, lists.labels, group=lists.lengths, init_score=lists.guesses)
        return lightgbm.train(LIGHTGBM | settings | {"num_threads": thread_count()}, data, config.trees)

    def _rows_per_task(self, candidates: int = 1) -> int:
        cells = max(self.log.n_items, self.log.n_users)
        return max(1, min(CELLS_PER_TASK // cells, PAIRS_PER_TASK // max(candidates, 1)))

    def shortlist(self, histories: Histories, eligible: Eligibility, at_least: int) -> np.ndarray:
        def best(start: int, stop: int) -> np.ndarray:
            pairs = Pairs(self._figures, histories.take(slice(start, stop)))
            return pairs.candidates(eligible, at_least, self.log.catalog.id_hashes)

        return np.vstack(map_ranges(best, len(histories), self._rows_per_task()))

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        if candidates is None:
            candidates = np.broadcast_to(np.arange(self.log.n_items), (len(histories), self.log.n_items))
        scores = np.empty(candidates.shape, np.float32)

        def fill(start: int, stop: int) -> None:
            items = candidates[start:stop]
            # Shortlists are padded with one item, so each distinct pair is scored once.
            pairs, inverse = np.unique(np.arange(stop - start)[:, None] << 32 | items, return_inverse=True)
            features = Pairs(self._figures, histories.take(slice(start, stop))).features(*np.divmod(pairs, 2**32))
            learned = 0 if self._booster is None else self._booster.predict(_table(features), num_threads=1)
            scores[start:stop] = (first_guess(features) + learned)[inverse].reshape(items.shape)

        if scores.size:
            map_ranges(fill, len(histories), self._rows_per_task(candidates.shape[1]))
        return scores

    def _state(self) -> dict[str, np.ndarray]:
        trees = [] if self._booster is None else [self._booster.model_to_string()]
        return {"trees": pack_texts(np.array(trees, dtype=object))}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        trees = unpack_texts(state["trees"])
        self._booster = import_extra("lightgbm", "ranker").Booster(model_str=trees[0]) if len(trees) else None
        self._figures = ItemFigures(Snapshot.of(self.log, self.notes["window_days"]))


def _table(features: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.stack(list(features.values()), axis=1, dtype=np.float32)
