"""The state of some panels on a page. A shell shows its cards and passes on what the user does."""

import concurrent.futures
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from priorrec.errors import InputError
from priorrec_workbench.blocks import Block, note, progress_bar
from priorrec_workbench.controls import Button, Control, Settings
from priorrec_workbench.panel import Panel
from priorrec_workbench.wording import in_page_terms
from priorrec_workbench.work import Task, listening

PATIENCE = 0.3  # Seconds before work earns a progress bar, and between updates of one.
REFRESH = 1.0  # Seconds between drawings of a page on which work goes on.
CANCEL = Button("cancel", "Cancel")


@dataclass(eq=False)
class Card:
    """One panel as it was last drawn."""

    panel: Panel
    controls: list[Control] = field(default_factory=list)
    values: Settings = field(default_factory=dict)  # Of those controls; the board's may have moved on.
    blocks: list[Block] = field(default_factory=list)
    error: str = ""
    live: bool = False
    task: Task | None = None
    status: tuple[str, float | None] | None = ("Loading", None)

    @property
    def shown_controls(self) -> list[Control]:
        if self.task is None:
            return self.controls
        return [*(replace(each, enabled=False) if isinstance(each, Button) else each for each in self.controls), CANCEL]

    @property
    def notices(self) -> Sequence[Block]:
        status = self.task.status if self.task else self.status
        if self.task and self.task.cancelled:
            status = ("Cancelling", None)
        return ([progress_bar(*status)] if status else []) + ([note(self.error, "error")] if self.error else [])


class Board:
    def __init__(self, panels: Sequence[Panel], settings: Mapping[str, Any] | None = None) -> None:
        self.cards = [Card(panel) for panel in panels]
        self.settings: Settings = dict(settings or {})
        self.on_update: Callable[[], None] = lambda: None
        self._lock = threading.RLock()
        self._refreshed = time.monotonic()

    @property
    def needs_ticks(self) -> bool:
        return any(card.live or card.task for card in self.cards)

    def open(self) -> "Board":
        """Show the empty cards, then draw them."""
        with self._lock:
            self.on_update()
            self._redraw(self.cards[0])
            self.on_update()
        return self

    def change(self, key: str, value: Any = None) -> None:
        """The user set a control, or pressed a button."""
        with self._lock:
            for card in self.cards:
                if control := next((each for each in card.controls if each.key == key), None):
                    self._press(card, control) if isinstance(control, Button) else self._set(card, control, value)
            self.on_update()

    def cancel(self, card: Card) -> None:
        with self._lock:
            if card.task:
                card.task.cancelled = True
            self.on_update()

    def tick(self) -> None:
        """Collect finished tasks and draw live panels again: at once if some work has ended, else now and then."""
        with self._lock:
            if time.monotonic() - self._refreshed < REFRESH and not any(map(self._has_ended, self.cards)):
                return
            for card in self.cards:
                if card.task and card.task.outcome.done():
                    self._collect(card, card.task)
                elif card.live:
                    self._draw(card, keep_error=True)
            self.on_update()
            self._refreshed = time.monotonic()

    def _has_ended(self, card: Card) -> bool:
        try:
            return bool(card.task and card.task.outcome.done()) or (card.live and not card.panel.is_live(self.settings))
        except Exception:
            return True  # Drawing the card reports it.

    def _set(self, card: Card, control: Control, value: Any) -> None:
        self.settings[control.key] = card.values[control.key] = value
        self._apply(card, lambda: control.action and control.action(self.settings))

    def _press(self, card: Card, button: Button) -> None:
        if card.task or not button.enabled:
            return
        settings = dict(self.settings)  # The user may move other controls while the task runs.
        card.error, card.task = "", Task("Working", lambda: button.action and button.action(settings))
        if concurrent.futures.wait([card.task.outcome], PATIENCE).done:
            self._collect(card, card.task)

    def _collect(self, card: Card, task: Task) -> None:
        card.task = None
        self._apply(card, task.outcome.result)

    def _apply(self, card: Card, find_changes: Callable[[], Any]) -> None:
        card.error = ""
        with _reporting_errors(card):
            self.settings.update(find_changes() or {})
        self._redraw(card, keep_error=True)

    def _redraw(self, first: Card, keep_error: bool = False) -> None:
        """Draw a card and those after it, which may read its settings. An error is shown once."""
        errors = set()
        for card in self.cards[self.cards.index(first) :]:
            self._draw(card, keep_error and card is first)
            if card.error in errors:
                card.error, card.blocks = "", [note("Put right the problem above to see this.", "prompt")]
            elif card.error:
                errors.add(card.error)

    def _draw(self, card: Card, keep_error: bool) -> None:
        controls: list[Control] = []
        blocks: list[Block] = []
        card.error, card.live = card.error if keep_error else "", False
        with _reporting_errors(card), listening(self._announcer(card)):
            for control in card.panel.controls(self.settings):
                self.settings[control.key] = control.settle(self.settings.get(control.key))
                controls.append(control)
            card.live = card.panel.is_live(self.settings)
            blocks.extend(card.panel.draw(self.settings))
        card.controls, card.blocks, card.status = controls, blocks, None
        card.values = {control.key: self.settings[control.key] for control in controls}

    def _announcer(self, card: Card) -> Callable[[str, float | None], None]:
        """Shows what a slow drawing is waiting for. A new step shows at once; progress within it, now and then."""
        shown, thread = time.monotonic(), threading.current_thread()

        def announce(text: str, share: float | None) -> None:
            nonlocal shown
            if threading.current_thread() is thread and (share is None or time.monotonic() - shown > PATIENCE):
                card.status, shown = (text, share), time.monotonic()
                self.on_update()

        return announce


@contextlib.contextmanager
def _reporting_errors(card: Card) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        card.error = in_page_terms(str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("The panel '%s' failed", card.panel.title)
        card.error = f"Something went wrong in the workbench ({type(error).__name__}: {error}). Please report it."
