"""Cards as the JSON that the browser draws, and the browser's values as settings."""

from collections.abc import Collection
from typing import Any

import plotly.graph_objects as go
from markupsafe import escape

from priorrec.data.export import csv_text
from priorrec_workbench.blocks import Block, Row, Table
from priorrec_workbench.controls import (
    Button,
    Choice,
    Choices,
    Control,
    Download,
    Memory,
    Settings,
    Slider,
    Text,
    Toggle,
)
from priorrec_workbench.sheet import Card, Problem
from priorrec_workbench.work import Task


def card(
    card: Card, entered: Settings, refusal: Problem | None, work: Task | None, buttons: Collection[Task]
) -> dict[str, Any]:
    """All but its drawing. `entered` values are not drawn yet, and `buttons` are the tasks that leave it current."""
    controls = [control for control in card.controls if not isinstance(control, Memory)]
    errors = {problem.key: problem.message for problem in (card.problem, refusal) if problem}
    values, keys = card.values | entered, [control.key for control in controls]
    is_new = not (card.controls or card.blocks or card.made or card.problem)
    text, share = work.status if work else ("Loading", None)
    return {
        "title": card.panel.title,
        "about": card.panel.about,
        "controls": [_control(each, values[each.key]) | {"error": errors.get(each.key, "")} for each in controls],
        "error": card.problem.message if card.problem and card.problem.key not in keys else "",
        "blamed": bool(card.problem and card.problem.key in keys),
        "work": {"text": text, "share": share, "cancels": not is_new, "button": work in buttons}
        if work or is_new
        else None,
        "live": card.live,
        "interim": card.interim,
    }


def drawing(card: Card) -> list[dict[str, Any]]:
    return [_block(block) for block in card.blocks]


def entered_value(control: Control, sent: Any) -> Any:
    """The browser knows options only by their labels."""
    if isinstance(control, Choices):
        return [option for label, option in control.by_label.items() if label in sent]
    return control.by_label.get(sent) if isinstance(control, Choice) else sent


def _control(control: Control, value: Any) -> dict[str, Any]:
    own: dict[str, Any]
    match control:
        case Slider():
            own = {"kind": "slider", "stops": control.stops(value), "value": value}
        case Choices():
            chosen = [label for label, option in control.by_label.items() if option in value]
            own = {"kind": "choices", "options": list(control.by_label), "value": chosen}
        case Choice():
            chosen = [label for label, option in control.by_label.items() if option == value]
            own = {"kind": "choice", "options": list(control.by_label), "value": "".join(chosen[:1])}
        case Text():
            own = {"kind": "text", "placeholder": control.placeholder, "value": value}
        case Toggle():
            own = {"kind": "toggle", "value": value}
        case Button():
            own = {"kind": "button", "primary": control.primary, "enabled": bool(control.enabled)}
            own["confirm"] = control.confirm
        case Download():
            own = {"kind": "download", "name": control.path.name}
        case _:
            own = {"kind": "upload"}
    return {"key": control.key, "label": control.label, "hint": control.hint, **own}


def _block(block: Block) -> dict[str, Any]:
    match block:
        case Row():
            return {"kind": "row", "blocks": [_block(each) for each in block.blocks]}
        case Table():
            return {"kind": "table", "html": str(block.markup), "name": block.name, "csv": csv_text(block.frame)}
        case go.Figure():
            return {"kind": "figure", "json": block.to_json()}
    return {"kind": "html", "html": str(escape(block))}
