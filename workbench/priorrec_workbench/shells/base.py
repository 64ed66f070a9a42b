"""What the two front ends share: the layout of a card, and when a control needs a new widget."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup

from priorrec_workbench.blocks import Block, Row
from priorrec_workbench.board import CANCEL, Board, Card
from priorrec_workbench.controls import Button, Control, Download, Slider, Toggle, Upload
from priorrec_workbench.style import stylesheet
from priorrec_workbench.workspace import keep_upload

TICK_SECONDS = 0.25


@dataclass
class _Bound:
    control: Control
    value: Any  # What the widget shows.
    widget: Any


class Shell(ABC):
    """Every part has a `place`, which stays the same between drawings so that a front end can update in place."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._bound: dict[str, _Bound] = {}
        board.on_update = self.update

    @abstractmethod
    def update(self) -> None:
        """Show `layout()`, and call `board.tick` every `TICK_SECONDS` while the board needs it."""

    @abstractmethod
    def box(self, place: str, classes: str, children: Sequence[Any]) -> Any: ...

    @abstractmethod
    def html(self, place: str, content: Markup) -> Any: ...

    @abstractmethod
    def figure(self, place: str, figure: go.Figure) -> Any: ...

    @abstractmethod
    def widget(self, control: Control, value: Any, send: Any) -> Any:
        """A new widget that calls `send` with its value. An upload sends the file's name and content."""

    def layout(self) -> Any:
        cards = [self._card(str(number), card) for number, card in enumerate(self.board.cards)]
        return self.box("board", "wb-board", [self.html("style", stylesheet()), *cards])

    def _card(self, place: str, card: Card) -> Any:
        head = Markup('<div class="wb-head"><b role="heading">{}</b><p>{}</p></div>').format(
            card.panel.title, card.panel.about
        )
        controls = [self._control(f"{place}/{control.key}", card, control) for control in card.shown_controls]
        canvas = [
            self.box(f"{place}/notices", "wb-notices", self._blocks(f"{place}/notices", card.notices)),
            *self._blocks(f"{place}/canvas", card.blocks),
        ]
        body = [self.box(f"{place}/rail", "wb-rail", controls), self.box(f"{place}/canvas", "wb-canvas", canvas)]
        return self.box(place, "wb-card", [self.html(f"{place}/head", head), self.box(f"{place}/", "wb-body", body)])

    def _blocks(self, place: str, blocks: Sequence[Block]) -> list[Any]:
        return [self._block(f"{place}/{number}", block) for number, block in enumerate(blocks)]

    def _block(self, place: str, block: Block) -> Any:
        if isinstance(block, Row):
            return self.box(place, "wb-row", self._blocks(place, block.blocks))
        return self.html(place, block) if isinstance(block, Markup) else self.figure(place, block)

    def _control(self, place: str, card: Card, control: Control) -> Any:
        value, bound = card.values.get(control.key), self._bound.get(place)
        if bound is None or bound.control != control or bound.value != value:
            widget = self.widget(control, value, lambda *sent: self._receive(place, card, *sent))
            bound = self._bound[place] = _Bound(control, value, widget)
        parts = [bound.widget]
        if not isinstance(control, Button | Download | Toggle | Upload):
            shown = f"{value:,g}" if isinstance(control, Slider) else ""
            label = Markup('<div class="wb-label"><span>{}</span><b>{}</b></div>').format(control.label, shown)
            parts.insert(0, self.html(f"{place}/label", label))
        if control.hint:
            parts.append(self.html(f"{place}/hint", Markup('<div class="wb-hint">{}</div>').format(control.hint)))
        kind = type(control).__name__.lower()
        return self.box(place, f"wb-control wb-{kind} wb-key-{control.key}", parts)

    def _receive(self, place: str, card: Card, *sent: Any) -> None:
        bound = self._bound[place]
        if bound.control is CANCEL:
            self.board.cancel(card)
        elif isinstance(bound.control, Button):
            self.board.change(bound.control.key)
        else:
            # An upload's widget is left out of date, so that a new one replaces it and takes the same file again.
            value = keep_upload(*sent) if isinstance(bound.control, Upload) else sent[0]
            bound.value = None if isinstance(bound.control, Upload) else value
            self.board.change(bound.control.key, value)
