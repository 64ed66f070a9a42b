"""Panels as `mo.ui` elements.

A control's callback replaces the output of the cell that made it. No cell runs again, so a button's action happens
once for each press, whatever else the notebook re-runs.
"""

import contextvars
from collections.abc import Sequence
from html import escape
from typing import Any

import marimo as mo
import plotly.graph_objects as go
from markupsafe import Markup

from priorrec_workbench.board import Board
from priorrec_workbench.controls import Button, Choice, Choices, Control, Download, Slider, Text, Toggle, Upload
from priorrec_workbench.shells.base import TICK_SECONDS, Shell
from priorrec_workbench.shells.marimo_internals import figure_html, fresh_ids, keep_with_cell
from priorrec_workbench.style import element_styles


class MarimoShell(Shell):
    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._clock = mo.ui.refresh(default_interval=TICK_SECONDS, on_change=lambda _: board.tick())
        self._figures: dict[str, tuple[go.Figure, str]] = {}
        self._cell_run = contextvars.copy_context()  # marimo drops an output that belongs to no run of a cell.
        keep_with_cell(self)

    def update(self) -> None:
        clock = f'<div style="display:none">{self._clock.text if self.board.needs_ticks else ""}</div>'
        with fresh_ids():
            page = mo.Html(f"<div>{element_styles()}{self.layout()}{clock}</div>")
        self._cell_run.copy().run(mo.output.replace, page)

    def box(self, place: str, classes: str, children: Sequence[Any]) -> str:
        return f'<div class="{escape(classes)}">{"".join(getattr(child, "text", child) for child in children)}</div>'

    def html(self, place: str, content: Markup) -> str:
        return str(content)

    def figure(self, place: str, figure: go.Figure) -> str:
        if place not in self._figures or self._figures[place][0] is not figure:
            self._figures[place] = figure, figure_html(figure)
        return f'<div class="wb-figure" style="min-height:{figure.layout.height}px">{self._figures[place][1]}</div>'

    def widget(self, control: Control, value: Any, send: Any) -> Any:
        match control:
            case Slider():
                return mo.ui.slider(steps=control.stops(value), value=value, full_width=True, on_change=send)
            case Choice():
                options = control.by_label
                chosen = next(label for label, option in options.items() if option == value)
                return mo.ui.dropdown(options, chosen, allow_select_none=False, full_width=True, on_change=send)
            case Choices():
                return mo.ui.multiselect(list(control.options), value, full_width=True, on_change=send)
            case Text():
                return mo.ui.text(value, control.placeholder, full_width=True, on_change=send)
            case Toggle():
                return mo.ui.checkbox(value, label=control.label, on_change=send)
            case Upload():
                return mo.ui.file(label=control.label, on_change=lambda got: got and send(got[0].name, got[0].contents))
            case Button():
                kind = "success" if control.primary else "neutral"
                return mo.ui.button(label=control.label, kind=kind, disabled=not control.enabled, on_click=send)
            case Download():
                return mo.download(control.path.read_bytes, control.path.name, label=control.label)
        raise TypeError(f"No marimo element for {type(control).__name__}")
