"""The settings that the user has moved, kept in the work folder: a section for each panel, and one that all share."""

import json
import os
from collections.abc import Iterator
from typing import Any

from priorrec_workbench.controls import Control
from priorrec_workbench.panel import Panel
from priorrec_workbench.sheet import Sheet
from priorrec_workbench.workspace import Record

SHARED = "shared"
_record = Record("settings")


def restore(sheet: Sheet) -> None:
    stored = _record.read()
    for section in [*(_section(card.panel) for card in sheet.cards), SHARED]:
        for key, entry in stored.get(section, {}).items():
            sheet.settings[key], sheet.scopes[key] = entry["value"], entry["scope"]


def shared_values() -> dict[str, Any]:
    return {key: entry["value"] for key, entry in _record.read().get(SHARED, {}).items()}


def keep(before: Sheet, after: Sheet) -> None:
    """Store only what changed, so that two open pages do not undo each other."""
    changes = [
        (section, control.key, {"value": json.loads(value), "scope": after.scopes[control.key]})
        for section, control in _controls(after)
        if (value := _as_json(after.settings[control.key])) and _has_changed(control, before, after)
    ]
    if changes:
        with _record.editing() as stored:
            for section, key, entry in changes:
                stored.setdefault(section, {})[key] = entry


def forget(sheet: Sheet) -> None:
    """Of these panels, and the shared settings that they show."""
    if _record.path.exists():
        with _record.editing() as stored:
            for section, control in _controls(sheet):
                stored.get(section, {}).pop(control.key, None)
            for card in sheet.cards:
                stored.pop(_section(card.panel), None)


def _controls(sheet: Sheet) -> Iterator[tuple[str, Control]]:
    for card in sheet.cards:
        for control in card.controls:
            yield SHARED if control.shared else _section(card.panel), control


def _has_changed(control: Control, before: Sheet, after: Sheet) -> bool:
    old, new = _as_json(before.settings.get(control.key, control.settle(None))), _as_json(after.settings[control.key])
    rescoped = before.scopes.get(control.key, after.scopes[control.key]) != after.scopes[control.key]
    return old != new or rescoped


def _as_json(value: Any) -> str | None:
    """None for an object of the notebook, which ends with its kernel."""
    try:
        return json.dumps(value, default=os.fspath)
    except TypeError:
        return None


def _section(panel: Panel) -> str:
    return type(panel).__qualname__
