"""`priorrec pretrain`."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from priorrec.errors import InputError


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


def parse_settings(changes: list[str]) -> dict[str, Any]:
    """`["train.steps=5"]` becomes `{"train": {"steps": 5}}`. A value is JSON, or else plain text."""
    settings: dict[str, Any] = {}
    for change in changes:
        path, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"'{change}' is not a setting. Write NAME=VALUE, as in train.steps=500.")
        *parents, name = path.split(".")
        level = settings
        for parent in parents:
            level = level.setdefault(parent, {})
            if not isinstance(level, dict):
                raise InputError(f"'{parent}' was given both a value and parts. Keep one of the two settings.")
        try:
            level[name] = json.loads(text)
        except ValueError:
            level[name] = text
    return settings
