"""What `show` returns: the settings of some panels and what they produced, always current."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from priorrec.errors import InputError
from priorrec_workbench.blocks import Block, Table, flat
from priorrec_workbench.board import Board
from priorrec_workbench.controls import Button, Download, Memory
from priorrec_workbench.sheet import Sheet


class View:
    """`view.prior`, `view.log`, `view.model` and whatever else its panels make; None until it has been made.

    Reading waits for a drawing that is under way, so a result never belongs to older settings.
    """

    def __init__(self, board: Board) -> None:
        vars(self)["board"] = board

    board: Board

    @property
    def settings(self) -> Mapping[str, Any]:
        """The value of each control on show."""
        return MappingProxyType(
            {
                control.key: card.values[control.key]
                for card in self._sheet.cards
                for control in card.controls
                if not isinstance(control, Button | Download | Memory)
            }
        )

    value = settings  # As marimo and ipywidgets call it.

    @property
    def figures(self) -> list[go.Figure]:
        return [block for block in self._blocks if isinstance(block, go.Figure)]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By name, with their figures unrounded."""
        tables: dict[str, pd.DataFrame] = {}
        for number, table in enumerate((block for block in self._blocks if isinstance(block, Table)), 1):
            tables[f"{table.name}-{number}" if table.name in tables else table.name] = table.frame
        return tables

    @property
    def errors(self) -> list[Exception]:
        """What the panels report, as it was raised."""
        return [problem.cause for problem in self._sheet.problems if problem.cause]

    def set(self, settings: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Move controls, and return when the panels are drawn. A log, a frame, a prior or a model is a value too."""
        self.board.assign({**(settings or {}), **more})

    def press(self, key: str) -> None:
        """Press a button, and return when its work is done."""
        buttons = [each for card in self._sheet.cards for each in card.controls if isinstance(each, Button)]
        ready = [button.key for button in buttons if button.enabled]
        if key not in ready:
            raise InputError(f"No button {key!r} can be pressed now. Choose from: {', '.join(ready) or 'none'}.")
        self.board.press(key)
        self.board.wait(for_buttons=True)
        if (refusal := self._sheet.refusal) and refusal.cause:
            raise refusal.cause

    def observe(self, callback: Callable[["View"], object]) -> Callable[[], None]:
        """Call `callback(view)` after each change is drawn. Returns a function that stops the calls."""

        def observer() -> None:
            callback(self)

        self.board.observers.append(observer)
        return lambda: self.board.observers.remove(observer)

    def __getitem__(self, key: str) -> Any:
        return self._sheet.settings[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.set({key: value})

    __setattr__ = __setitem__

    def __getattr__(self, name: str) -> Any:
        """What a panel made, or else a setting."""
        if name.startswith("_") or name == "board":
            raise AttributeError(name)
        if name in self._made:
            return next((card.made[name] for card in reversed(self._sheet.cards) if name in card.made), None)
        if name in self.board.sheet.settings:
            return self[name]
        raise AttributeError(f"This view has no {name!r}. It has: {', '.join([*self._made, *self.settings])}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._made]

    def __repr__(self) -> str:
        return f"View({', '.join(card.panel.title for card in self.board.sheet.cards)})"

    @property
    def _made(self) -> list[str]:
        cards = self.board.sheet.cards
        return list(dict.fromkeys(name for card in cards for name in (*card.panel.makes, *card.made)))

    @property
    def _sheet(self) -> Sheet:
        self.board.wait()
        return self.board.sheet

    @property
    def _blocks(self) -> list[Block]:
        return [block for card in self._sheet.cards for block in flat(card.blocks)]
