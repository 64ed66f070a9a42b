"""`priorrec bayes-gap`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option


def bayes_gap(
    checkpoint: Annotated[Path | None, Option(help="A folder from `pretrain mpt`.  [default: the shipped one]")] = None,
    chains: Annotated[int, Option(help="How many held-out chains to average over.")] = 256,
    alpha: Annotated[float | None, Option(help="The Dirichlet α.  [default: as in pretraining]")] = None,
    states: Annotated[int | None, Option(help="States of a chain.  [default: as in pretraining]")] = None,
    length: Annotated[int | None, Option(help="Length of a chain.  [default: as in pretraining]")] = None,
    seed: Annotated[int, Option(help="Seeds the chains.")] = 0,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure how far an MPT checkpoint is from the Bayes limit, in nats."""
    from priorrec.evaluation.bayes import bayes_gap as measure

    given: dict[str, Any] = {"alpha": alpha, "states": states, "length": length, "device": device}
    options = {name: value for name, value in given.items() if value is not None}
    result = measure(checkpoint, chains=chains, seed=seed, **options)
    if as_json:
        typer.echo(json.dumps(result, indent=1))
        return
    typer.echo("{chains} chains of length {length}, {states} states, Dirichlet α {alpha:g}".format(**result))
    for name in ("loss", "bayes", "oracle", "gap"):
        error = f" ± {result['gap_error']:.4f}" if name == "gap" and chains > 1 else ""
        typer.echo(f"{name:<7}{result[name]:.4f}{error}")
