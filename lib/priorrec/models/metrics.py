"""Where targets rank under a model, and what each rank earns. Models that tune on validation events use it too."""

from dataclasses import dataclass, field

import numpy as np

from priorrec.data.splits import Holdout
from priorrec.errors import InputError
from priorrec.models.ranking import (
    ROWS_PER_BATCH,
    Eligibility,
    Scorer,
    eligible_scores,
    every_item,
    resolve_seen,
    select_best,
)
from priorrec.parallel import kernel

METRICS = ("hr@1", "hr@5", "hr@10", "hr@20", "ndcg@5", "ndcg@10", "ndcg@20", "mrr@10")
DEPTH = 20
LIST_LENGTH = 10
MISSED = 2**30


@dataclass(frozen=True, eq=False)
class Ranks:
    """A target shares the places `above + 1` to `above + tied` with the items of equal score."""

    holdout: Holdout
    above: np.ndarray  # [targets]; MISSED if it was unknown, removed or not shortlisted
    tied: np.ndarray  # [targets], itself included
    # [rows, LIST_LENGTH]: the best candidates, -1 where they ran out. Empty where only places were counted.
    top: np.ndarray = field(default_factory=lambda: np.empty((0, LIST_LENGTH), np.int32))

    def metrics(self) -> np.ndarray:
        """[METRICS, rows]."""
        return np.stack([self.metric(name) for name in METRICS])

    def metric(self, name: str) -> np.ndarray:
        """[rows]: the expected value over a random order of equal scores.

        With several targets, `hr` is the share found of those that could fit, and `mrr` is their mean.
        """
        kind, _, depth = name.partition("@")
        if kind == "precision":
            return self.metric(f"hr@{depth}") * np.minimum(self.holdout.targets.lengths / int(depth), 1)
        places = np.arange(1, int(depth) + 1)
        gains = {"hr": np.ones(len(places)), "ndcg": 1 / np.log2(places + 1), "mrr": 1 / places}[kind]
        earned = np.concatenate([[0], np.cumsum(gains)])
        first, last = np.minimum(self.above, len(places)), np.minimum(self.above + self.tied, len(places))
        targets = self.holdout.targets
        total = np.bincount(targets.rows, (earned[last] - earned[first]) / self.tied, len(targets))
        return total / (targets.lengths if kind == "mrr" else earned[np.minimum(targets.lengths, len(places))])


def rank_targets(model: Scorer, holdout: Holdout, remove_seen: bool, negatives: np.ndarray | None = None) -> Ranks:
    """Rank against the whole catalogue, or against each row's `negatives`."""
    n_targets = len(holdout.targets.items)
    top = np.full((len(holdout), LIST_LENGTH), -1, np.int32)
    ranks = Ranks(holdout, np.full(n_targets, MISSED), np.ones(n_targets, np.int64), top)
    if negatives is None:
        eligible = Eligibility(remove_seen, np.ones(model.log.n_items, bool))
        batches = eligible_scores(model, holdout.histories, eligible, DEPTH)
    else:
        starts = range(0, len(holdout), ROWS_PER_BATCH)
        batches = (_sampled(model, holdout, slice(at, at + ROWS_PER_BATCH), negatives, remove_seen) for at in starts)
    for rows, candidates, scores in batches:
        if np.isnan(scores.max()):
            raise InputError("The model gave scores that are not numbers. Fit it again with a lower learning rate.")
        offsets = holdout.targets.offsets[rows.start : rows.stop + 1]
        _count_rivals(candidates, scores, offsets, holdout.targets.items, ranks.above, ranks.tied)
        select_best(candidates, scores, model.log.catalog.id_hashes, top[rows], np.full(top[rows].shape, -np.inf, "f"))
    return ranks


def rank_in_scores(scores: np.ndarray, holdout: Holdout) -> Ranks:
    """Rank by `scores` [rows, items] that are already at hand, -inf where an item is not eligible."""
    targets = holdout.targets
    ranks = Ranks(holdout, np.full(len(targets.items), MISSED), np.ones(len(targets.items), np.int64))
    _count_rivals(every_item(scores), scores, targets.offsets, targets.items, ranks.above, ranks.tied)
    return ranks


def rank_in_lists(top: np.ndarray, holdout: Holdout) -> Ranks:
    """Rank by finished lists [rows, k], which hold -1 where they ran out."""
    targets = holdout.targets
    found = (top[targets.rows] == targets.items[:, None]) & (targets.items[:, None] >= 0)
    places = np.where(found.any(axis=1), found.argmax(axis=1), MISSED)
    return Ranks(holdout, places, np.ones(len(places), np.int64), top)


def validation_ndcg(model: Scorer, holdout: Holdout) -> float:
    """NDCG@10 over the whole catalogue: the figure that settings and stopping are chosen by."""
    if len(holdout) == 0:
        return 0.0
    return float(rank_targets(model, holdout, resolve_seen("auto", model.log) == "removed").metric("ndcg@10").mean())


def _sampled(
    model: Scorer, holdout: Holdout, rows: slice, negatives: np.ndarray, remove_seen: bool
) -> tuple[slice, np.ndarray, np.ndarray]:
    batch = holdout.take(rows)
    candidates = np.hstack([batch.targets.padded(int(batch.targets.lengths.max())), negatives[rows]]).astype(np.int32)
    if remove_seen:
        candidates[batch.histories.targets().contains(np.arange(len(batch))[:, None], candidates)] = -1
    # A negative fills each gap, so that a model whose candidates see each other is shown no stray item.
    scores = model.score(batch.histories, np.where(candidates < 0, negatives[rows, :1], candidates))
    scores[candidates < 0] = -np.inf
    return rows, candidates, scores


@kernel
def _count_rivals(
    candidates: np.ndarray,
    scores: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    above: np.ndarray,
    tied: np.ndarray,
) -> None:
    for row in range(len(scores)):
        line = scores[row]
        for target in range(offsets[row], offsets[row + 1]):
            item, own = targets[target], np.float32(-np.inf)
            in_own_column = 0 <= item < len(line) and candidates[row, item] == item  # So it is in a whole catalogue.
            for column in range(item if in_own_column else 0, len(line)):
                if candidates[row, column] == item:
                    own = line[column]
                    break
            if own > -np.inf:
                higher, equal = 0, 0
                for column in range(len(line)):
                    higher += line[column] > own
                    equal += line[column] == own
                above[target], tied[target] = higher, equal
