"""Choosing a log: a named data set, an upload or a path. A file opened on one page is offered on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from priorrec.data.log import Log
from priorrec.data.named import available_names
from priorrec.data.reading import data_set_folder, read_log
from priorrec.data.tables import peek
from priorrec.errors import InputError
from priorrec.files import atomic_path
from priorrec_workbench.controls import Action, Button, Choice, Control, Settings, Text, Toggle, Upload
from priorrec_workbench.work import Cached, announce

COLUMNS = {"user_col": "User column", "item_col": "Item column", "time_col": "Time column"}


@dataclass(frozen=True)
class Source:
    """The arguments of `read_log`. An empty one is left to the library."""

    source: str
    items: str = ""
    user_col: str = ""
    item_col: str = ""
    time_col: str = ""
    time_format: str = ""

    @property
    def arguments(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def stamp(self) -> tuple[int, ...]:
        """Changes when a file does."""
        return tuple(path.stat().st_mtime_ns for path in map(Path, (self.source, self.items)) if path.is_file())


_opened: dict[str, Source] = {}


def log_controls(settings: Settings, label: str = "Log", names: Sequence[str] | None = None) -> Iterator[Control]:
    """Sets `settings["log"]`. `names` replaces the data sets at hand."""
    options = [*(available_names() if names is None else names), *_opened]
    yield Choice("log", label, options, action=lambda settings: _select(settings["log"]))
    yield Upload("upload", "Upload a log", action=_open_upload)
    yield Text("path", "Or give its path", "orders.csv", action=_open_path)
    if (rows := first_rows(settings)) is None:
        return
    source, columns = source_of(settings), {"Detect": ""} | {name: name for name in rows.columns}
    detected = source.arguments.keys() <= {"source", "items"} and readable_log(settings) is not None
    if detected:
        yield Toggle("choose_columns", "Choose the columns myself")
    if not detected or settings["choose_columns"]:
        for key, title in COLUMNS.items():
            none = {"None: keep the file's order": "none"} if key == "time_col" else {}
            yield Choice(key, title, columns | none, default=getattr(source, key), action=_amend(key))
        yield Text("time_format", "Time format", "Detect", default=source.time_format, action=_amend("time_format"))


def item_controls(settings: Settings) -> Iterator[Control]:
    if source := _opened.get(settings["log"]):
        hint = Path(source.items).name or "Optional: item ids with titles or other text."
        yield Upload("items", "Upload item titles", hint=hint, action=_amend("items"))
        if source.items:
            yield Button("no_items", "Remove the titles", action=lambda now: _amend("items")(now | {"items": ""}))


def source_of(settings: Settings) -> Source:
    return _opened.get(settings["log"], Source(settings["log"]))


def first_rows(settings: Settings) -> pd.DataFrame | None:
    """Of the user's own file; None for a named data set."""
    source = _opened.get(settings["log"])
    return _peek(source.source, source.stamp) if source else None


def chosen_log(settings: Settings, text: bool = False) -> Log:
    """Without `text`, titles stay for display and nothing needs the text encoder."""
    source = source_of(settings)
    log = _read(source, source.stamp)
    return log if text or log.catalog.texts is None or log.catalog.vectors is not None else _without_text(log)


def readable_log(settings: Settings) -> Log | None:
    """For controls, which must stay on show while a file is refused. The drawing reports why."""
    try:
        return chosen_log(settings, text=True)
    except InputError:
        return None


def reading_code(settings: Settings, log: Log) -> str:
    """The call that reads this log. An upload is named as the user named it."""
    source = source_of(settings)
    arguments: dict[str, Any] = source.arguments | ({"items": Path(source.items).name} if source.items else {})
    if not log.catalog.has_content and log.catalog.titles is not None:
        arguments["text"] = False
    del arguments["source"]
    options = "".join(f", {name}={value!r}" for name, value in arguments.items())
    return f"log = pr.read_log({settings['log'].removesuffix(' (uploaded)')!r}{options})"


def command_options(settings: Settings, folder: Path) -> list[str]:
    """The chosen log for a job. A file goes into the job's folder as it was read here, so that the job can resume."""
    if settings["log"] not in _opened:
        return ["--log", settings["log"]]
    events, path = chosen_log(settings).to_frame(), folder / f"{Path(source_of(settings).source).stem}.parquet"
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as temporary:
        events.to_parquet(temporary)
    return ["--log", str(path)]


def titles(log: Log, ids: Sequence[str]) -> list[str]:
    """An item without a title goes by its id."""
    if log.catalog.titles is None:
        return list(ids)
    return [title or item for title, item in zip(log.catalog.titles[log.catalog.positions(ids)], ids, strict=True)]


def _select(label: str) -> dict[str, Any]:
    """What was chosen for another log makes no sense for this one."""
    return dict.fromkeys([*COLUMNS, "time_format", "path", "user", "built", "search"]) | {"log": label}


def _open_upload(settings: Settings) -> dict[str, Any]:
    label = f"{settings['upload'].name} (uploaded)"
    _opened[label] = Source(str(settings["upload"]))
    return _select(label)


def _open_path(settings: Settings) -> dict[str, Any] | None:
    label = settings["path"].strip().strip("\"'")
    if not label:
        return None
    if label not in available_names():
        source = Source(str(Path(label).expanduser()))
        _peek(source.source, source.stamp)  # A path that cannot be read stays out of the list.
        _opened.setdefault(label, source)
    return _select(label)


def _amend(key: str) -> Action:
    def amend(settings: Settings) -> dict[str, Any]:
        _opened[settings["log"]] = replace(source_of(settings), **{key: str(settings[key])})
        return _select(settings["log"])  # Other columns make another log.

    return amend


@Cached
def _read(source: Source, stamp: tuple[int, ...]) -> Log:
    announce(f"Reading {Path(source.source).name}")
    arguments: dict[str, Any] = source.arguments
    return read_log(**arguments)


@Cached
def _without_text(log: Log) -> Log:
    return log.without_text()


@Cached
def _peek(source: str, stamp: tuple[int, ...]) -> pd.DataFrame | None:
    return None if data_set_folder(source) else peek(source)
