"""The error that users are meant to read."""

import importlib.util
from types import ModuleType


class InputError(ValueError):
    """Something the user can put right. The message is one line that names the cause and the remedy."""


def require_extra(module: str, extra: str) -> None:
    """As `import_extra`, without the seconds that an import may take."""
    if importlib.util.find_spec(module) is None:
        import_extra(module, extra)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error.name} is missing). In the checkout, run: pip install '.[{extra}]'"
        ) from error
