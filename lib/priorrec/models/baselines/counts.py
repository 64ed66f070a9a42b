"""Follow counts, discounted by distance and compressed by a logarithm (after PCTM, Spotify, RecSys 2026)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from scipy.sparse import csr_array

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.models.baselines.follows import collect, follow_counts
from priorrec.models.baselines.item_to_item import ItemToItem, ItemToItemConfig, Settings

LEAST_WEIGHT = 0.02  # Old events keep this much of a say, however strong the decay.


@dataclass(frozen=True, kw_only=True)
class CountsConfig(ItemToItemConfig):
    window: int = setting(15, low=1, high=1000)  # How many steps ahead an item still counts as following.
    max_length: int = setting(50, low=1)
    discount: float | None = setting(None, low=0)  # A follow at distance d counts d ** -discount.
    scale: float | None = setting(None, low=0)


class Counts(ItemToItem[csr_array]):
    family = "counts"
    default_config = CountsConfig()
    grid = MappingProxyType(
        {"discount": (1.0, 0.5), "scale": (1.0, 0.3, 20.0), "decay": (0.8, 0.6), "popularity": (1e-4, -0.04, -0.3)}
    )

    def _tables(self, log: Log, options: Mapping[str, tuple[float, ...]]) -> Iterator[tuple[Settings, csr_array]]:
        for discount in options["discount"]:
            counts = follow_counts(log.histories, log.n_items, np.arange(1.0, self.config.window + 1) ** -discount)
            for scale in options["scale"]:
                table = csr_array((np.log1p(scale * counts.data), counts.indices, counts.indptr), shape=counts.shape)
                yield {"discount": discount, "scale": scale}, table

    def _evidence(self, table: csr_array, histories: Histories, decay: float) -> np.ndarray:
        recent = histories.tail(self.config.max_length)
        weights, rows = decay**recent.steps_from_end + LEAST_WEIGHT, recent.rows
        return collect(recent, weights / np.bincount(rows, weights)[rows], table)

    def _state(self) -> dict[str, np.ndarray]:
        return {"values": self.table.data, "columns": self.table.indices, "starts": self.table.indptr}

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.table = csr_array((state["values"], state["columns"], state["starts"]), shape=(self.log.n_items,) * 2)
