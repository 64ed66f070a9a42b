"""The network's input for each history and candidate. Candidates run along the last axis, so loops vectorise."""

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.layout import PROFILE_FEATURES, START, feature_count
from priorrec.models.evidence.listing import add_listing_features
from priorrec.models.evidence.peers import add_peer_votes
from priorrec.models.evidence.recency import LAST, MEAN, SLOW, Recent
from priorrec.models.evidence.sparse import decode, dot, squash
from priorrec.parallel import kernel

BRIEF = np.array([LAST, SLOW, MEAN])
RIDGE_GAIN = 300
# For each block of cosines: the vectors of the history, and those of the candidate.
SPACES = {
    "coarse": ("coarse", "coarse"),
    "medium": ("medium", "medium"),
    "spectral": ("spectral", "spectral"),
    "onward": ("onward", "spectral"),
    "drift": ("drift", "spectral"),
    "text": ("text", "text"),
    "mixed text": ("mixed", "mixed"),
    "mapped text": ("sources", "targets"),
}


def pair_features(evidence: Evidence, histories: Histories, candidates: np.ndarray) -> np.ndarray:
    """float32 [rows, features, C] in the order of `layout`, for `candidates` [rows, C]."""
    candidates = np.array(candidates, np.uint32, order="C")
    recent = Recent.of(histories, evidence.time_scale[0])
    items, weights, table = recent.items, recent.pool_weights(), evidence.table
    brief = np.ascontiguousarray(weights[:, BRIEF])
    out = np.zeros((len(candidates), feature_count(evidence.has_text), candidates.shape[1]), np.float32)
    for block, codes in (("behaviour", table.behaviour), ("text channels", table.text)):
        if codes.size:
            _pool_channels(out, START[block], table.sizes, table.neighbours, codes, items, weights, candidates)
    for block, (source, target) in SPACES.items():
        if source in evidence.vectors:
            _pool_cosines(
                out, START[block], evidence.vectors[source], evidence.vectors[target], items, brief, candidates
            )
    if evidence.listing.size:
        add_listing_features(out[:, START["listing"] :], evidence.listing, items, weights[:, SLOW], candidates)
    _pool_ridge(out, START["ridge"], evidence.ridge_block_of, evidence.ridge_weights, items, brief, candidates)
    add_peer_votes(out, START["peers"], evidence.peers, items, recent.relevance(), candidates)
    own_repeats = _mark_seen(out, START["seen"], evidence.n_items, histories.offsets, histories.items, candidates)
    out[:, START["item"] : START["context"]] = evidence.item_features[candidates].transpose(0, 2, 1)
    context = _context(evidence, recent, own_repeats, histories.times is not None)
    out[:, START["context"] : START["text channels"]] = context[:, :, None]
    return out


def _context(evidence: Evidence, recent: Recent, own_repeats: np.ndarray, timed: bool) -> np.ndarray:
    """[rows, QUERY_FEATURES + LOG_FEATURES]: the same for all of a row's candidates."""
    filled = recent.items >= 0
    profiles = evidence.item_features[recent.items, : len(PROFILE_FEATURES)] * filled[:, :, None]
    latest = evidence.vectors["medium"][recent.items[:, :12]] * filled[:, :12, None]
    earlier = latest[:, 1:].sum(axis=1)
    columns = (
        np.log(np.clip(recent.lengths, 1, 200) / 8),
        np.log1p(recent.closeness[:, 1:].sum(axis=1)) * timed,
        np.log1p(20 * own_repeats),
        (latest[:, :1] * latest[:, 1:4]).sum(axis=(1, 2)),
        np.log1p((earlier * earlier).sum(axis=1) / np.maximum(filled[:, 1:12].sum(axis=1), 1)),
        *profiles[:, 0].T,
        *(profiles.sum(axis=1).T / np.maximum(filled.sum(axis=1), 1)),
    )
    whole_log = np.broadcast_to(evidence.log_features, (len(filled), len(evidence.log_features)))
    return np.hstack([np.stack(columns, axis=1), whole_log], dtype=np.float32)


