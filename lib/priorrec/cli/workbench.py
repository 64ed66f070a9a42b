"""`priorrec workbench`."""

from pathlib import Path
from typing import Annotated

import typer

from priorrec.errors import InputError, import_extra


def workbench(
    edit: Annotated[bool, typer.Option("--edit", help="Open your own copies of the notebooks in marimo.")] = False,
    jupyter: Annotated[bool, typer.Option("--jupyter", help="Open your own copies in JupyterLab.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default 2718, or any free one.")] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Print the address, and open no browser.")] = False,
    folder: Annotated[
        Path | None, typer.Option(help="For your notebooks, runs and exports; by default ./priorrec-work.")
    ] = None,
) -> None:
    """Open the workbench in a browser."""
    if edit and jupyter:
        raise InputError("--edit opens marimo and --jupyter opens JupyterLab. Choose one.")
    server = import_extra("priorrec_workbench.server", "workbench")
    server.serve("jupyter" if jupyter else "edit" if edit else "app", port, headless, folder)
