"""The neighbour table: for each item, its most promising successors and every channel's value for them."""

from typing import NamedTuple

import numpy as np

from priorrec.models.evidence.content import Content, Spaces
from priorrec.models.evidence.pairs.channels import BEHAVIOUR_CHANNELS, NEIGHBOURS, TEXT_CHANNELS
from priorrec.models.evidence.pairs.counts import (
    COUNT_CHANNELS,
    FOLLOWS,
    NEXT,
    PRECEDES,
    PREVIOUS,
    ROWS_PER_TASK,
    SAME_VISIT,
    TOGETHER,
    Events,
    Graphs,
    Scales,
    count_row,
)
from priorrec.models.evidence.pairs.ridge import Ridge
from priorrec.models.evidence.sparse import (
    Accumulator,
    Rows,
    add_product,
    clear,
    dot,
    encode,
    largest,
    new_accumulator,
    store_largest,
    touch,
)
from priorrec.parallel import kernel, map_ranges

# The accumulator's channels continue those of `counts`, in the order of `channels`, and end with working space.
FOLLOWS_SCALED, PRECEDES_SCALED, TOGETHER_SCALED, TWO_NEAR, TWO_TOGETHER, TWO_AHEAD = range(COUNT_CHANNELS, 12)
COMPANY, THREE_STEPS, SPECTRAL, RIDGE_AHEAD = range(12, 16)
TEXT_RANK, ONE_SIDE, BOTH_SIDES, TEXT_AHEAD, ALIKE, NEAR_COPY, MIXED_ALIKE, MAPPED_ALIKE = range(16, 24)
RIDGE, WORK = 24, 25

# For each channel: the gain that brings it to where `log1p` bends, and its weight in the affinity, the fixed sum that
# picks neighbours and shortlists.
_WEIGHTS = {
    NEXT: (1, 0),
    PREVIOUS: (1, 0),
    FOLLOWS: (2, 0),
    PRECEDES: (2, 0),
    TOGETHER: (4, 0),
    SAME_VISIT: (2, 0),
    FOLLOWS_SCALED: (300, 1),
    PRECEDES_SCALED: (300, 0.5),
    TOGETHER_SCALED: (300, 0.5),
    TWO_NEAR: (1000, 1),
    TWO_TOGETHER: (1000, 1),
    TWO_AHEAD: (1000, 0),
    COMPANY: (30, 0),
    THREE_STEPS: (3000, 2),
    SPECTRAL: (30, 0.07),
    RIDGE_AHEAD: (100, 0),
    TEXT_RANK: (100, 0.2),
    ONE_SIDE: (500, 1),
    BOTH_SIDES: (1000, 1),
    TEXT_AHEAD: (500, 0),
    ALIKE: (100, 0),
    NEAR_COPY: (100, 0),
    MIXED_ALIKE: (100, 0.2),
    MAPPED_ALIKE: (30, 0),
    RIDGE: (300, 1),
}
GAIN, _SHARE = np.array([_WEIGHTS[channel] for channel in range(WORK)], np.float32).T.copy()
AFFINITY = GAIN * _SHARE
WEAKEST_RIDGE_LINK = 1e-3


class Table(NamedTuple):
    sizes: np.ndarray  # int32 [items]
    neighbours: np.ndarray  # uint32 [items, NEIGHBOURS]
    affinity: np.ndarray  # uint8 [items, NEIGHBOURS], see `encode`
    behaviour: np.ndarray  # uint8 [items, NEIGHBOURS, channels]
    text: np.ndarray  # uint8 [items, NEIGHBOURS, channels or 0]


