"""The candidates for the weeks ahead: what peers took lately, what is in fashion, and the user's own items."""

from typing import NamedTuple

import numpy as np

from priorrec.models.evidence.sparse import Rows, clear, largest, new_accumulator, touch
from priorrec.models.evidence.timeline.activity import Activity
from priorrec.models.evidence.timeline.events import Events, fade
from priorrec.models.evidence.timeline.peers import PeerIndex, find_peers, new_peers, overall
from priorrec.models.evidence.timeline.query import Query
from priorrec.models.ranking import Eligibility
from priorrec.parallel import kernel

TREND_SHARES = {"days": 1, "window": 1, "season": 0.5, "ever": 0.2}
PEER_EVENTS = 48
TEXT_STEPS = 12
# Weights in the fixed sum that shortlists, against the peers' favourite at 1.
FASHION, FASHION_AMONG_PEERS, OWN, TEXT = 0.15, 0.3, 2.0, 0.15
OLD_VOTE = 0.15


class Fashion(NamedTuple):
    order: np.ndarray  # int32 [items], the most fashionable first
    level: np.ndarray  # float32 [items], up to 1
    freshness: np.ndarray  # float32 [items]: higher where more of an item's events are recent

    @classmethod
    def of(cls, log: Activity) -> "Fashion":
        trends = log.trends
        mixed = sum(share * trends[life] / (trends[life].sum() + 1e-9) for life, share in TREND_SHARES.items())
        freshness = (trends["window"] + 0.3 * trends["season"] + 0.05) / (trends["ever"] + 2)
        return cls(
            np.argsort(-mixed, kind="stable").astype(np.int32),
            np.sqrt(mixed / np.max(mixed) + 1e-9).astype(np.float32),
            (freshness**0.25).astype(np.float32),
        )


def fill_shortlist(candidates: np.ndarray, query: Query, eligible: Eligibility) -> None:
    """Fill `candidates` [rows, size], best first. Where the eligible items run out, it stays as it is."""
    timeline, barred = query.evidence, eligible.seen(query.histories)
    recent, weights = query.pools
    trust = np.minimum(timeline.summaries["text likeness"], 1)  # Text that foretells nothing must take no places.
    _fill(
        candidates,
        timeline.peers,
        timeline.fashion,
        timeline.text_ranks,
        query.events_beside_peers,
        query.histories.users,
        recent,
        trust * (weights[:, 1] + weights[:, 2]),
        barred.offsets,
        barred.items,
        eligible.allowed,
    )


@kernel
def _fill(
    candidates: np.ndarray,
    index: PeerIndex,
    fashion: Fashion,
    text_ranks: Rows,
    query: Events,
    users: np.ndarray,
    recent: np.ndarray,
    relevance: np.ndarray,
    barred_offsets: np.ndarray,
    barred_items: np.ndarray,
    allowed: np.ndarray,
) -> None:
    accumulator, peers, is_open = new_accumulator(len(allowed), 1), new_peers(index), allowed.copy()
    slot_of, item_at, worth = accumulator.slot_of, accumulator.item_at, accumulator.values[0]
    fashionable, size = fashion.order[allowed[fashion.order]], candidates.shape[1]
    for row in range(len(candidates)):
        barred = barred_items[barred_offsets[row] : barred_offsets[row + 1]]
        is_open[barred] = False
        used = 0
        for found in find_peers(index, query, row, users[row], peers):
            stop, weight = index.offsets[peers.users[found] + 1], overall(peers.likeness, found)
            for event in range(max(index.offsets[peers.users[found]], stop - PEER_EVENTS), stop):
                slot, used = touch(slot_of, item_at, np.uint32(index.items[event]), used)
                worth[slot] += weight * (np.float32(OLD_VOTE) + fade(index.ages[event], 2))
        highest = np.float32(1e-6)
        for at in range(1, used + 1):
            worth[at] *= fashion.freshness[item_at[at]]
            highest = max(highest, worth[at])
        for at in range(1, used + 1):
            worth[at] *= (1 + np.float32(FASHION_AMONG_PEERS) * fashion.level[item_at[at]]) / highest
        for step in range(min(recent.shape[1], TEXT_STEPS) if len(text_ranks.sizes) else 0):
            item = recent[row, step]
            for place in range(text_ranks.sizes[item] if item >= 0 else 0):
                other = text_ranks.items[item, place]
                slot, used = touch(slot_of, item_at, other, used)
                worth[slot] += TEXT * relevance[row, step] * text_ranks.weights[item, place] * fashion.freshness[other]
        for event in range(query.offsets[row], query.offsets[row + 1]):
            slot, used = touch(slot_of, item_at, np.uint32(query.items[event]), used)
            worth[slot] += OWN * fashion.level[query.items[event]] / (1 + query.ages[event] / 8)
        for item in fashionable[: size + len(barred)]:
            _, used = touch(slot_of, item_at, np.uint32(item), used)
        for at in range(1, used + 1):
            worth[at] = (worth[at] + np.float32(FASHION) * fashion.level[item_at[at]] ** 2) * is_open[item_at[at]]
        slots = largest(worth[: used + 1], size)
        for column, place in enumerate(np.argsort(-worth[slots])):
            candidates[row, column] = item_at[slots[place]]
        is_open[barred] = allowed[barred]
        clear(accumulator, used)
