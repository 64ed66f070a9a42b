"""Adding new events to a log. Its users, items and event types keep their positions, and new ones follow them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from priorrec.data.event_types import MOST_TYPES, strength_ranks
from priorrec.data.filters import drop_repeats
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.errors import InputError


def join_logs(old: Log, new: Log) -> Log:
    """Events that `old` already holds are not added again."""
    if old.histories.times is not None and new.histories.times is None:
        raise InputError("The model's log has times, and the new events have none. Add them, or set --time-col.")
    strangers = new.user_ids[old.user_positions(new.user_ids) < 0]
    log = replace(
        _with_types_of(old, new),
        user_ids=np.concatenate([old.user_ids, strangers]),
        catalog=old.catalog.extended(new.catalog),
        filtered_users=old.filtered_users.union(new.filtered_users).difference(old.user_ids, strangers),
    )
    fresh = log.translate(new.histories, new)
    if old.histories.times is None:
        held, kept = _repeat_the_end(old.histories, fresh), old.histories
    else:
        held, kept = _already_held(log, fresh)
    log = replace(log, histories=_interleaved(kept, fresh.keep(~held), log.n_users))
    if log.event_types:
        log = log.with_target(log.target or "all")
    if old.notes.get("options", {}).get("repeats") == "dropped":
        log = replace(drop_repeats(log), notes=log.notes)
    return log


def _with_types_of(old: Log, new: Log) -> Log:
    """Only logs that agree on what an event is can be joined: views must not pass for purchases."""
    if not old.event_types:
        if len(new.event_types) > 1:
            raise InputError(
                f"The model's log has no event types, and the new events have several ({', '.join(new.event_types)}). "
                "Keep the rows of the kind that it was fitted on, or treat all alike with --type-col none."
            )
        return old
    if len(old.event_types) > 1 and not new.event_types:
        raise InputError(
            f"The model's log has event types ({', '.join(old.event_types)}), and the new events have none. "
            "Add a column event_type, or set --type-col."
        )
    added = tuple(name for name in new.event_types if name not in old.event_types)
    if len(old.event_types + added) > MOST_TYPES:
        raise InputError(f"The new events bring the log to over {MOST_TYPES} event types. Check --type-col.")
    target = tuple(name for name in old.event_types + added if old.predicts(name))
    return replace(old, event_types=old.event_types + added, target=target)


def _already_held(log: Log, fresh: Histories) -> tuple[np.ndarray, Histories]:
    """Which fresh events have the user, item and instant of a held one; and the held, of the stronger type each."""
    held = log.histories
    assert held.times is not None and fresh.times is not None
    near = np.flatnonzero((held.times >= fresh.times.min()) & (held.times <= fresh.times.max()))
    known = pd.MultiIndex.from_arrays([held.rows[near], held.items[near], held.times[near]])
    near, known = near[~known.duplicated()], known.drop_duplicates()
    found = known.get_indexer(pd.MultiIndex.from_arrays([fresh.users[fresh.rows], fresh.items, fresh.times]))
    if held.types is not None and fresh.types is not None:
        ranks, types = strength_ranks(log.event_types), held.types.copy()
        places, offered = near[found[found >= 0]], fresh.types[found >= 0]
        types[places] = np.where(ranks[offered] > ranks[types[places]], offered, types[places])
        held = replace(held, types=types)
    return found >= 0, held


def _repeat_the_end(held: Histories, fresh: Histories) -> np.ndarray:
    """Without times, the events that are already held are those that go over the end of a history again."""
    overlaps = np.zeros(len(fresh), np.int64)
    for row in np.flatnonzero((fresh.users < len(held)) & (fresh.lengths > 0)).tolist():
        items = fresh[row]
        end = held[fresh.users[row]][-len(items) :]
        lengths = (len(end) - start for start in np.flatnonzero(end == items[0]))
        overlaps[row] = next((length for length in lengths if np.array_equal(end[-length:], items[:length])), 0)
    return fresh.steps_from_end >= np.repeat(fresh.lengths - overlaps, fresh.lengths)


def _interleaved(held: Histories, fresh: Histories, n_users: int) -> Histories:
    """In the order of time. At one instant, or without times, the fresh events come last."""
    users = np.concatenate([held.rows, fresh.users[fresh.rows]])
    only_type = np.zeros(len(fresh.items), np.int8)
    columns = {"types": only_type} | fresh.event_columns
    both = {
        name: np.concatenate([old, columns[name]]) for name, old in held.event_columns.items() if name != "is_target"
    }
    joined = Histories.from_lengths(np.bincount(users, minlength=n_users), both["items"], both.get("times"))
    order = np.argsort(users, kind="stable") if joined.times is None else np.lexsort((joined.times, users))
    return replace(joined, types=both.get("types")).pick(order)
