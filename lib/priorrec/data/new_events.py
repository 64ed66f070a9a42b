"""Reading new events as their log was read. One day's rows are too few to guess from."""

import os
from dataclasses import replace
from typing import Any

from priorrec.data.filters import merge_doubles
from priorrec.data.items import with_text, with_vectors
from priorrec.data.joining import join_logs
from priorrec.data.log import Log
from priorrec.data.options import ReadOptions
from priorrec.data.readers.events import NoEvents, read_events
from priorrec.data.readers.opening import open_table
from priorrec.data.reading import locate
from priorrec.errors import InputError

CHOSEN_AT_THE_FIT = ("target", "text", "encoder", "repeats", "min_user_events", "min_item_events", "core")
CARRIED_OVER = ("min_rating", "item_separator", "encoding", "no_interest", "doubles")
COLUMN_ROLES = ("user", "item", "time", "type", "rating")


def with_new_events(log: Log, source: Any, items: Any = None, vectors: Any = None, **options: Any) -> Log:
    """`source` is a `Log`, or a file or frame. `notes["update"]` counts what was added, and says how it was read."""
    for name in options.keys() & CHOSEN_AT_THE_FIT:
        raise InputError(f"'{name}' was settled when the model was fitted. Leave it out, or fit the model again.")
    if isinstance(source, Log) and options:
        raise InputError(f"'{next(iter(options))}' says how to read a file or frame, and a Log is already read.")
    try:
        new = source if isinstance(source, Log) else read_like(log, source, options)
    except NoEvents:  # A quiet day.
        joined, offered, reading = log, 0, {}
    else:
        joined, offered, reading = join_logs(log, new), new.n_events, dict(new.notes)
    for table, describe in ((items, with_text), (vectors, with_vectors)):
        if table is not None:
            described = describe(joined, table, options.get("encoding"))  # In another order, which must not stay.
            joined = replace(joined, catalog=joined.catalog.extended(described.catalog))
    counts = {name: getattr(joined, f"n_{name}") - getattr(log, f"n_{name}") for name in ("events", "users", "items")}
    update = counts | {"already_held": offered - counts["events"], "reading": reading}
    return replace(joined, notes={**log.notes, "update": update})


def read_like(log: Log, source: Any, options: dict[str, Any]) -> Log:
    earlier, columns = log.notes.get("options", {}), log.notes.get("columns", {})
    carried = {name: earlier[name] for name in CARRIED_OVER if name in earlier}
    carried |= {name: "none" for name in ("time_col", "type_col") if earlier.get(name) == "none"}
    given = ReadOptions.from_dict({"encoding": log.notes.get("encoding")} | carried | options)
    expected = [*given.named_columns, *(name for name in columns.values() if not name.isdecimal())]
    events = locate(source)[1] if isinstance(source, str | os.PathLike) else source
    with open_table(events, expected, given.encoding) as table:
        same = {f"{role}_col": columns[role] for role in COLUMN_ROLES if columns.get(role) in table.names}
        if "time_col" in same:
            same |= {"time_format": earlier.get("time_format"), "date_order": _date_order(log)}
        settings = given.replace(**{name: value for name, value in same.items() if name not in options})
        new = read_events(table, settings, log.name)
    return (merge_doubles(new) if settings.doubles == "merged" else new).without_unused_types()


def _date_order(log: Log) -> str:
    """What the whole log settled: a single day's `03/04/2024` cannot."""
    written = log.notes.get("time_format") or ""
    if "day first would" in written:
        return "auto"
    formats = written.split(" and ")
    orders = {"%d": "day-first", "%m": "month-first"}
    return next((orders[format[:2]] for format in formats if format[:2] in orders and "%m" in format), "auto")
