"""`priorrec benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from priorrec.cli._options import Encoder, LogSource, Running, labelled_model, say
from priorrec.config import parse_settings


def benchmark(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Names of data sets, or files.")],
    models: Annotated[list[str], typer.Option("--model", "-m", help="A name or a folder. Repeat it for more.")],
    out: Annotated[Path, typer.Option(help="Folder for the results.")] = Path("runs/benchmark"),
    protocols: Annotated[
        list[str] | None,
        typer.Option("--protocol", "-p", help="default, temporal, negatives-19 or negatives-99. Repeat it for more."),
    ] = None,
    options: Annotated[
        list[str] | None, typer.Option("--option", metavar="NAME=VALUE", help="Change the protocol: events=valid.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of every model.")
    ] = None,
    text: Annotated[str, typer.Option(help="Run models that read item text: with, without or both.")] = "both",
    encoder: Encoder = None,
    seeds: Annotated[int, typer.Option(help="Fits to average in each cell.")] = 1,
    *,
    running: Running,
) -> None:
    """Evaluate models on logs, and store each result for `priorrec table`."""
    from priorrec.evaluation.protocol import Protocol
    from priorrec.studies.benchmark import run_benchmark

    protocol_changes = parse_settings(options or [])
    Protocol().replace(**protocol_changes)  # Refuses a wrong name before any log is read.
    templates = [labelled_model(model, **parse_settings(changes or [])) for model in models]
    read, settings = [LogSource(log, encoder=encoder).read() for log in logs], vars(running) | protocol_changes
    run_benchmark(read, templates, out, protocols or ["default"], text=text, seeds=seeds, report=say, **settings)
