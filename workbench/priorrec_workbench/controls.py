"""A panel's settings, described without reference to any front end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Settings = dict[str, Any]
# Returns the settings to change, if any. A setting changed to None goes back to its default.
Action = Callable[[Settings], Mapping[str, Any] | None]


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    default: Any = field(default=None, kw_only=True)
    hint: str = field(default="", kw_only=True)
    action: Action | None = field(default=None, kw_only=True, compare=False)  # Runs after the user changes it.

    def settle(self, value: Any) -> Any:
        """The value to use, given the one last set."""
        return self.default if value is None else value


@dataclass(frozen=True)
class Slider(Control):
    values: Sequence[float]

    def stops(self, value: float) -> list[float]:
        """An action may set a value between two stops."""
        return sorted({*self.values, value})


@dataclass(frozen=True)
class Choice(Control):
    options: Mapping[str, Any] | Sequence[str]

    @property
    def by_label(self) -> dict[str, Any]:
        return dict(self.options) if isinstance(self.options, Mapping) else {name: name for name in self.options}

    def settle(self, value: Any) -> Any:
        allowed = list(self.by_label.values())
        return next((option for option in (value, self.default) if option in allowed), allowed[0])


@dataclass(frozen=True)
class Choices(Control):
    options: Sequence[str]

    def settle(self, value: Any) -> list[str]:
        return [name for name in super().settle(value) if name in self.options]


@dataclass(frozen=True)
class Text(Control):
    placeholder: str = ""

    def settle(self, value: Any) -> str:
        return super().settle(value) or ""


@dataclass(frozen=True)
class Toggle(Control):
    def settle(self, value: Any) -> bool:
        return bool(super().settle(value))


@dataclass(frozen=True)
class Upload(Control):
    """Its value is the path of a private copy of the file."""


@dataclass(frozen=True)
class Button(Control):
    """Its action runs in the background, with a progress bar, and can be cancelled."""

    primary: bool = False
    enabled: bool = True


@dataclass(frozen=True)
class Download(Control):
    path: Path


def even_steps(low: float, high: float, step: float) -> list[float]:
    return [round(low + step * count, 6) for count in range(round((high - low) / step) + 1)]


def ratio_steps(low: float, high: float, count: int = 25) -> list[float]:
    """Stops for a logarithmic slider, to two significant digits."""
    return sorted({float(f"{value:.2g}") for value in np.geomspace(low, high, count)})
