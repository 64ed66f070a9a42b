"""The candidates and the time-aware features that a practitioner would give a boosted ranker."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from priorrec.data.histories import Histories
from priorrec.models.baselines.snapshot import Snapshot
from priorrec.models.ranking import FIRST_SHORTLIST, Eligibility, every_item, select_best

# Half-lives, in windows.
TRENDS = {"flash": 0.03, "short": 0.15, "medium": 0.5, "long": 2.0, "steady": 8.0}
OWN = {"short": 0.3, "medium": 2.0, "long": 12.0, "ever": np.inf}
NEAR = ("short", "long")
LONG_HISTORY_DISCOUNT = 0.7  # A peer with n items counts n ** -0.7.
BY_TREND, BY_PEERS, BY_OWN = 30, 40, 80  # Candidates from one source of each kind.
GUESS_WEIGHT = 0.1
FORGOTTEN = 0.02  # An event that has decayed to this weight is no longer a recent vote.
TINY = 1e-12


class ItemFigures:
    """What a snapshot says of each item, and who had it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, histories = snapshot, snapshot.histories
        self.had = histories.matrix(snapshot.n_items).sign()
        buyers = self.had.sum(axis=0) + 1
        self.rarity = (buyers**-0.5).astype(np.float32)
        discounts = np.maximum(self.had.sum(axis=1), 1) ** np.float32(-LONG_HISTORY_DISCOUNT)
        self.peers_of = csr_array(diags_array(self.rarity) @ self.had.T @ diags_array(discounts))
        self.had_lately = snapshot.decayed(histories, TRENDS["medium"]).sqrt()
        self.had_lately.data[self.had_lately.data < FORGOTTEN] = 0
        self.had_lately.eliminate_zeros()
        self.trends = {name: snapshot.trend(life) / snapshot.trend(life).sum() for name, life in TRENDS.items()}
        lift = np.sqrt(self.trends["medium"] + 1e-6) * self.rarity
        self.lift = lift / lift[buyers > 1].mean()
        newest, oldest = _age_range(histories.items, snapshot.ages(histories), snapshot.n_items)
        events = np.bincount(histories.items, minlength=snapshot.n_items)
        self.features = {f"{name} trend": trend for name, trend in self.trends.items()} | {
            "short over long trend": self.trends["short"] / (self.trends["long"] + 1e-9),
            "medium over steady trend": self.trends["medium"] / (self.trends["steady"] + 1e-9),
            "age of the item's last event": newest,
            "age of the item": oldest,
            "events for each of its users": events / buyers,
            "target share": np.bincount(histories.targets().items, minlength=snapshot.n_items) / (events + 1),
        }