@kernel
def _pool_channels(
    out: np.ndarray,
    first: int,
    sizes: np.ndarray,
    neighbours: np.ndarray,
    codes: np.ndarray,
    recent: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
) -> None:
    n_channels, width, n_pools = codes.shape[2], candidates.shape[1], weights.shape[1]
    column_of = np.zeros(len(sizes), np.uint32)
    hits = np.empty(neighbours.shape[1] + 1, np.uint32)
    flat_codes, values = np.empty(n_channels * width, np.uint8), np.empty(n_channels * width, np.float32)
    grid = flat_codes.reshape(n_channels, width)
    for row in range(len(recent)):
        block = out[row, first : first + (n_pools + 1) * n_channels]
        pooled = block.reshape(n_pools + 1, n_channels * width)
        for column in range(width):
            column_of[candidates[row, column]] = column + 1
        for step in range(recent.shape[1]):
            if recent[row, step] < 0:
                break
            item, n_hits = np.uint32(recent[row, step]), 0
            for place in range(sizes[item]):
                hits[n_hits] = place
                n_hits += column_of[neighbours[item, place]] > 0
            flat_codes[:] = 0
            for hit in range(n_hits):
                target = np.uint32(column_of[neighbours[item, hits[hit]]] - 1)
                for channel in range(n_channels):
                    grid[channel, target] = codes[item, hits[hit], channel]
            highest = pooled[n_pools]
            for at in range(len(values)):
                values[at] = decode(flat_codes[at])
                highest[at] = max(highest[at], values[at])
            for pool in range(n_pools):
                total, weight = pooled[pool], weights[row, pool, step]
                if weight > 1e-3:
                    for at in range(len(values)):
                        total[at] += weight * values[at]
        everything = block.reshape(-1)
        for at in range(len(everything)):
            everything[at] = squash(everything[at])
        for column in range(width):
            twin = column_of[candidates[row, column]] - 1  # A candidate listed twice was filled in only once.
            if twin != column:
                for feature in range(len(block)):
                    block[feature, column] = block[feature, twin]
        for item in candidates[row]:
            column_of[item] = 0


@kernel
def _pool_cosines(
    out: np.ndarray,
    first: int,
    sources: np.ndarray,
    targets: np.ndarray,
    recent: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """Pooling the vectors first gives every candidate a cosine, neighbour or not, at a cost free of history length."""
    pooled = np.empty((weights.shape[1], sources.shape[1]), np.float32)
    for row in range(len(recent)):
        pooled[:] = 0
        for pool in range(len(pooled)):
            total = pooled[pool]
            for step in range(recent.shape[1]):
                if weights[row, pool, step]:
                    vector, weight = sources[recent[row, step]], weights[row, pool, step]
                    for at in range(len(total)):
                        total[at] += weight * vector[at]
            scale = np.float32(3 / np.sqrt(dot(pooled, pool, pooled, pool) + 1e-8))
            for at in range(len(total)):
                total[at] *= scale
        for column in range(candidates.shape[1]):
            item, last, slow, mean = candidates[row, column], np.float32(0), np.float32(0), np.float32(0)
            for at in range(targets.shape[1]):  # One pass for all three pools reads the vector once.
                last += pooled[0, at] * targets[item, at]
                slow += pooled[1, at] * targets[item, at]
                mean += pooled[2, at] * targets[item, at]
            out[row, first, column], out[row, first + 1, column], out[row, first + 2, column] = last, slow, mean


@kernel
def _pool_ridge(
    out: np.ndarray,
    first: int,
    block_of: np.ndarray,
    ridge: np.ndarray,
    recent: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """Read from the dense block, since the many small negative weights matter as much as the few large ones."""
    width, n_pools = candidates.shape[1], weights.shape[1]
    places, gathered = np.empty(width, np.uint32), np.empty(width, np.float32)
    for row in range(len(recent)):
        in_block = out[row, first + n_pools]
        for column in range(width):
            place = block_of[candidates[row, column]]
            places[column], in_block[column] = max(place, 0), place >= 0
        for step in range(recent.shape[1]):
            if recent[row, step] < 0 or block_of[recent[row, step]] < 0:
                continue
            source = ridge[block_of[recent[row, step]]]
            for column in range(width):
                gathered[column] = source[places[column]] * in_block[column]
            for pool in range(n_pools):
                total, weight = out[row, first + pool], np.float32(RIDGE_GAIN * weights[row, pool, step])
                for column in range(width):
                    total[column] += weight * gathered[column]
        for pool in range(n_pools):
            total = out[row, first + pool]
            for column in range(width):
                total[column] = np.copysign(squash(abs(total[column])), total[column])


@kernel
def _mark_seen(
    out: np.ndarray, first: int, n_items: int, offsets: np.ndarray, items: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """Fill in SEEN_FEATURES from the whole history, and return each row's share of repeats."""
    times_seen, steps_back = np.zeros(n_items, np.int32), np.empty(n_items, np.int32)
    repeats = np.zeros(len(candidates))
    for row in range(len(candidates)):
        history = items[offsets[row] : offsets[row + 1]]
        for at in range(len(history)):
            repeats[row] += (times_seen[history[at]] > 0) / (len(history) + 2)
            times_seen[history[at]] += 1
            steps_back[history[at]] = len(history) - 1 - at
        for column in range(candidates.shape[1]):
            item = candidates[row, column]
            if times_seen[item]:
                out[row, first, column] = 2
                out[row, first + 1, column] = 2 * np.log(times_seen[item])
                out[row, first + 2, column] = 2 / np.sqrt(1 + steps_back[item])
                out[row, first + 3, column] = 2 * (steps_back[item] == 0)
        for item in history:
            times_seen[item] = 0
    return repeats
