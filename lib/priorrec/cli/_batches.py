"""Options of the commands that work through many trials."""

from typing import Annotated

import typer

Redo = Annotated[bool, typer.Option("--redo", help="Run again what is already stored, and replace it.")]
Jobs = Annotated[int, typer.Option("--jobs", "-j", help="Worker processes. They take the machine's GPUs in turn.")]
Backend = Annotated[str, typer.Option(help="Where workers run: local or dask.")]
