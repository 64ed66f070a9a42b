"""A walk from a history to the users who took the same items, and on to what those took lately."""

from typing import NamedTuple

import numpy as np

from priorrec.models.evidence.sparse import largest
from priorrec.models.evidence.timeline.events import VISIT_PAUSE, Events, fade
from priorrec.parallel import kernel

USERS_PER_ITEM = 128  # The latest ones.
SHARED_ITEMS = 80  # The latest distinct items of a history.
PEERS = 160
PEER_EVENTS = 96  # The latest events of a peer.

# Ways to be alike: in any item, in the history's latest items, in having had them at the same time, and in the latest
# items of both. The last is the weight of the one latest shared item.
ANY, LATEST, IN_STEP, CURRENT, ANCHOR = range(5)
LIKENESSES = ("any items", "latest items", "in step", "current items")
RECENCIES = ("ever", "lately", "just now")
LATELY, JUST_NOW = 2.5, 0.4  # Reaches of `fade`, in windows.
CLOSE, CLOSE_LATELY, CLOSEST, AFTER, NEXT_VISITS, BEFORE = range(12, 18)
VOTES = (
    *(f"{likeness}, {recency}" for likeness in LIKENESSES for recency in RECENCIES),
    *("close peers", "close peers, lately", "closest peer", "right after", "next visits", "right before"),
)


class PeerIndex(NamedTuple):
    offsets: np.ndarray  # the log's histories
    items: np.ndarray
    ages: np.ndarray
    item_offsets: np.ndarray  # rows of the next three: an item's latest users, and where and when each last met it
    item_users: np.ndarray
    item_events: np.ndarray
    item_ages: np.ndarray
    rarity: np.ndarray  # float32 [items]: the weight of sharing the item
    narrowness: np.ndarray  # float32 [users]: less for one who shares items with everybody
    presence: np.ndarray  # float32 [users]: less for one who has been away


class Peers(NamedTuple):
    """Working space for the peers of one history. Slots count from 1."""

    slot_of: np.ndarray  # int32 [users]
    users: np.ndarray
    likeness: np.ndarray  # float32 [slots, ways to be alike]
    anchors: np.ndarray  # the peer's event with the latest shared item
    is_read: np.ndarray  # bool [items]


def index_peers(events: Events, users: np.ndarray, n_items: int) -> PeerIndex:
    n_users, is_first = len(events.offsets) - 1, events.previous < 0
    is_last = np.ones(len(events.items), bool)
    is_last[events.previous[~is_first]] = False
    newest_first = np.flatnonzero(is_last)[np.argsort(events.ages[is_last], kind="stable")]
    n_item_users = np.bincount(events.items[is_last], minlength=n_items)
    item_offsets = np.concatenate([[0], np.cumsum(np.minimum(n_item_users, USERS_PER_ITEM))])
    item_events = _first_of_each_item(events.items, newest_first, item_offsets)
    return PeerIndex(
        events.offsets,
        events.items,
        events.ages,
        item_offsets,
        users[item_events].astype(np.int32),
        item_events,
        events.ages[item_events],
        (3 / np.sqrt(n_item_users + 2)).astype(np.float32),
        (3 / np.sqrt(np.bincount(users[is_first], minlength=n_users) + 3)).astype(np.float32),
        0.25 + 1 / (1 + events.ages[np.maximum(events.offsets[1:] - 1, 0)]),
    )


@kernel
def _first_of_each_item(items: np.ndarray, order: np.ndarray, item_offsets: np.ndarray) -> np.ndarray:
    filled, chosen = item_offsets[:-1].copy(), np.empty(item_offsets[-1], np.int64)
    for event in order:
        if filled[items[event]] < item_offsets[items[event] + 1]:
            chosen[filled[items[event]]] = event
            filled[items[event]] += 1
    return chosen


@kernel
def new_peers(index: PeerIndex) -> Peers:
    slots = SHARED_ITEMS * USERS_PER_ITEM + 1
    return Peers(
        np.zeros(len(index.presence), np.int32),
        np.empty(slots, np.int32),
        np.empty((slots, ANCHOR + 1), np.float32),
        np.empty(slots, np.int64),
        np.zeros(len(index.rarity), np.bool_),
    )


@kernel
def overall(likeness: np.ndarray, slot: int) -> np.float32:
    return likeness[slot, ANY] / 2 + likeness[slot, LATEST] + likeness[slot, IN_STEP] + likeness[slot, CURRENT]


