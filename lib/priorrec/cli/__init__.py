"""The `priorrec` command. Each command has a module, which imports the library only when it runs."""

import os
import pkgutil
import sys

import typer

from priorrec.errors import InputError

app = typer.Typer(
    help="Sequential recommenders pretrained on synthetic data only.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# A command is a public module of this package, with a function of the same name.
for module in pkgutil.iter_modules(__path__):
    if not module.name.startswith("_"):
        app.command()(pkgutil.resolve_name(f"{__name__}.{module.name}:{module.name}"))


def main() -> None:
    try:
        app(prog_name="priorrec")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).split())}")
