"""Filters on a whole log: repeats, and users or items with too few events."""

from dataclasses import replace

import numpy as np

from priorrec.data.log import Log
from priorrec.data.options import Core
from priorrec.errors import InputError


def drop_repeats(log: Log) -> Log:
    """Keep each user's first event with an item."""
    kept = np.zeros(log.n_events, bool)
    kept[np.unique(log.histories.rows << 32 | log.histories.items, return_index=True)[1]] = True
    return _keep(log, kept, "an item that the user already had")


def k_core(log: Log, min_user_events: int, min_item_events: int, core: Core = "iterated") -> Log:
    """Remove users and items with too few events.

    One pass judges both by their counts in the whole log, so some that stay end up with fewer. Iterating repeats the
    pass until none does.
    """
    events, users, items = np.arange(log.n_events), log.histories.rows, log.histories.items
    while len(events):
        enough = (np.bincount(users)[users] >= min_user_events) & (np.bincount(items)[items] >= min_item_events)
        events, users, items = events[enough], users[enough], items[enough]
        if core == "one-pass" or enough.all():
            break
    if len(events) == 0:
        raise InputError(
            f"No events are left once each user needs {min_user_events} and each item {min_item_events}. "
            "Lower --min-user-events or --min-item-events."
        )
    kept = np.zeros(log.n_events, bool)
    kept[events] = True
    log = _keep(log, kept, "a user or an item that has too few events")
    # An item with text but no events has too few as well.
    return log.with_items(log.item_counts > 0) if min_item_events > 1 else log.compact()


def _keep(log: Log, kept: np.ndarray, reason: str) -> Log:
    if kept.all():
        return log
    histories = log.histories.keep(kept)
    dropped = {**log.notes.get("dropped", {}), reason: int(np.count_nonzero(~kept))}
    return replace(
        log.with_histories(histories),
        notes={**log.notes, "dropped": dropped},
        filtered_users=log.filtered_users.union(log.user_ids[histories.lengths == 0]),
    )
