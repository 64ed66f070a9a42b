"""Panels as ipywidgets. Figures go through plotly's own renderer: a FigureWidget would send 5 MB of script each."""

import base64
import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import plotly.graph_objects as go
from IPython.display import display
from markupsafe import Markup

from priorrec_workbench.board import Board
from priorrec_workbench.controls import Button, Choice, Choices, Control, Download, Slider, Text, Toggle, Upload
from priorrec_workbench.shells.base import TICK_SECONDS, Shell
from priorrec_workbench.style import PLOTLY_CONFIG

LARGEST_LINK = 30_000_000  # Bytes that a link may carry into the page.


class JupyterShell(Shell):
    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._parts: dict[tuple[str, str], Any] = {}
        self._figures: dict[str, go.Figure] = {}
        self._ticking = False
        titles = ", ".join(card.panel.title for card in board.cards)
        # The text is what a saved notebook shows in place of the widgets.
        bundle = self.layout()._repr_mimebundle_() | {"text/plain": f"Run this cell for the live panels: {titles}"}
        display(bundle, raw=True)

    def update(self) -> None:
        self.layout()
        self._keep_ticking()

    def _keep_ticking(self) -> None:
        if self.board.needs_ticks and not self._ticking:
            self._ticking = True
            timer = threading.Timer(TICK_SECONDS, self._tick)
            timer.daemon = True
            timer.start()

    def _tick(self) -> None:
        self._ticking = False
        self.board.tick()
        self._keep_ticking()

    def _part(self, place: str, kind: str, make: Callable[[], Any]) -> Any:
        if (place, kind) not in self._parts:
            self._parts[place, kind] = make()
        return self._parts[place, kind]

    def box(self, place: str, classes: str, children: Sequence[Any]) -> Any:
        box = self._part(place, classes, lambda: widgets.Box(_dom_classes=classes.split()))
        box.children = children
        return box

    def html(self, place: str, content: Markup) -> Any:
        part = self._part(place, "html", widgets.HTML)
        part.value = str(content)
        return part

    def figure(self, place: str, figure: go.Figure) -> Any:
        part = self._part(place, "figure", lambda: widgets.Output(_dom_classes=["wb-figure"]))
        if self._figures.get(place) is not figure:
            self._figures[place] = figure
            content = json.loads(figure.to_json()) | {"config": PLOTLY_CONFIG}
            part.layout.height = f"{figure.layout.height}px"
            data = {"application/vnd.plotly.v1+json": content}
            part.outputs = ({"output_type": "display_data", "data": data, "metadata": {}},)
        return part

    def widget(self, control: Control, value: Any, send: Any) -> Any:
        match control:
            case Slider():
                stops = control.stops(value)
                return _watched(widgets.SelectionSlider(options=stops, value=value, readout=False, **_ON_RELEASE), send)
            case Choice():
                return _watched(widgets.Dropdown(options=list(control.by_label.items()), value=value), send)
            case Choices():
                picker = widgets.SelectMultiple(options=control.options, value=value, rows=min(8, len(control.options)))
                return _watched(picker, lambda chosen: send(list(chosen)))
            case Text():
                return _watched(widgets.Text(value, placeholder=control.placeholder, **_ON_RELEASE), send)
            case Toggle():
                return _watched(widgets.Checkbox(value, description=control.label, indent=False), send)
            case Upload():
                upload = widgets.FileUpload(description=control.label)
                return _watched(upload, lambda got: got and send(got[0].name, got[0].content.tobytes()))
            case Button():
                style = "primary" if control.primary else ""
                button = widgets.Button(description=control.label, button_style=style, disabled=not control.enabled)
                button.on_click(send)
                return button
            case Download():
                return widgets.HTML(_link(control))
        raise TypeError(f"No widget for {type(control).__name__}")


_ON_RELEASE = {"continuous_update": False}


def _watched(widget: Any, send: Callable[[Any], Any]) -> Any:
    widget.observe(lambda change: send(change.new), "value")
    return widget


def _link(download: Download) -> str:
    if download.path.stat().st_size > LARGEST_LINK:
        return Markup('<div class="wb-hint">Too large for a link: take {} from the disk.</div>').format(download.path)
    content = base64.b64encode(download.path.read_bytes()).decode()
    link = Markup('<a class="wb-link" download="{}" href="data:application/octet-stream;base64,{}">{}</a>')
    return link.format(download.path.name, content, download.label)
