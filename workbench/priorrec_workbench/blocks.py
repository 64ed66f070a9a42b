"""What a panel draws: plotly figures, rows of blocks, and the HTML made here. `Markup.format` escapes users' text."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeAlias

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup


class Row:
    """Blocks side by side, in equal widths."""

    def __init__(self, *blocks: "Block") -> None:
        self.blocks = blocks


Block: TypeAlias = go.Figure | Markup | Row


def note(text: str, kind: Literal["caption", "prompt", "done", "error"] = "caption") -> Markup:
    role = "alert" if kind == "error" else "note"
    return Markup('<div class="wb-note wb-{}" role="{}">{}</div>').format(kind, role, _lines(text))


def heading(text: str) -> Markup:
    return Markup('<div class="wb-heading">{}</div>').format(text)


def tiles(figures: Mapping[str, str | tuple[str, str]]) -> Markup:
    """Headline figures by name. A pair adds a remark below the figure."""
    tile = Markup('<div class="wb-tile"><span>{}</span><b>{}</b><small>{}</small></div>')
    pairs = {name: value if isinstance(value, tuple) else (value, "") for name, value in figures.items()}
    return _wrap("tiles", (tile.format(name, *pair) for name, pair in pairs.items()))


def chips(labels: Iterable[str]) -> Markup:
    return _wrap("chips", (Markup("<span>{}</span>").format(label) for label in labels))


def table(frame: pd.DataFrame, numeric: Collection[str] = (), strong: Collection[str] = ()) -> Markup:
    """Cells are shown as given. `numeric` columns align right."""
    kinds = [("wb-number " if name in numeric else "") + ("wb-strong" if name in strong else "") for name in frame]

    def line(tag: str, cells: Iterable[object]) -> Markup:
        cell = Markup('<{0} class="{1}">{2}</{0}>')
        content = (cell.format(tag, kind, text) for kind, text in zip(kinds, cells, strict=True))
        return Markup("<tr>{}</tr>").format(Markup().join(content))

    body = Markup().join(line("td", row) for row in frame.astype(object).fillna("").itertuples(index=False))
    return _wrap("table", [Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(line("th", frame), body)])


def folded(summary: str, content: Markup) -> Markup:
    return Markup('<details class="wb-folded"><summary>{}</summary>{}</details>').format(summary, content)


def listing(text: str) -> Markup:
    return Markup('<div class="wb-listing">{}</div>').format(_lines(text))


def python(*lines: str) -> Markup:
    """The library calls behind what is on show, with the current settings filled in."""
    code = "\n".join(lines)
    return folded("This view in Python", listing(("import priorrec as pr\n" if "pr." in code else "") + code))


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
