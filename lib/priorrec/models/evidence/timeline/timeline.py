"""Everything that the network is told about the weeks ahead. The same code serves synthetic worlds and real logs."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.sparse import Rows
from priorrec.models.evidence.spectral import CooccurrenceGraph, leading_vectors
from priorrec.models.evidence.statistics import Statistics, lacking_groups
from priorrec.models.evidence.timeline.activity import Activity
from priorrec.models.evidence.timeline.events import Events, choose_window, end_of_log
from priorrec.models.evidence.timeline.features import FEATURES
from priorrec.models.evidence.timeline.peers import PeerIndex, index_peers
from priorrec.models.evidence.timeline.query import NO_CANDIDATES, Query
from priorrec.models.evidence.timeline.shortlist import Fashion, fill_shortlist
from priorrec.models.ranking import Eligibility
from priorrec.models.vectors import unit_rows

RANK, COARSE_RANK, ROUNDS = 48, 12, 2
BRIEF_TEXT = 64  # The leading axes of the text, in which audiences are summed.


@dataclass(frozen=True, eq=False)
class Timeline(Statistics):
    book: ClassVar = FEATURES

    peers: PeerIndex
    fashion: Fashion
    text_ranks: Rows  # Empty without text.
    basis: np.ndarray  # float32 [items, RANK]: the leading eigenvectors, which an update starts from
    item_ages: np.ndarray
    clock: np.ndarray  # int64: `now`, `last_time` and `window`

    @classmethod
    def build(
        cls,
        histories: Histories,
        n_items: int,
        content: Content | None,
        seed: int,
        window: float | None = None,
        now: int | None = None,
        basis: np.ndarray | None = None,
    ) -> Self:
        """With the `basis` of an earlier build, one product takes the place of the search for eigenvectors."""
        assert histories.last_time is not None
        window = window or choose_window(histories)
        now = end_of_log(histories, window) if now is None else now
        log = Activity(histories, Events.of(histories, now, window, n_items), n_items, content)
        graph = CooccurrenceGraph(histories, n_items)
        if basis is None:
            spectral = leading_vectors(graph, np.random.default_rng(seed), RANK, ROUNDS)
            basis = spectral / (np.linalg.norm(spectral, axis=0) + np.float32(1e-9))
        else:
            basis = np.pad(basis, ((0, n_items - len(basis)), (0, 0)))
            spectral = graph @ basis
        lacking = lacking_groups(histories, content)
        return cls(
            summaries=FEATURES.summarise(log, lacking),
            lacking=lacking,
            peers=index_peers(log.events, log.users, n_items),
            fashion=Fashion.of(log),
            text_ranks=Rows.empty(0) if content is None else content.ranks,
            vectors=_vectors(log, spectral),
            basis=basis,
            item_ages=log.item_ages,
            clock=np.array([now, histories.last_time, max(round(window), 1)], np.int64),
        )

    @property
    def n_items(self) -> int:
        return len(self.item_ages)

    @property
    def now(self) -> int:
        return int(self.clock[0])

    @property
    def last_time(self) -> int:
        return int(self.clock[1])

    @property
    def window(self) -> float:
        return float(self.clock[2])

    def _query(self, histories: Histories, candidates: np.ndarray) -> Query:
        return Query(self, histories, candidates)

    def _fill_shortlist(self, candidates: np.ndarray, histories: Histories, eligible: Eligibility) -> None:
        fill_shortlist(candidates, Query(self, histories, NO_CANDIDATES), eligible)


def _vectors(log: Activity, spectral: np.ndarray) -> dict[str, np.ndarray]:
    decays = log.decays
    lasting, latest = (log.histories.matrix(log.n_items, decays[life]) for life in ("year", "days"))
    recent = log.histories.matrix(log.n_items, decays["window"] + 0.05 * decays["year"])

    def tastes(vectors: np.ndarray) -> np.ndarray:
        return unit_rows((recent + 0.15 * lasting) @ vectors)

    vectors = {"spectral": unit_rows(spectral), "coarse": unit_rows(spectral[:, :COARSE_RANK])}
    users = tastes(vectors["spectral"])
    vectors |= {"audience": unit_rows(recent.T @ users), "latest audience": unit_rows(latest.T @ users)}
    if log.content is not None:
        brief = unit_rows(log.content.vectors[:, -BRIEF_TEXT:])
        audience = unit_rows(recent.T @ tastes(brief))
        vectors |= {"text": log.content.vectors, "brief text": brief, "audience's text": audience}
    return vectors
