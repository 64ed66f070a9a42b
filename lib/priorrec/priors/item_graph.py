"""The item graph of SR-PFN's prior: a hierarchical degree-corrected stochastic block model (Appendix C.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from priorrec.parallel import kernel
from priorrec.priors.draws import subkey, uniform


@dataclass(frozen=True, eq=False)
class ItemGraph:
    """A directed multigraph: an edge of weight 3 is listed three times. Items are in the order of their communities."""

    offsets: np.ndarray  # int64 [items + 1]; item i links to targets[offsets[i]:offsets[i + 1]]
    targets: np.ndarray  # int32 [edges]
    communities: np.ndarray  # [items]
    macro_of: np.ndarray  # [communities]
    popularity: np.ndarray  # [items + 1], the running sum of the in-propensities, from 0

    @classmethod
    def wire(
        cls,
        communities: np.ndarray,
        macro_of: np.ndarray,
        propensities: tuple[np.ndarray, np.ndarray],
        affinities: tuple[float, float, float],
        mean_degree: float,
        rng: np.random.Generator,
    ) -> Self:
        """The weight from i to j is Poisson, with a mean in proportion to `out[i] * in[j] * affinity(i, j)`."""
        outward, inward = propensities
        popularity = np.concatenate([[0], np.cumsum(inward)])
        micro, macro = spans(communities, popularity), spans(macro_of[communities], popularity)
        # Seen from one item, the catalogue is five stretches: other macros, own macro, own micro, own macro, others.
        borders = np.column_stack([0 * inward, macro[:, 0], micro, macro[:, 1], np.full(len(inward), popularity[-1])])
        pulls = np.diff(borders) * np.array(affinities)[[2, 1, 0, 1, 2]]
        expected = outward * pulls.sum(axis=1)
        key = int(rng.integers(2**62))
        offsets = np.concatenate([[0], np.cumsum(rng.poisson(expected * mean_degree / expected.mean()))])
        return cls(offsets, _draw_targets(offsets, borders, pulls, popularity, key), communities, macro_of, popularity)

    def loop_weights(self, stickiness: float) -> np.ndarray:
        """[items]: self-loops in proportion to the mean of in- and out-degree, so popular items hold longer (C.2)."""
        return stickiness * (np.bincount(self.targets, minlength=len(self.communities)) + np.diff(self.offsets)) / 2


def spans(groups: np.ndarray, popularity: np.ndarray) -> np.ndarray:
    """[items, 2]: where each item's group starts and ends on the running sum. `groups` is sorted."""
    return np.column_stack([popularity[np.searchsorted(groups, groups, side)] for side in ("left", "right")])


@kernel
def item_at(popularity: np.ndarray, point: float) -> int:
    """The item whose stretch of the running sum holds the point. Free of branches, which would be mispredicted."""
    item, count = 0, len(popularity) - 1
    while count > 1:
        half = count >> 1
        item += half * (popularity[item + half] <= point)
        count -= half
    return item


@kernel
def _draw_targets(
    offsets: np.ndarray, borders: np.ndarray, pulls: np.ndarray, popularity: np.ndarray, key: int
) -> np.ndarray:
    targets = np.empty(offsets[-1], np.int32)
    for source in range(len(borders)):
        own_key, total = subkey(key, source), pulls[source].sum()
        for edge in range(offsets[source + 1] - offsets[source]):
            left, stretch = uniform(own_key, 2 * edge) * total, 0
            while stretch < 4 and left >= pulls[source, stretch]:
                left -= pulls[source, stretch]
                stretch += 1
            low, high = borders[source, stretch], borders[source, stretch + 1]
            targets[offsets[source] + edge] = item_at(popularity, low + uniform(own_key, 2 * edge + 1) * (high - low))
    return targets
