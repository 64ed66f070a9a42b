"""Questions with known answers, made by hiding the last events of a log. They train the network and calibrate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from priorrec.data.histories import Histories
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.features import pair_features
from priorrec.models.evidence.layout import SHORTLIST, feature_count
from priorrec.models.evidence.shortlist import shortlist
from priorrec.models.ranking import Eligibility
from priorrec.parallel import map_ranges

TOP, SAMPLED = 15, 24  # Rivals of the target: the head of the shortlist, and a sample of the other items.
WIDTH = 1 + TOP + SAMPLED
FROM_CATALOGUE = 12  # Of the sampled rivals, in a wide example.
ASKED_PER_EXAMPLE = 4  # Most targets miss the shortlist.
LONGEST_QUERY = 1000
VISITS_ASKED = 2  # Of one user, after a cut in time.
ABSENT = -1e4

Questions = tuple[Histories, Histories, np.ndarray]  # The events left; and each question's history and answer.


@dataclass(frozen=True, eq=False)
class Examples:
    """The target is candidate 0."""

    features: torch.Tensor  # float16 [examples, features, WIDTH]
    log_weights: torch.Tensor  # float32 [examples, WIDTH]: how many items each candidate stands for

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: torch.Tensor | slice) -> Self:
        return type(self)(self.features[rows], self.log_weights[rows])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(torch.cat([part.features for part in parts]), torch.cat([part.log_weights for part in parts]))

    def losses(self, scores: torch.Tensor) -> torch.Tensor:
        """[examples]: the sampled softmax loss of `scores` [examples, WIDTH]."""
        return -(scores.float() + self.log_weights).log_softmax(dim=1)[:, 0]


def hide_last(histories: Histories, depths: np.ndarray) -> Questions:
    """Hide each row's last `depths` events. Each is a question."""
    hidden = histories.steps_from_end < np.repeat(depths, histories.lengths)
    return _ask(histories, hidden, np.flatnonzero(hidden))


def hide_latest(histories: Histories, share: float) -> Questions:
    """Hide the latest share of the whole log. The questions are the visits' first events."""
    assert histories.times is not None
    hidden = histories.times >= np.quantile(histories.times, 1 - share, method="higher")
    opens_visit = (np.diff(histories.times, prepend=0) != 0) & (np.diff(histories.rows, prepend=-1) == 0)
    events = np.flatnonzero(hidden & opens_visit)
    rows = histories.rows[events]
    return _ask(histories, hidden, events[np.arange(len(rows)) - np.searchsorted(rows, rows) < VISITS_ASKED])


def _ask(histories: Histories, hidden: np.ndarray, events: np.ndarray) -> Questions:
    rows = histories.rows[events]
    stops = events - histories.offsets[rows]
    queries = histories.take(rows, stops, np.maximum(stops - LONGEST_QUERY, 0))
    return histories.keep(~hidden), queries, histories.items[events]


def draw_examples(
    evidence: Evidence,
    queries: Histories,
    targets: np.ndarray,
    remove_seen: bool,
    counts: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Examples, Examples]:
    """Up to `counts` examples of two kinds.

    Near ones have their target on the shortlist and teach its order. Wide ones have any target and rivals from the
    whole catalogue, and teach the scores of all other items.
    """
    order = rng.permutation(len(queries))
    if remove_seen:
        order = order[~queries.contains(order, targets[order])]
    queries, targets = queries.take(order), targets[order]
    listed = shortlist(evidence, queries, Eligibility(remove_seen, np.ones(evidence.n_items, bool)), SHORTLIST)
    near = np.flatnonzero((listed == targets[:, None]).any(axis=1))[: counts[0]]
    wide = np.arange(len(queries))[::-1][: counts[1]]

    def draw(rows: np.ndarray, n_far: int) -> Examples:
        batch = queries.take(rows)
        rivals, weights = _rivals(listed[rows], n_far, evidence.n_items, rng)
        unfit = (rivals < 0) | (rivals == targets[rows, None])
        if remove_seen:
            unfit |= batch.contains(np.arange(len(rows))[:, None], rivals)
        log_weights = np.pad(np.where(unfit, ABSENT, np.log(weights)), ((0, 0), (1, 0))).astype(np.float32)
        candidates = np.hstack([targets[rows, None], np.maximum(rivals, 0)])
        return Examples(_half_features(evidence, batch, candidates), torch.from_numpy(log_weights))

    return draw(near, 0), draw(wide, FROM_CATALOGUE)


def _rivals(listed: np.ndarray, n_far: int, n_items: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rivals [rows, WIDTH - 1], -1 where there is none, and how many items each column stands for."""
    n_near = SAMPLED - n_far
    rest = rng.permuted(listed[:, TOP:], axis=1)[:, :n_near]
    far = rng.integers(n_items, size=(len(listed), n_far))
    far[(far[:, :, None] == listed[:, None]).any(axis=2)] = -1
    weights = np.repeat([1, (SHORTLIST - TOP) / n_near, n_items / max(n_far, 1)], [TOP, n_near, n_far])
    return np.hstack([listed[:, :TOP], rest, far]), weights


def _half_features(evidence: Evidence, histories: Histories, candidates: np.ndarray) -> torch.Tensor:
    features = torch.empty((len(histories), feature_count(evidence.has_text), WIDTH), dtype=torch.float16)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        features[rows] = torch.from_numpy(pair_features(evidence, histories.take(rows), candidates[rows]))

    map_ranges(fill, len(histories), 128)
    return features
