"""A shop's rules for its lists, as controls: what is in stock, what is barred, and caps by group."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from priorrec.data.log import Log
from priorrec.data.user_items import read_user_items
from priorrec.errors import InputError
from priorrec.models.queries import known_items
from priorrec_workbench.controls import Button, Choice, Control, Memory, Settings, Slider, Text, Toggle, Upload
from priorrec_workbench.sheet import blaming
from priorrec_workbench.work import Cached
from priorrec_workbench.workspace import remove_upload

LISTS = {"only": "Only these items", "exclude": "Never these items"}


def rule_controls(settings: Settings, log: Log, scope: str) -> Iterator[Control]:
    yield Toggle("rules", "Apply business rules", scope=scope)
    if not settings["rules"]:
        return
    if log.catalog.attributes:
        yield Choice("cap_by", "Cap by", {"Nothing": ""} | {name: name for name in log.catalog.attributes}, scope=scope)
        if settings["cap_by"]:
            yield Slider("cap", f"Most items of one {settings['cap_by']}", range(1, 11), default=2)
    for key, label in LISTS.items():
        yield Memory(f"{key}_file", scope=scope)
        if path := settings[f"{key}_file"]:
            hint = f"{label}: those in {Path(path).name}."
            yield Button(f"no_{key}", "Remove the file", hint=hint, action=partial(_drop_file, key))
        else:
            yield Text(key, label, "Ids, with commas between", scope=scope)
            hint = "Item ids, or a table of user and item."
            yield Upload(f"{key}_upload", "Or upload them", hint=hint, action=partial(_take_file, key, log))


def rule_arguments(settings: Settings, log: Log) -> dict[str, Any]:
    """For `recommend`, with each file as its path so that they can be compared. `resolved` reads the files."""
    if not settings.get("rules"):
        return {}
    arguments: dict[str, Any] = {}
    for key in LISTS:
        if path := settings[f"{key}_file"]:
            arguments[key] = Path(path)
        elif ids := tuple(filter(None, map(str.strip, settings[key].split(",")))):
            with blaming(key):
                known_items(log, ids)  # A mistyped id would bar nothing.
            arguments[key] = ids
    if log.catalog.attributes and settings["cap_by"]:
        arguments["cap"] = ((settings["cap_by"], settings["cap"]),)
    return arguments


def resolved(arguments: dict[str, Any], log: Log) -> dict[str, Any]:
    files = {key: _pairs(value, log) for key, value in arguments.items() if isinstance(value, Path)}
    return arguments | files | ({"cap": dict(arguments["cap"])} if "cap" in arguments else {})


def as_code(arguments: dict[str, Any]) -> str:
    def text(key: str, value: Any) -> str:
        if isinstance(value, Path):
            return f"pd.read_csv({str(value)!r})"
        return repr(dict(value) if key == "cap" else list(value) if isinstance(value, tuple) else value)

    return "".join(f", {key}={text(key, value)}" for key, value in arguments.items())


def _take_file(key: str, log: Log, settings: Settings) -> Settings:
    path = settings[f"{key}_upload"]
    try:
        _pairs(path, log)
    except InputError:
        remove_upload(path)
        raise
    return {f"{key}_file": str(path)}


def _drop_file(key: str, settings: Settings) -> Settings:
    remove_upload(settings[f"{key}_file"])
    return {f"{key}_file": None}


@Cached
def _pairs(path: Path, log: Log) -> pd.DataFrame:
    return read_user_items(path, log)