@kernel
def find_peers(index: PeerIndex, query: Events, row: int, user: int, peers: Peers) -> np.ndarray:
    """The slots of the row's closest peers, among whom its own `user` never is."""
    slot_of, users, likeness, anchors, is_read = peers
    first, last = query.offsets[row], query.offsets[row + 1] - 1
    used, n_read, event = 0, 0, last
    while event >= first and n_read < SHARED_ITEMS:
        item, age = query.items[event], query.ages[event]
        event -= 1
        if is_read[item]:
            continue
        is_read[item] = True
        n_read += 1
        weight, current = index.rarity[item], fade(age, 2)
        latest = fade(age - query.ages[last], 1) / np.float32(1 + 0.03 * n_read)
        in_step = np.float32(0.3) + np.float32(0.7) * latest
        for posting in range(index.item_offsets[item], index.item_offsets[item + 1]):
            peer, peer_age = index.item_users[posting], index.item_ages[posting]
            if peer == user:
                continue
            slot = slot_of[peer]
            if slot == 0:
                used += 1
                slot = slot_of[peer] = used
                users[slot], anchors[slot] = peer, index.item_events[posting]
                for way in range(ANCHOR):
                    likeness[slot, way] = 0
                likeness[slot, ANCHOR] = weight * latest
            likeness[slot, ANY] += weight
            likeness[slot, LATEST] += weight * latest
            likeness[slot, IN_STEP] += weight * in_step * fade(abs(peer_age - age), 0.5)
            likeness[slot, CURRENT] += weight * current * fade(peer_age, 2)
    for read in range(event + 1, last + 1):
        is_read[query.items[read]] = False
    worth, for_length = np.zeros(used + 1, np.float32), np.float32((n_read + 2) ** -0.25)
    for slot in range(1, used + 1):
        slot_of[users[slot]] = 0
        for way in range(ANCHOR + 1):
            likeness[slot, way] *= index.narrowness[users[slot]] * for_length
        worth[slot] = overall(likeness, slot) * index.presence[users[slot]]
    return largest(worth, PEERS)


@kernel
def peer_votes(index: PeerIndex, query: Events, users: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """float32 [rows, VOTES, C]."""
    out = np.empty((len(candidates), len(VOTES), candidates.shape[1]), np.float32)
    votes = np.empty((candidates.shape[1] + 1, len(VOTES)), np.float32)
    column_of, peers = np.zeros(len(index.rarity), np.int32), new_peers(index)
    likeness = peers.likeness
    for row in range(len(candidates)):
        votes[:] = 0
        for column in range(candidates.shape[1]):
            column_of[candidates[row, column]] = column + 1
        for slot in find_peers(index, query, row, users[row], peers):
            peer, anchor, anchor_weight = peers.users[slot], peers.anchors[slot], likeness[slot, ANCHOR]
            close = (likeness[slot, ANY] / 2 + likeness[slot, LATEST]) ** 3
            stop = index.offsets[peer + 1]
            for event in range(max(index.offsets[peer], stop - PEER_EVENTS), stop):
                column = column_of[index.items[event]]
                if column == 0:
                    continue
                lately, just_now = 2 * fade(index.ages[event], LATELY), 4 * fade(index.ages[event], JUST_NOW)
                for way in range(ANCHOR):
                    votes[column, 3 * way] += likeness[slot, way]
                    votes[column, 3 * way + 1] += likeness[slot, way] * lately
                    votes[column, 3 * way + 2] += likeness[slot, way] * just_now
                votes[column, CLOSE] += close
                votes[column, CLOSE_LATELY] += close * lately
                votes[column, CLOSEST] = max(votes[column, CLOSEST], likeness[slot, ANY] * lately)
                if event != anchor:
                    votes[column, AFTER if event > anchor else BEFORE] += 3 * anchor_weight / abs(event - anchor)
                wait = index.ages[anchor] - index.ages[event]
                if wait > VISIT_PAUSE:
                    votes[column, NEXT_VISITS] += 2 * anchor_weight * fade(wait, 6)
        for column in range(candidates.shape[1]):
            for kind in range(len(VOTES)):
                out[row, kind, column] = votes[column_of[candidates[row, column]], kind]
        for item in candidates[row]:
            column_of[item] = 0
    return out
