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
    from priorrec.storage import atomic_path
    from priorrec.studies.tables.export import FORMATS, export_results

    by_suffix = {suffix: name for name, suffix in FORMATS.items()}
    form = form or by_suffix.get(output.suffix.lower() if output else "", "markdown")
    text = export_results(folder, form, studies=studies, metrics=metrics or ())
    if output is None:
        typer.echo(text, nl=False)
        return
    with atomic_path(output) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
