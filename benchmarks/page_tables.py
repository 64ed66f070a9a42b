"""Tables in the docs that a benchmark keeps up to date."""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def rewrite_table(page: str, table: pd.DataFrame) -> None:
    """Replace the table on `page` whose first column has the same name. Cells are text."""
    rows = [list(table.columns), ["---", *["--:"] * (table.shape[1] - 1)], *table.to_numpy().tolist()]
    text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    old = rf"(?m)^\| {re.escape(table.columns[0])} \|.*\n(\|.*\n)+"
    (DOCS / page).write_text(re.sub(old, lambda _: text, (DOCS / page).read_text("utf-8"), count=1), "utf-8")
