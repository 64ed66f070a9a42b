"""A panel's settings, described without reference to any front end."""

import math
import numbers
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
    # What the value belongs to, as a user id belongs to a log. When that changes, the control goes to its default.
    scope: object = field(default="", kw_only=True)
    shared: bool = field(default=False, kw_only=True)  # One value for every page of the work folder.

    def settle(self, value: Any) -> Any:
        """The value to use, given the one last set. One that it cannot take gives the default."""
        return self.default if value is None else value

    @property
    def takes(self) -> str:
        """The values that it allows, in words."""
        return "any value"


@dataclass(frozen=True)
class Memory(Control):
    """A setting that is kept like any other but has no widget. Actions change it."""

    label: str = ""


@dataclass(frozen=True)
class Slider(Control):
    values: Sequence[float]

    def settle(self, value: Any) -> float:
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return int(value) if isinstance(value, numbers.Integral) else float(value)
        return self.values[0] if self.default is None else self.default

    def stops(self, value: float) -> list[float]:
        """Code or an action may set a value that is not a stop."""
        return sorted({*np.asarray(self.values).tolist(), value})

    @property
    def takes(self) -> str:
        return "a number"


@dataclass(frozen=True)
class Choice(Control):
    options: Mapping[str, Any] | Sequence[str]

    @property
    def by_label(self) -> dict[str, Any]:
        return dict(self.options) if isinstance(self.options, Mapping) else {name: name for name in self.options}

    def settle(self, value: Any) -> Any:
        allowed = list(self.by_label.values())
        return next((option for option in (value, self.default) if option in allowed), allowed[0])

    @property
    def takes(self) -> str:
        return f"one of {', '.join(map(repr, self.by_label.values()))}"


@dataclass(frozen=True)
class Choices(Choice):
    def settle(self, value: Any) -> list[Any]:
        chosen = value if isinstance(value, list | tuple) else self.default or []
        return [each for each in chosen if each in self.by_label.values()]

    @property
    def takes(self) -> str:
        return f"a list of {', '.join(map(repr, self.by_label.values()))}"


@dataclass(frozen=True)
class Text(Control):
    placeholder: str = ""

    def settle(self, value: Any) -> str:
        text = super().settle(value)
        return "" if text is None else str(text)


@dataclass(frozen=True)
class Toggle(Control):
    def settle(self, value: Any) -> bool:
        return bool(super().settle(value))


@dataclass(frozen=True)
class Upload(Control):
    """Its value is the path of the file's copy in the work folder."""

    def settle(self, value: Any) -> Path | None:
        return Path(value) if value and Path(value).is_file() else None


@dataclass(frozen=True)
class Button(Control):
    """Its action runs in the background, with a progress bar, and can be cancelled."""

    primary: bool = False
    enabled: bool = True
    confirm: str = ""  # For what cannot be undone: the button shows this, and acts on a second press.


@dataclass(frozen=True)
class Download(Control):
    path: Path


def even_steps(low: float, high: float, step: float) -> list[float]:
    return [round(low + step * count, 6) for count in range(round((high - low) / step) + 1)]


def ratio_steps(low: float, high: float, count: int = 25) -> list[float]:
    """Stops for a logarithmic slider, to two significant digits."""
    return sorted({float(f"{value:.2g}") for value in np.geomspace(low, high, count)})
