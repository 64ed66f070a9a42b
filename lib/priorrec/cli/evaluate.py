"""`priorrec evaluate`."""

import json
from typing import Annotated

import typer
from typer import Option

from priorrec.cli._options import AsJson, Changes, LogSource, SeenPolicy, make_models, reads_log, say


@reads_log
def evaluate(
    source: LogSource,
    models: Annotated[
        list[str] | None, Option("--model", "-m", help="A name or a folder. Repeat it for more.  [default: evidence]")
    ] = None,
    changes: Changes = None,
    split: Annotated[str, Option(help="leave-one-out, temporal or next-basket.")] = "leave-one-out",
    fit_on: Annotated[str, Option(help="train, or train+valid.")] = "train",
    negatives: Annotated[int | None, Option(help="Rank against this many random items, not the catalogue.")] = None,
    seen: SeenPolicy = "auto",
    ties: Annotated[str, Option(help="Events with one timestamp: file (keep their order) or shuffle.")] = "file",
    events: Annotated[str, Option(help="Score the test events, or the valid ones to choose settings.")] = "test",
    cold_share: Annotated[float, Option(help="Cut this share of users to their last three events.")] = 0.0,
    seed: Annotated[int, Option(help="Seeds the fits, the negatives and the shuffle.")] = 0,
    seeds: Annotated[int, Option(help="Repeat each fit this many times, and report the spread.")] = 1,
    slices: Annotated[bool, Option("--slices", help="Also print groups of users, and what the lists hold.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure models on a log's held-out events, all under one protocol."""
    from priorrec.data.reading import reading_remarks
    from priorrec.evaluation.evaluator import evaluate as run_evaluation
    from priorrec.evaluation.protocol import Protocol

    protocol = Protocol().replace(
        split=split,
        fit_on=fit_on,
        negatives=negatives,
        seen=seen,
        ties=ties,
        events=events,
        cold_share=cold_share,
        seed=seed,
    )
    templates = make_models(models or ["new:evidence"], changes)
    log = source.read()
    evaluation = run_evaluation(log, templates, protocol, seeds=seeds)
    say(*reading_remarks(log))
    typer.echo(json.dumps(evaluation.to_dict(), indent=1) if as_json else repr(evaluation))
    if slices and not as_json:
        lists = evaluation.to_frame().set_index("label").rename_axis("model").filter(regex="coverage|bias|head_share")
        for table in (evaluation.slice_table(), lists):
            if not table.empty:
                typer.echo(f"\n{table.round(4).to_string()}")
