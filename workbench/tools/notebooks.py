"""Write the Jupyter twin of each marimo page, run every Jupyter notebook, and store the outputs that nbval checks.

Usage: make notebooks [NAMES="prior quickstart"]
"""

import ast
import itertools
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from priorrec.files import atomic_path
from priorrec_workbench.pages import PAGES
from priorrec_workbench.workspace import notebook_folder

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
WIDGET = "application/vnd.jupyter.widget-view+json"


def twin_cells(page: Path) -> list[nbformat.NotebookNode]:
    set_up, title, *others = _translated(page)
    return [title, set_up, *others]


def _translated(page: Path) -> Iterator[nbformat.NotebookNode]:
    """A cell's `mo.md` text or opening comment becomes Markdown. What else speaks to marimo is left out."""
    source = page.read_text(encoding="utf-8")
    lines = source.splitlines()
    for cell in ast.parse(source).body:
        if not isinstance(cell, ast.FunctionDef | ast.With):
            continue
        left_out: set[int] = set()
        for statement in cell.body:
            code = ast.unparse(statement)
            if code.startswith("mo.md("):
                yield new_markdown_cell(textwrap.dedent(ast.literal_eval(code.removeprefix("mo.md"))).strip())
            if code.startswith(("mo.", "import marimo", "return")):
                left_out.update(range(statement.lineno - 1, statement.end_lineno or 0))
        kept = [lines[at] for at in range(cell.lineno, cell.end_lineno or 0) if at not in left_out]
        body = textwrap.dedent("\n".join(kept)).strip().splitlines()
        if comment := list(itertools.takewhile(lambda line: line.startswith("# "), body)):
            yield new_markdown_cell("\n".join(line.removeprefix("# ") for line in comment))
        if body:
            yield new_code_cell("\n".join(body[len(comment) :]))


def store(name: str) -> None:
    path = notebook_folder() / f"{name}.ipynb"
    cells = twin_cells(path.with_suffix(".py")) if name in PAGES else nbformat.read(path, 4).cells
    notebook = new_notebook(cells=cells)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, store_widget_state=False, record_timing=False, coalesce_streams=True).execute(
            cwd=folder
        )
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)
    with atomic_path(path) as temporary:
        nbformat.write(notebook, temporary)


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted({*PAGES, *(path.stem for path in notebook_folder().glob("*.ipynb"))}):
        print(name, flush=True)
        store(name)
