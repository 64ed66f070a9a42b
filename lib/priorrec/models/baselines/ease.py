"""EASE (Steck 2019) on the most common items, with a recency decay on the query."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import scipy.linalg

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.memory import require_memory
from priorrec.errors import InputError
from priorrec.models.baselines.item_to_item import ItemToItem, ItemToItemConfig, Settings

NEGLIGIBLE_WEIGHT = 1e-6
BYTES_PER_PAIR = 12  # A value and its index.
BAND = 256


@dataclass(frozen=True, kw_only=True)
class EaseConfig(ItemToItemConfig):
    ridge: float | None = setting(None, low=1e-3)
    max_items: int = setting(12_288, low=1, high=2**15)  # Memory grows with its square, and time with its cube.


class Block(NamedTuple):
    items: np.ndarray  # [block], positions in the catalogue
    weights: np.ndarray  # float32 [block, block]


class Ease(ItemToItem[Block]):
    family = "ease"
    default_config = EaseConfig()
    # Popularity only orders the items that have no evidence, such as those outside the block.
    grid = MappingProxyType({"ridge": (200.0, 30.0, 1000.0), "decay": (0.85, 1.0, 0.6), "popularity": (1e-7,)})

    def _tables(self, log: Log, options: Mapping[str, tuple[float, ...]]) -> Iterator[tuple[Settings, Block]]:
        size = min(self.config.max_items, int(np.count_nonzero(log.item_counts)))
        # A search holds the best block so far and the last one tried, beside the one that is being solved.
        blocks = min(len(options["ridge"]), 3)
        pairs = min(size**2, np.square(log.histories.lengths, dtype=float).sum())  # At most, in the sparse Gram matrix.
        require_memory(4.0 * blocks * size**2 + BYTES_PER_PAIR * pairs, f"EASE for {size:,} items", "Lower max_items.")
        items = np.sort(np.argsort(-log.item_counts, kind="stable")[:size])
        held = log.histories.matrix(log.n_items)[:, items].sign()
        gram = held.T @ held
        for ridge in options["ridge"]:
            yield {"ridge": ridge}, Block(items, _solve(gram.toarray(order="F"), ridge))

    def _evidence(self, table: Block, histories: Histories, decay: float) -> np.ndarray:
        recent = histories.keep(decay**histories.steps_from_end > NEGLIGIBLE_WEIGHT)
        query = recent.matrix(self.log.n_items, decay**recent.steps_from_end)[:, table.items]
        scores = np.zeros((len(histories), self.log.n_items), np.float32)
        scores[:, table.items] = query @ table.weights
        return scores

    def _state(self) -> dict[str, np.ndarray]:
        return self.table._asdict()

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.table = Block(**state)


def _solve(gram: np.ndarray, ridge: float) -> np.ndarray:
    """Equation 8, in the memory of `gram` (Fortran order): B = I - P / diag(P), where P = (gram + ridge I)^-1."""
    gram[np.diag_indices_from(gram)] += ridge
    factor, failed = scipy.linalg.lapack.spotrf(gram, overwrite_a=True)
    if failed:
        raise InputError(f"A ridge of {ridge} is too small to solve EASE for this log. Use a larger one.")
    weights = scipy.linalg.lapack.spotri(factor, overwrite_c=True)[0].T  # Only the lower triangle is filled.
    diagonal = weights.diagonal().copy()
    for start in range(0, len(weights), BAND):  # Mirrored in bands, since all at once would take a second copy.
        weights[start : start + BAND, start:] += weights[start:, start : start + BAND].T
    weights /= -diagonal
    np.fill_diagonal(weights, 0)
    return weights
