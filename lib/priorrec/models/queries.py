"""From the caller's ids to a fitted log's positions, with a clear error for each id it does not have."""

import os
from collections.abc import Iterable

import numpy as np

from priorrec.data.catalog import as_ids
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.errors import InputError

STRANGER = "new"
EXPLAINED_ITEMS = 60


def find_histories(
    log: Log, users: Iterable[object] | None, history: Iterable[object] | Log | None
) -> tuple[np.ndarray, Histories]:
    """The user ids to print, and their histories."""
    if history is not None and not isinstance(history, Log):
        if users is not None:
            raise InputError("Both users and a history were given. Pass one of them.")
        return np.array([STRANGER], dtype=object), Histories.from_lists([known_items(log, history)])
    source = log if history is None else history
    histories = source.histories if users is None else source.histories.take(known_users(source, users))
    return source.given_user_ids[histories.users], histories if source is log else log.translate(histories, source)


def source_of(log: Log, history: object, histories: Histories) -> Histories:
    """All the histories that `find_histories` took its own from."""
    if history is None:
        return log.histories
    return history.histories if isinstance(history, Log) else histories


def known_users(log: Log, users: Iterable[object]) -> np.ndarray:
    ids = as_ids(users)
    positions = log.user_positions(ids)
    for missing in ids[positions < 0]:
        if missing in log.filtered_users:
            raise InputError(f"User {missing!r} was removed by a filter. Loosen the filter, or pass their history.")
        raise InputError(f"Unknown user {missing!r}. For someone who is not in the log, pass their history.")
    return positions


def known_items(log: Log, items: Iterable[object]) -> np.ndarray:
    ids = as_ids(items)
    positions = log.catalog.positions(ids)
    for missing in ids[positions < 0]:
        raise InputError(f"Unknown item {missing!r}. Use an id from the log, or add the item to the item file.")
    return positions


def allowed_items(log: Log, only: Iterable[object] | None, exclude: Iterable[object] | None) -> np.ndarray:
    """bool [items]. A stock list may name items that the log lacks; they are passed over."""
    allowed = np.full(log.n_items, only is None)
    for ids, value in ((only, True), (exclude, False)):
        if ids is not None:
            _require_ids(ids)
            positions = log.catalog.positions(ids)
            allowed[positions[positions >= 0]] = value
    if not allowed.any():
        raise InputError("No item of the log is left to recommend. Check the ids in the only and exclude lists.")
    return allowed


def _require_ids(ids: object) -> None:
    """A table or a file's name would pass for unknown ids, and so would exclude nothing."""
    if len(getattr(ids, "shape", ())) > 1:
        raise InputError("only and exclude take a list of item ids, not a table. Pass its item column.")
    if isinstance(ids, os.PathLike) or (isinstance(ids, str) and os.path.isfile(ids)):
        raise InputError(f"only and exclude take a list of item ids, not the file {ids}. Pass the ids that it holds.")


def without_each_item(history: Histories) -> tuple[np.ndarray, Histories]:
    """The recent distinct items of one history; and that history whole, then once without each of them."""
    sources = np.unique(history.items[-EXPLAINED_ITEMS:])
    copies = history.take(np.zeros(len(sources) + 1, np.int64))
    return sources, copies.keep(copies.items != np.concatenate([[-1], sources])[copies.rows])
