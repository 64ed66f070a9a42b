"""Everything that the network is told about a log. The same code serves synthetic worlds and real logs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content, join_with_behaviour
from priorrec.models.evidence.counts import count_graphs, index_events, measure_scales
from priorrec.models.evidence.listing import estimate_listing
from priorrec.models.evidence.peers import PeerIndex, index_peers
from priorrec.models.evidence.ridge import SMALLEST_BLOCK, choose_block, solve_ridge
from priorrec.models.evidence.spectral import spectral_vectors
from priorrec.models.evidence.summaries import item_features, latest_counts, log_features
from priorrec.models.evidence.table import Table, build_table
from priorrec.storage import prefixed, under


@dataclass(frozen=True, eq=False)
class Evidence:
    table: Table
    peers: PeerIndex
    vectors: Mapping[str, np.ndarray]  # float32 [items, width], for the cosines of `features.SPACES`
    listing: np.ndarray  # See `estimate_listing`; empty if the log has no times.
    ridge_block_of: np.ndarray
    ridge_weights: np.ndarray
    item_features: np.ndarray
    log_features: np.ndarray
    by_popularity: np.ndarray  # int32 [items], the commonest first; of late, if asked `later`
    time_scale: np.ndarray  # float64 [1]; zero if the log has no times

    @classmethod
    def build(
        cls,
        histories: Histories,
        n_items: int,
        content: Content | None,
        seed: int,
        later: bool = False,
        smallest_block: int = SMALLEST_BLOCK,
    ) -> Self:
        """`later`: the questions will be about the time after the log's end, not about whatever follows a history."""
        events = index_events(histories, n_items)
        scales = measure_scales(events)
        counts = np.diff(events.item_offsets)
        block_of = choose_block(counts, smallest_block)
        gram, follows = (np.zeros((block_of.max() + 1,) * 2, np.float32) for _ in range(2))
        graphs = count_graphs(events, scales, block_of, gram, follows)
        ridge = solve_ridge(block_of, gram, follows)
        vectors = spectral_vectors(histories, graphs.ahead, np.random.default_rng(seed))
        listing, agreement = estimate_listing(histories, n_items)
        latest = latest_counts(histories, n_items)
        popularity = counts.mean() * np.mean([part / part.mean() for part in latest], axis=0) if later else counts
        text = None if content is None else (content, join_with_behaviour(content, graphs))
        if text:
            vectors |= {"text": text[0].vectors, **text[1]._asdict()}
        return cls(
            peers=index_peers(events),
            vectors=vectors,
            listing=listing,
            ridge_block_of=block_of,
            ridge_weights=ridge.weights,
            item_features=item_features(histories, events, scales, graphs, latest, vectors["medium"]),
            log_features=log_features(histories, graphs, content, agreement, later),
            by_popularity=np.argsort(-popularity, kind="stable").astype(np.int32),
            time_scale=np.array([0.0 if histories.times is None else events.time_scale]),
            # The largest part goes last, when the others' working memory is free again.
            table=build_table(events, scales, graphs, ridge, vectors["spectral"], popularity, text),
        )

    @property
    def n_items(self) -> int:
        return len(self.by_popularity)

    @property
    def has_text(self) -> bool:
        return "text" in self.vectors

    def to_arrays(self) -> dict[str, np.ndarray]:
        plain = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return (
            prefixed("plain/", plain)
            | prefixed("table/", self.table._asdict())
            | prefixed("peers/", self.peers._asdict())
            | prefixed("vectors/", self.vectors)
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        table, peers = Table(**under("table/", arrays)), PeerIndex(**under("peers/", arrays))
        return cls(table, peers, under("vectors/", arrays), **under("plain/", arrays))
