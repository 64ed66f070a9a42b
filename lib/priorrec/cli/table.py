"""`priorrec table`."""

from pathlib import Path
from typing import Annotated

import typer


def table(
    folder: Annotated[
        Path | None, typer.Argument(help="The --out folder of `benchmark` or `study`. Default: the project's results.")
    ] = None,
    studies: Annotated[bool, typer.Option("--studies", help="The studies, in place of the benchmark.")] = False,
    form: Annotated[
        str | None, typer.Option("--format", help="markdown, latex or csv. Default: as the output's suffix says.")
    ] = None,
    metrics: Annotated[list[str] | None, typer.Option("--metric", help="Show this metric. Repeat it for more.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of stdout.")] = None,
) -> None:
    """Print stored results as tables."""
    from priorrec.data.export import check_destination
    from priorrec.files import atomic_path
    from priorrec.studies.tables.export import export_results, format_for

    form = format_for(output, form)
    if output is not None:
        check_destination(output)
    text = export_results(folder, form, studies=studies, metrics=metrics or ())
    if output is None:
        typer.echo(text, nl=False)
        return
    with atomic_path(output) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
