"""What a panel draws: plotly figures, rows of blocks, and the HTML made here. `Markup.format` escapes users' text."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup

IMPORTS = {"pd": "pandas", "pr": "priorrec"}


class Row:
    """Blocks side by side, in equal widths."""

    def __init__(self, *blocks: "Block") -> None:
        self.blocks = blocks


class Made(dict[str, Any]):
    """What a drawing produced, for the cells that read the view: `Made(prior=prior)`. It is not drawn."""


class Interim:
    """Shows what has been yielded so far, while the drawing goes on and yields it all again, better."""


@dataclass(frozen=True, eq=False)
class Table:
    """`markup` is drawn, and `frame` is what the view gives and the user downloads."""

    name: str
    frame: pd.DataFrame
    markup: Markup


Block: TypeAlias = go.Figure | Markup | Table | Row | Made | Interim
NoteKind: TypeAlias = Literal["caption", "prompt", "verdict", "done", "warning", "outdated", "error"]


def flat(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from flat(block.blocks) if isinstance(block, Row) else [block]


def note(text: str, kind: NoteKind = "caption") -> Markup:
    """An "outdated" note fades what follows it in the card."""
    role = "alert" if kind == "error" else "note"
    return Markup('<div class="wb-note wb-{}" role="{}">{}</div>').format(kind, role, _lines(text))


def heading(text: str) -> Markup:
    return Markup('<div class="wb-heading">{}</div>').format(text)


def tiles(figures: Mapping[str, str | tuple[str, ...]]) -> Markup:
    """Headline figures by name. A tuple adds a remark below the figure, and then its tone: "hit" or "miss"."""
    tile = Markup('<div class="wb-tile"><span>{}</span><b>{}</b><small class="wb-{}">{}</small></div>')

    def one(name: str, figure: str, remark: str = "", tone: str = "plain") -> Markup:
        return tile.format(name, figure, tone, _lines(remark))

    return _wrap("tiles", (one(name, *(each if isinstance(each, tuple) else [each])) for name, each in figures.items()))


def chips(labels: Iterable[str]) -> Markup:
    return _wrap("chips", (Markup('<span title="{0}">{0}</span>').format(label) for label in labels))


def table(
    frame: pd.DataFrame,
    numeric: Collection[str] = (),
    strong: Collection[str] = (),
    name: str = "table",
    formats: Mapping[str, str] | None = None,
) -> Table:
    """`numeric` columns align right, as do those with `formats`, such as "{:.2f}", which only the page applies."""
    formats = formats or {}
    right = {*numeric, *formats}
    kinds = [("wb-number " if column in right else "") + ("wb-strong" if column in strong else "") for column in frame]

    def line(tag: str, cells: Iterable[object]) -> Markup:
        cell = Markup('<{0} class="{1}">{2}</{0}>')
        content = (cell.format(tag, kind, text) for kind, text in zip(kinds, cells, strict=True))
        return Markup("<tr>{}</tr>").format(Markup().join(content))

    texts = {column: frame[column].map(form.format, na_action="ignore") for column, form in formats.items()}
    rows = frame.assign(**texts).astype(object).fillna("").itertuples(index=False)
    grid = Markup("<table><thead>{}</thead><tbody>{}</tbody></table>")
    body = Markup().join(line("td", row) for row in rows)
    return Table(name, frame, _wrap("table", [grid.format(line("th", frame), body)]))


def folded(summary: str, content: Markup | Table) -> Markup | Table:
    details = Markup('<details class="wb-folded"><summary>{}</summary>{}</details>')
    if isinstance(content, Table):
        return replace(content, markup=details.format(summary, content.markup))
    return details.format(summary, content)


def listing(text: str) -> Markup:
    return Markup('<div class="wb-listing">{}</div>').format(_lines(text))


def python(*lines: str) -> Block:
    """The library calls behind what is on show, with the current settings filled in."""
    code = "\n".join(lines)
    imports = [f"import {module} as {name}" for name, module in IMPORTS.items() if re.search(rf"\b{name}\.", code)]
    return folded("This view in Python", listing("\n".join([*imports, code])))


def progress_bar(text: str, share: float | None) -> Markup:
    """Without a share, the bar only shows that work goes on."""
    bar = (
        Markup('<i class="wb-endless"></i>') if share is None else Markup('<i style="width:{:.1%}"></i>').format(share)
    )
    return Markup('<div class="wb-progress" role="status">{}<div>{}</div></div>').format(text, bar)


def _lines(text: str) -> Markup:
    return Markup("<br>").join(text.splitlines())


def _wrap(kind: str, parts: Iterable[Markup]) -> Markup:
    return Markup('<div class="wb-{}">{}</div>').format(kind, Markup().join(parts))
