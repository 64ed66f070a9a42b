"""A prior's settings as controls, and the copy of them that one page saves for the others."""

import dataclasses
import typing
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from priorrec.priors.registry import PRIORS, prior_class
from priorrec.priors.world import Prior
from priorrec.storage import read_json, write_json
from priorrec_workbench.controls import Choice, Control, Settings, Slider, Toggle, even_steps, ratio_steps
from priorrec_workbench.workspace import work_folder

TITLES = {"hdcsbm": "Block model (SR-PFN)", "behaviour": "Behaviour (Evidence PFN)", "markov": "Markov chains (MPT)"}
SHARES = even_steps(0, 0.95, 0.05)

# The settings that matter most, always on show.
LEADING: dict[str, dict[str, tuple[str, Sequence[float]]]] = {
    "hdcsbm": {
        "follow": ("α, chance to follow an edge", [*SHARES, 0.99]),
        "degree_exponent": ("γ, propensity exponent", even_steps(1.5, 5, 0.1)),
    },
    "behaviour": {
        "popularity_spread": ("Spread of popularity", even_steps(0, 2.5, 0.1)),
        "extra_length": ("Events beyond the fewest", ratio_steps(0.5, 60)),
        "repeat_share": ("Chance of a repeat", even_steps(0, 0.9, 0.05)),
    },
    "markov": {"alpha": ("Dirichlet α", ratio_steps(0.001, 1))},
}
# As many events to an item as the Amazon logs have, so that the two leading sliders can come near them.
OPENING = {"hdcsbm": {"n_users": 6500}}
# The library's bounds allow worlds that take too long for a slider.
SIZES = {"n_items": ratio_steps(100, 30_000), "n_users": ratio_steps(100, 100_000)}


def prior_options() -> dict[str, str]:
    return {TITLES.get(name, name): name for name in dict.fromkeys([*TITLES, *PRIORS])}


def prior_controls(name: str, leading: bool) -> Iterator[Control]:
    """The leading settings, or the others. Those get their stops from the bounds of the prior's fields."""
    prior, opening, chosen = prior_class(name), _opening(name), LEADING.get(name, {})
    hints, fields = typing.get_type_hints(prior), {field.name: field for field in dataclasses.fields(prior)}
    for setting in [each for each in chosen if each in fields] if leading else [*fields]:
        field, key, label = fields[setting], f"{name}-{setting}", setting.replace("_", " ").capitalize()
        default = getattr(opening, setting)
        if setting in chosen:
            yield from [Slider(key, *chosen[setting], default=default)] if leading else []
        elif hints[setting] is bool:
            yield Toggle(key, label, default=default)
        elif typing.get_origin(hints[setting]) is typing.Literal:
            yield Choice(key, label, typing.get_args(hints[setting]), default=default)
        elif hints[setting] in (int, float):
            yield Slider(key, label.replace("N ", "Number of "), _stops(field, default), default=default)


def _opening(name: str) -> Prior:
    return prior_class(name)().replace(**OPENING.get(name, {}))


def _stops(field: dataclasses.Field[Any], default: float) -> list[float]:
    low = field.metadata.get("low") or 0
    high = min(field.metadata.get("high") or np.inf, 20 * max(default, 1))
    if field.name in SIZES:
        stops = SIZES[field.name]
    elif low > 0 and high / low > 50:
        stops = ratio_steps(low, high)
    else:
        stops = [float(f"{value:.2g}") for value in np.linspace(low, high, 21)]
    return sorted({type(default)(stop) for stop in stops if low <= stop <= (field.metadata.get("high") or stop)})


def prior_from(settings: Settings) -> Prior:
    prior = _opening(settings["prior"])
    values = {name: settings.get(f"{settings['prior']}-{name}") for name in prior.to_dict()}
    return prior.replace(**{name: value for name, value in values.items() if value is not None})


def settings_of(name: str, prior: Prior) -> Settings:
    return {"prior": name} | {f"{name}-{setting}": value for setting, value in prior.to_dict().items()}


def prior_code(prior: Prior) -> str:
    defaults = type(prior)().to_dict()
    changed = ", ".join(f"{name}={value!r}" for name, value in prior.to_dict().items() if value != defaults[name])
    return f"prior = pr.{type(prior).__name__}({changed})"


def save_prior(name: str, prior: Prior) -> None:
    work_folder().mkdir(parents=True, exist_ok=True)
    write_json(work_folder() / "prior.json", "prior", {"prior": name, "settings": prior.to_dict()})


def saved_prior() -> tuple[str, Prior] | None:
    if not (work_folder() / "prior.json").exists():
        return None
    saved = read_json(work_folder() / "prior.json", "prior")
    return saved["prior"], prior_class(saved["prior"]).from_dict(saved["settings"])
