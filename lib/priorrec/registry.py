"""Names that stand for objects which are imported only when asked for."""

import pkgutil
from collections.abc import Mapping
from typing import Any, TypeVar

from priorrec.errors import InputError

T = TypeVar("T")


def choose(options: Mapping[str, T], name: str, what: str) -> T:
    if name not in options:
        raise InputError(f"Unknown {what} '{name}'. Choose from: {', '.join(options)}.")
    return options[name]


def resolve(registry: Mapping[str, str], name: str, what: str) -> Any:
    """Import the `module:object` that the registry lists under `name`."""
    return pkgutil.resolve_name(choose(registry, name, what))
