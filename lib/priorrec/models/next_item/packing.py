"""Histories laid end to end in rows of one length, so that shapes are fixed and almost nothing is padding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from priorrec.data.histories import Histories
from priorrec.parallel import kernel

QUERIES_PER_BATCH = {"cpu": 512, "cuda": 4096}
USUAL_LENGTH = 50  # Longer histories go in smaller batches, since attention takes memory by the square of the length.


@dataclass(frozen=True, eq=False)
class Packed:
    """Every field is int64 [rows, length]. A slot is a place in the flattened grid; an unused one holds zeros."""

    items: Tensor
    positions: Tensor  # Restarts at 0 with each history.
    users: Tensor  # -1 for a stranger.
    times: Tensor  # 0 where the log has none.

    def take(self, rows: Tensor) -> "Packed":
        return Packed(*(field.index_select(0, rows) for field in (self.items, self.positions, self.users, self.times)))

    @cached_property
    def distances(self) -> Tensor:
        """[length, length]: how many places the second index lies before the first."""
        places = torch.arange(self.items.shape[1], device=self.items.device)
        return places[:, None] - places

    @cached_property
    def visible(self) -> Tensor:
        """bool [rows, 1, length, length]: an event sees itself and the earlier events of its own history."""
        return (self.distances >= 0) & (self.distances <= self.positions[:, None, :, None])

    def windows(self, slots: Tensor, size: int) -> tuple[Tensor, Tensor]:
        """The `size` items that end at each slot, and which of them are in its history. Both [slots, size]."""
        back = torch.arange(size - 1, -1, -1, device=slots.device)
        present = back <= self.positions.flatten()[slots, None]
        return self.items.flatten()[slots[:, None] - back * present], present


def pack(histories: Histories, device: torch.device, spare_rows: int = 0) -> tuple[Packed, np.ndarray]:
    """The grid, as wide as the longest history, and each event's slot in it."""
    length = int(histories.lengths.max())
    starts, n_rows = _best_fit(histories.lengths, np.argsort(-histories.lengths, kind="stable"), length)
    rows = histories.rows
    positions = np.arange(len(rows)) - histories.offsets[rows]
    slots = starts[rows] + positions
    grid = np.zeros((4, (n_rows + spare_rows) * length), np.int64)
    times = 0 if histories.times is None else histories.times
    for field, values in zip(grid, (histories.items, positions, histories.users[rows], times), strict=True):
        field[slots] = values
    return Packed(*torch.from_numpy(grid).to(device).view(4, -1, length)), slots


def pack_queries(histories: Histories, max_length: int, device: torch.device) -> Iterator[tuple[Packed, Tensor]]:
    """Batch by batch, the recent events of histories that are not empty, and the slot of each one's last event."""
    longest = int(np.clip(histories.lengths.max(initial=0), USUAL_LENGTH, max(max_length, USUAL_LENGTH)))
    size = max(1, QUERIES_PER_BATCH[device.type] * USUAL_LENGTH**2 // longest**2)
    for start in range(0, len(histories), size):
        recent = histories.take(slice(start, start + size)).tail(max_length)
        batch, slots = pack(recent, device)
        yield batch, torch.from_numpy(slots[recent.offsets[1:] - 1]).to(device)


def cut(histories: Histories, max_length: int) -> Histories:
    """The same events in the same order, in rows of at most `max_length`. Only a user's oldest piece is short."""
    rows = histories.rows
    starts = np.flatnonzero(((histories.steps_from_end + 1) % max_length == 0) | (np.diff(rows, prepend=-1) > 0))
    return replace(histories, offsets=np.append(starts, len(rows)), users=histories.users[rows[starts]])


@kernel
def _best_fit(lengths: np.ndarray, order: np.ndarray, length: int) -> tuple[np.ndarray, int]:
    """Put each history in the fullest row that has room. Returns its first slot, and the number of rows."""
    starts = np.empty(len(lengths), np.int64)
    top = np.full(length + 1, -1)  # For each amount of room, a stack of the rows that have it,
    below = np.empty(len(lengths), np.int64)  # linked through this.
    n_rows = 0
    for history in order:
        room = lengths[history]
        while room < length and top[room] < 0:
            room += 1
        if room == length:
            row, n_rows = n_rows, n_rows + 1
        else:
            row = top[room]
            top[room] = below[row]
        starts[history] = (row + 1) * length - room
        room -= lengths[history]
        below[row] = top[room]
        top[room] = row
    return starts, n_rows
