"""Some panels drawn for one set of settings. A board changes a copy, so that a change can be given up half way."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from priorrec.errors import InputError
from priorrec_workbench.blocks import Block, Interim, Made, note
from priorrec_workbench.controls import Choice, Choices, Control, Settings, Slider
from priorrec_workbench.panel import Panel
from priorrec_workbench.wording import in_page_terms


@dataclass(frozen=True)
class Problem:
    message: str
    key: str = ""  # The control that caused it, if that is known.
    cause: Exception | None = field(default=None, compare=False)

    @classmethod
    def of(cls, error: Exception, key: str = "") -> Self:
        if isinstance(error, InputError | OSError):
            return cls(in_page_terms(str(error)), getattr(error, "control", key), error)
        return cls(f"This panel has a fault of its own, and stopped with: {error!r}", key, error)


@contextlib.contextmanager
def blaming(key: str) -> Iterator[None]:
    """Show an `InputError` of the block beside this control, whichever was moved last."""
    try:
        yield
    except InputError as error:
        vars(error).setdefault("control", key)
        raise


@dataclass(frozen=True, eq=False)
class Card:
    """One panel as it was last drawn."""

    panel: Panel
    controls: list[Control] = field(default_factory=list)
    values: Settings = field(default_factory=dict)  # Of those controls.
    blocks: list[Block] = field(default_factory=list)
    made: dict[str, Any] = field(default_factory=dict)
    problem: Problem | None = None
    live: bool = False
    interim: bool = False  # Its drawing was left unfinished, for a newer change.


class RefusedError(InputError):
    """Code gave a control a value that it cannot take."""


@dataclass(eq=False)
class Sheet:
    cards: list[Card]
    settings: Settings = field(default_factory=dict)
    scopes: dict[str, str] = field(default_factory=dict)  # What each value was chosen for.
    refusal: Problem | None = None  # Of the last action. It stays until the user's next.
    presses: int = 0  # How often a button has done its work.
    moved: str = ""
    assigned: Settings = field(default_factory=dict)  # By code, and not yet taken by a control.
    at: int = 0  # The card that is being drawn, or the first that needs it.

    def copy(self) -> "Sheet":
        return Sheet(list(self.cards), dict(self.settings), dict(self.scopes), self.refusal, self.presses)

    @property
    def problems(self) -> list[Problem]:
        found = [self.refusal, *(card.problem for card in self.cards)]
        return list({problem.message: problem for problem in found if problem}.values())

    @property
    def unclaimed(self) -> list[str]:
        """The names that code has just set, and that no control on show has taken."""
        return [key for key in self.assigned if key in self.settings]

    def find(self, key: str) -> tuple[int, Control] | None:
        """A control on show, and the place of its card."""
        found = ((at, each) for at, card in enumerate(self.cards) for each in card.controls if each.key == key)
        return next(found, None)

    def enter(self, key: str, value: Any) -> None:
        """The user moved a control. It may have gone from the page since, and then nothing happens."""
        if found := self.find(key):
            self.at, control = found
            self.settings[key] = value
            self.apply(key, lambda: control.action and control.action(self.settings))

    def assign(self, values: Mapping[str, Any]) -> None:
        """Code set some settings. Their controls act as if the user had moved them."""
        for key, value in values.items():
            self.settings[key] = self.assigned[key] = value
            self.scopes.pop(key, None)
            self.enter(key, value)
        self.at = 0

    def apply(self, key: str, find_changes: Callable[[], Mapping[str, Any] | None]) -> None:
        """Take what the action of a control returns, or show why it failed."""
        self.moved, self.refusal = key, None
        try:
            changes = find_changes() or {}
        except Exception as error:
            self.refusal = Problem.of(error, key)
        else:
            self.settings.update(changes)
            self.at = min([self.at, *(found[0] for found in map(self.find, changes) if found)])

    def redraw(self, pause: Callable[[], bool] = lambda: False) -> None:
        """Draw the card `at` and those after it, which may read its settings. A problem is shown once.

        `pause` is called when a card has something to show early, and returns whether to leave it at that.
        """
        first = min([self.at, *(at for at, card in enumerate(self.cards) if card.interim)])
        for at in range(first, len(self.cards)):
            self.at = at
            card = self._drawn(self.cards[at], pause)
            earlier = [each.problem.message for each in self.cards[:at] if each.problem]
            if card.problem and card.problem.message in earlier:
                card = replace(card, problem=None, blocks=[note("Put right the problem above to see this.", "prompt")])
            self.cards[at] = card

    def _drawn(self, before: Card, pause: Callable[[], bool]) -> Card:
        card, problem, live = Card(before.panel), None, False
        above = {control.key for earlier in self.cards[: self.at] for control in earlier.controls}
        try:
            for control in card.panel.controls(self.settings):
                if control.key not in above:  # So a panel can ask for a log, whether or not one above it does.
                    card.values[control.key] = self._settle(control)
                    card.controls.append(control)
            live = card.panel.is_live(self.settings)
            for block in card.panel.draw(self.settings):
                if isinstance(block, Interim):
                    self.cards[self.at], card = replace(card, interim=True), replace(card, blocks=[], made={})
                    if pause():
                        return self.cards[self.at]
                elif isinstance(block, Made):
                    card.made.update(block)
                else:
                    card.blocks.append(block)
        except RefusedError:
            raise
        except Exception as error:
            problem = Problem.of(error, self.moved)
            if before.problem and before.problem.message == problem.message:
                problem = before.problem
        return replace(card, problem=problem, live=live)

    def _settle(self, control: Control) -> Any:
        key, scope = control.key, str(control.scope)
        wanted = self.settings.get(key) if self.scopes.get(key, scope) == scope else None
        value = control.settle(wanted)
        if self.assigned.pop(key, None) is not None and wanted is not None and isinstance(control, Choice | Slider):
            several = isinstance(control, Choices) and isinstance(wanted, tuple)
            if value != (list(wanted) if several else wanted):
                raise RefusedError(f"{key} cannot be {wanted!r}. It takes {control.takes}.")
        self.settings[key], self.scopes[key] = value, scope
        return value
