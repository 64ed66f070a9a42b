"""The notebook's own objects, which code may give to a panel in place of a name."""

from collections import Counter
from typing import Any

from priorrec_workbench.controls import Settings


def own_options(settings: Settings, kind: type, *keys: str) -> dict[str, Any]:
    """By label, every object of that kind that these settings have held. One stays on offer after another is chosen."""
    values = [settings.get(key) for key in keys]
    given = [each for value in values for each in (value if isinstance(value, list | tuple) else [value])]
    held = {id(each): each for each in [*settings.get("own", ()), *(one for one in given if isinstance(one, kind))]}
    settings["own"] = tuple(held.values())
    options, namesakes = {}, Counter[str]()
    for each in settings["own"]:
        if isinstance(each, kind):
            name = getattr(each, "name", type(each).__name__)
            namesakes[name] += 1
            options[f"{name} (from the notebook{f', {namesakes[name]}' if namesakes[name] > 1 else ''})"] = each
    return options