def build_table(
    events: Events,
    scales: Scales,
    graphs: Graphs,
    ridge: Ridge,
    spectral: np.ndarray,
    popularity: np.ndarray,
    text: tuple[Content, Spaces] | None,
) -> Table:
    shape = (len(spectral), min(NEIGHBOURS, len(spectral)))
    table = Table(
        np.zeros(shape[0], np.int32),
        np.zeros(shape, np.uint32),
        np.zeros(shape, np.uint8),
        np.zeros((*shape, len(BEHAVIOUR_CHANNELS)), np.uint8),
        np.zeros((*shape, len(TEXT_CHANNELS) if text else 0), np.uint8),
    )
    # Empty stand-ins keep the kernel's types the same, so that it compiles once.
    nothing, no_rows = np.zeros((0, 0), np.float32), Rows.empty(0)
    content, spaces = text or (Content(nothing, no_rows, no_rows, no_rows), Spaces(nothing, nothing, nothing))
    # A long history favours popular items by itself, since they are linked to so many of its own.
    power = np.clip(1.8 * len(events.offsets) / max(len(events.items), 1), 0.08, 0.35)
    appeal = ((popularity + 1) / (popularity.mean() + 1)) ** power
    sources = (events, scales, graphs, ridge, spectral, content, spaces, appeal.astype(np.float32), AFFINITY)
    map_ranges(
        lambda start, stop: _build_rows(start, stop, table, *sources),
        shape[0],
        max(ROWS_PER_TASK, shape[0] // 64),
        "Linking items",
    )
    return table


@kernel
def _build_rows(
    start: int,
    stop: int,
    table: Table,
    events: Events,
    scales: Scales,
    graphs: Graphs,
    ridge: Ridge,
    spectral: np.ndarray,
    content: Content,
    spaces: Spaces,
    appeal: np.ndarray,
    mixture: np.ndarray,
) -> None:
    row = new_accumulator(len(spectral), WORK + 1)
    values, n_text = row.values, table.text.shape[2]
    frontier = Rows(np.zeros_like(graphs.near.items[:1]), np.zeros_like(graphs.near.weights[:1]), np.zeros(1, np.int32))
    for item in range(start, stop):
        used = count_row(events, item, row)
        _scale_counts(row, used, item, scales)
        used = _add_walks(row, used, item, graphs, frontier)
        used = _add_ridge(row, used, item, ridge)
        if n_text:
            used = _add_text_walks(row, used, item, graphs, content, frontier)
        slots = _most_promising(row, used, appeal, mixture, table.neighbours.shape[1])
        table.sizes[item] = len(slots)
        for place in range(len(slots)):
            slot = slots[place]
            other = row.item_at[slot]
            values[COMPANY, slot] = values[TWO_TOGETHER, slot] * graphs.company[item] * graphs.company[other]
            values[SPECTRAL, slot] = _likeness(spectral, item, spectral, other) ** 3
            affinity = values[WORK, slot] + mixture[SPECTRAL] * values[SPECTRAL, slot] * appeal[other]
            if n_text:
                cosine = _likeness(content.vectors, item, content.vectors, other)
                values[ALIKE, slot], values[NEAR_COPY, slot] = cosine**3, cosine**12
                values[MIXED_ALIKE, slot] = _likeness(spaces.mixed, item, spaces.mixed, other) ** 3
                values[MAPPED_ALIKE, slot] = _likeness(spaces.sources, item, spaces.targets, other) ** 4
                affinity += mixture[MIXED_ALIKE] * values[MIXED_ALIKE, slot] * appeal[other]
            table.neighbours[item, place], table.affinity[item, place] = other, encode(affinity)
            for channel in range(TEXT_RANK):
                table.behaviour[item, place, channel] = encode(values[channel, slot] * GAIN[channel])
            for channel in range(TEXT_RANK, TEXT_RANK + n_text):
                table.text[item, place, channel - TEXT_RANK] = encode(values[channel, slot] * GAIN[channel])
        clear(row, used)


@kernel
def _likeness(left: np.ndarray, item: int, right: np.ndarray, other: int) -> float:
    return max(float(dot(left, item, right, other)), 0.0)


@kernel
def _scale_counts(row: Accumulator, used: int, item: int, scales: Scales) -> None:
    values = row.values
    for slot in range(1, used + 1):
        other = row.item_at[slot]
        values[FOLLOWS_SCALED, slot] = values[FOLLOWS, slot] * scales.outflow[item] * scales.inflow[other]
        values[PRECEDES_SCALED, slot] = values[PRECEDES, slot] * scales.inflow[item] * scales.outflow[other]
        values[TOGETHER_SCALED, slot] = values[TOGETHER, slot] * scales.together[item] * scales.together[other]


@kernel
def _add_walks(row: Accumulator, used: int, item: int, graphs: Graphs, frontier: Rows) -> int:
    for channel, left, right in (
        (TWO_NEAR, graphs.near, graphs.near),
        (TWO_TOGETHER, graphs.together, graphs.together),
        (TWO_AHEAD, graphs.near, graphs.ahead),
        (TWO_AHEAD, graphs.ahead, graphs.near),
    ):
        used = add_product(row, used, channel, left, item, right)
    near, together, mean = row.values[TWO_NEAR], row.values[TWO_TOGETHER], row.values[WORK]
    for slot in range(used + 1):
        mean[slot] = (near[slot] + together[slot]) * np.float32(0.5)
    store_largest(frontier, 0, row.item_at[2 : used + 1], mean[2 : used + 1])
    return add_product(row, used, THREE_STEPS, frontier, 0, graphs.linked)


@kernel
def _add_ridge(row: Accumulator, used: int, item: int, ridge: Ridge) -> int:
    slot_of, item_at, values = row
    place = ridge.block_of[item]
    for column in range(len(ridge.members) if place >= 0 else 0):
        weight, ahead = ridge.weights[place, column], ridge.ahead[place, column]
        if max(weight, ahead) > WEAKEST_RIDGE_LINK:
            slot, used = touch(slot_of, item_at, ridge.members[column], used)
            values[RIDGE, slot], values[RIDGE_AHEAD, slot] = max(weight, 0), max(ahead, 0)
    return used


@kernel
def _add_text_walks(row: Accumulator, used: int, item: int, graphs: Graphs, content: Content, frontier: Rows) -> int:
    """Lend an item the links of its text neighbours, on either side of the link and on both."""
    slot_of, item_at, values = row
    for place in range(content.ranks.sizes[item]):
        slot, used = touch(slot_of, item_at, content.ranks.items[item, place], used)
        values[TEXT_RANK, slot] = content.ranks.weights[item, place]
    used = add_product(row, used, ONE_SIDE, content.nearest, item, graphs.linked)
    store_largest(frontier, 0, item_at[1 : used + 1], values[ONE_SIDE][1 : used + 1])
    for channel, left, at, right in (
        (BOTH_SIDES, frontier, np.int64(0), content.nearest_to),
        (ONE_SIDE, graphs.linked, item, content.nearest_to),
        (TEXT_AHEAD, content.nearest, item, graphs.ahead),
        (TEXT_AHEAD, graphs.ahead, item, content.nearest_to),
    ):
        used = add_product(row, used, channel, left, at, right)
    return used


@kernel
def _most_promising(row: Accumulator, used: int, appeal: np.ndarray, mixture: np.ndarray, count: int) -> np.ndarray:
    """The slots of highest affinity, which is left in the working channel."""
    affinity = row.values[WORK][: used + 1]
    affinity[:] = 0
    for channel in range(len(mixture)):
        if mixture[channel]:
            values, weight = row.values[channel], mixture[channel]
            for slot in range(used + 1):
                affinity[slot] += weight * values[slot]
    for slot in range(used + 1):
        affinity[slot] *= appeal[row.item_at[slot]]
    affinity[:2] = 0  # The unused slot, and the item itself.
    return largest(affinity, count)
