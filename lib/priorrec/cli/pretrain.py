"""`priorrec pretrain`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from priorrec.config import parse_settings


def pretrain(
    model: Annotated[str, typer.Argument(help="evidence, srpfn or mpt.")],
    out: Annotated[Path, typer.Option(help="Folder for the checkpoint and the run record.")],
    preset: Annotated[str | None, typer.Option(help="A named recipe; every model has 'smoke'.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in the folder.")] = False,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in train.steps=500.")
    ] = None,
) -> None:
    """Pretrain a model on synthetic data."""
    from priorrec.training.pretrain import pretrain as run_pretraining

    run = run_pretraining(model, out, preset, resume=resume, **parse_settings(changes or []))
    if os.environ.get("RANK", "0") != "0":
        return  # Under torchrun the first rank holds the record, and reports.
    if run.info["status"] != "finished":
        command = shlex.join(["priorrec", "pretrain", model, "--out", str(out), "--resume"])
        typer.echo(f"Stopped and saved. Continue with: {command}", err=True)
        raise typer.Exit(130)
    figures = ", ".join(f"{name} {value:.4g}" for name, value in run.curve[-1].items())
    typer.echo(f"Checkpoint in {out}: {figures}", err=True)
