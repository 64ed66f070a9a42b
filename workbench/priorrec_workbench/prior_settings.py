"""A prior's settings as controls."""

import dataclasses
import typing
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from priorrec.config import json_form
from priorrec.priors.matching import START
from priorrec.priors.registry import PRIORS, prior_class
from priorrec.priors.world import Prior
from priorrec_workbench.controls import (
    Button,
    Choice,
    Control,
    Memory,
    Settings,
    Slider,
    Toggle,
    even_steps,
    ratio_steps,
)

TITLES = {"hdcsbm": "Block model (SR-PFN)", "behaviour": "Behaviour (Evidence PFN)", "markov": "Markov chains (MPT)"}


class Leading(NamedTuple):
    label: str
    stops: Sequence[float]
    moves: str


# The settings that matter most, always on show.
LEADING = {
    "hdcsbm": {
        "degree_exponent": Leading(
            "γ, exponent of the tail", even_steps(1.5, 5, 0.05), "Raises the degree exponent; lowers the head fraction."
        ),
        "rare_spread": Leading(
            "Spread below the tail", even_steps(0, 4, 0.05), "Raises the head fraction: rare items get rarer."
        ),
        "rare_share": Leading(
            "Items below the tail",
            [0, 0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98],
            "Their share. It lets the spread reach further.",
        ),
        "length_exponent": Leading("Length exponent", even_steps(0.8, 4, 0.02), "Shortens the histories."),
        "repeat_share": Leading("Share of repeats", even_steps(0, 0.8, 0.01), "Sets the repeated events."),
        "follow": Leading(
            "α, following an edge",
            [*even_steps(0, 0.95, 0.05), 0.99],
            "Its chance. Makes order matter, and hardly moves the skew.",
        ),
    },
    "behaviour": {
        "popularity_spread": Leading("Spread of popularity", even_steps(0, 2.5, 0.05), "Raises the head fraction."),
        "extra_length": Leading("Events beyond the fewest", ratio_steps(0.5, 60, 60), "Lengthens the histories."),
        "repeat_share": Leading("Chance of a repeat", even_steps(0, 0.9, 0.02), "Raises the repeated events."),
    },
    "markov": {"alpha": Leading("Dirichlet α", ratio_steps(0.001, 1), "Small gives each item few successors.")},
}
# A small world whose longest histories leave room for the length slider.
OPENING = {"hdcsbm": START.replace(n_users=8000, length_factor=4, length_exponent=2.3)}
# The library's bounds allow worlds that take too long for a slider.
SIZES = {"n_items": ratio_steps(100, 30_000), "n_users": ratio_steps(100, 100_000)}


def kind_options(*others: str) -> dict[str, str]:
    return {TITLES.get(name, name): name for name in dict.fromkeys([*TITLES, *PRIORS, *others])}


def opening(kind: str) -> Prior:
    return OPENING.get(kind) or prior_class(kind)()


def label_of(kind: str, setting: str) -> str:
    leading = LEADING.get(kind, {}).get(setting)
    return leading.label if leading else setting.replace("_", " ").capitalize().replace("N ", "Number of ")


def setting_controls(
    settings: Settings, kind: str, prior: Prior, names: Sequence[str], scope: str, shown: bool = True
) -> Generator[Control, None, Prior]:
    """Controls that start from `prior`. Returns it with their values. Those not `shown` still take values from code."""
    hints, fields = typing.get_type_hints(type(prior)), {field.name: field for field in dataclasses.fields(prior)}
    changes = {}
    for name in names:
        value, label = getattr(prior, name), label_of(kind, name)
        state: dict[str, Any] = {"default": value, "scope": scope}
        number = next((each for each in (hints[name], *typing.get_args(hints[name])) if each in (int, float)), None)
        if not isinstance(value, int | float | str | None):
            continue  # Ranges and nested settings stay as they are.
        if not shown:
            yield Memory(name, **state)
        elif hints[name] is bool:
            yield Toggle(name, label, **state)
        elif typing.get_origin(hints[name]) is typing.Literal:
            yield Choice(name, label, typing.get_args(hints[name]), **state)
        elif number is None:
            continue
        elif value is None and settings.get(name) is None:  # It gets its slider once it has a value.
            yield Button(f"set_{name}", f"Set the {label.lower()}", action=partial(_give_value, fields[name]))
            yield Memory(name, **state)
        elif leading := LEADING.get(kind, {}).get(name):
            yield Slider(name, label, leading.stops, hint=leading.moves, **state)
        else:
            yield Slider(name, label, _stops(fields[name], number, getattr(opening(kind), name) or 0), **state)
        changes[name] = settings[name]
    return prior.replace(**changes)


def _give_value(field: dataclasses.Field[Any], settings: Settings) -> Settings:
    return {field.name: field.metadata.get("low") or 0}


def _stops(field: dataclasses.Field[Any], number: type, usual: float) -> list[float]:
    """From the bounds of the prior's field."""
    low = field.metadata.get("low") or 0
    high = min(field.metadata.get("high") or np.inf, 20 * max(usual, 1))
    if field.name in SIZES:
        stops = SIZES[field.name]
    elif low > 0 and high / low > 50:
        stops = ratio_steps(low, high)
    else:
        stops = [float(f"{value:.2g}") for value in np.linspace(low, high, 21)]
    return sorted({number(stop) for stop in stops if low <= stop <= (field.metadata.get("high") or stop)})


def prior_code(prior: Prior) -> str:
    if not type(prior).__module__.startswith("priorrec."):
        return "prior = view.prior"
    defaults = type(prior)().to_dict()
    changed = ", ".join(f"{name}={value!r}" for name, value in json_form(prior).items() if value != defaults[name])
    return f"prior = pr.{type(prior).__name__}({changed})"