class Pairs:
    """A batch of histories against the catalogue. It holds a few arrays of [rows, items]."""

    def __init__(self, figures: ItemFigures, histories: Histories) -> None:
        self.figures, self.histories = figures, histories
        self.ages = figures.snapshot.ages(histories)
        self.absence, self.tenure = _age_range(histories.rows, self.ages, len(histories))

    def own(self, half_life: float) -> csr_array:
        return self.figures.snapshot.decayed(self.histories, half_life)

    @cached_property
    def near(self) -> dict[str, np.ndarray]:
        """[rows, items]: the votes of users who share items with the row, as a share of its top item's.

        `short` and `long` say how far back the row's own events count; `recent` counts only what the others had lately.
        """
        figures, near = self.figures, {}
        before_last = self.ages - self.absence[self.histories.rows]
        for name in NEAR:
            query = self.histories.matrix(len(figures.rarity), 0.5 ** (before_last / OWN[name])).sqrt()
            peers = query @ figures.peers_of
            near[name] = self._votes(peers @ figures.had)
        return near | {"recent": self._votes(peers @ figures.had_lately)}

    def _votes(self, sums: csr_array) -> np.ndarray:
        votes = sums.toarray()
        votes *= self.figures.rarity
        votes /= votes.max(axis=1, keepdims=True) + np.float32(TINY)
        return votes

    def candidates(self, eligible: Eligibility, at_least: int, id_hashes: np.ndarray) -> np.ndarray:
        """int32 [rows, C]: the best of each source, each item once, then -1."""
        parts = []
        for scores, count in self._sources(eligible.remove_seen):
            best = np.full((len(scores), min(count * at_least // FIRST_SHORTLIST, scores.shape[1])), -1, np.int32)
            values = np.full(best.shape, -np.inf, np.float32)
            select_best(every_item(scores), eligible.strike(scores, self.histories), id_hashes, best, values)
            parts.append(best)
        items = np.sort(np.hstack(parts))
        items[:, 1:][items[:, 1:] == items[:, :-1]] = -1
        return np.sort(items)[:, ::-1][:, : len(id_hashes)]

    def _sources(self, remove_seen: bool) -> Iterator[tuple[np.ndarray, int]]:
        trends, lift = self.figures.trends, self.figures.lift
        for name in ("short", "long"):
            yield np.tile(trends[name], (len(self.histories), 1)), BY_TREND
            yield self.near[name] * lift, BY_PEERS
        yield self.near["long"].copy(), BY_TREND
        if not remove_seen or self.histories.is_target is not None:
            yield self.own(OWN["long"]).toarray() + trends["medium"], BY_OWN

    def features(self, rows: np.ndarray, items: np.ndarray) -> dict[str, np.ndarray]:
        """A value for each pair of a row and an item; NaN where it has no meaning."""
        features = {name: values[items] for name, values in self.figures.features.items()}
        for name, near in self.near.items():
            features[f"{name} peers"] = near[rows, items]
            features[f"{name} peers, lifted"] = near[rows, items] * self.figures.lift[items]
        return features | self._own_features(rows, items)

    def _own_features(self, rows: np.ndarray, items: np.ndarray) -> dict[str, np.ndarray]:
        histories = self.histories
        keys, pair_of_event = np.unique(histories.rows << 32 | histories.items, return_inverse=True)
        asked = rows << 32 | items
        places = np.searchsorted(keys, asked)
        places[np.append(keys, -1)[places] != asked] = len(keys)  # One more place, for the pairs without events.

        def total(weights: np.ndarray | None) -> np.ndarray:
            return np.bincount(pair_of_event, weights, len(keys) + 1)[places]

        newest, oldest = (ages[places] for ages in _age_range(pair_of_event, self.ages, len(keys) + 1))
        count = total(None)
        usual_gap = (oldest - newest) / np.where(count > 1, count - 1, np.nan)
        starts_visit = (np.diff(self.ages, prepend=np.nan) != 0) | (np.diff(histories.rows, prepend=-1) != 0)
        visits = np.bincount(histories.rows, starts_visit, len(histories))[rows]
        return {f"{name} own count": total(0.5 ** (self.ages / life)) for name, life in OWN.items()} | {
            "own target count": total(histories.is_target),
            "time since the user had it": newest,
            "the user's usual gap for it": usual_gap,
            "due": newest / (usual_gap + 1e-3),
            "share of the user's visits": count / np.maximum(visits, 1),
            "visits": visits,
            "time since the last visit": self.absence[rows],
            "time since the first visit": self.tenure[rows],
            "the user's events": histories.lengths[rows],
            "the user's items": np.bincount(keys >> 32, minlength=len(histories))[rows],
        }


def first_guess(features: dict[str, np.ndarray]) -> np.ndarray:
    """The score that boosting starts from, and all there is where a log has too few returns to learn from."""
    return GUESS_WEIGHT * (features["short peers"] + features["long peers"] + features["long trend"])


def _age_range(groups: np.ndarray, ages: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest age in each group; NaN for one without events."""
    least, greatest = np.full(size, np.nan), np.full(size, np.nan)
    np.fmin.at(least, groups, ages)
    np.fmax.at(greatest, groups, ages)
    return least, greatest
