"""Which token may attend to which, and how much it does."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from priorrec.models.srpfn.view import PromptView
from priorrec_workbench.style import BLUE, HEAT, INK, MUTED, ORANGE, SKY, new_figure, plain

LABELLED_TOKENS = 48  # With more, labels would overlap; hovering still gives them.
SHADED_SHARE = 0.98  # Of the open cells: those below the darkest shade.
CLOSED = "#e6e2da"  # Warm, so that it is not taken for a small weight.
CELL_KINDS = {
    "Closed": "#f1f4f7",
    "History, within its block": BLUE,
    "History, to an earlier block": SKY,
    "Candidates, within their block": ORANGE,
}


def mask_figure(prompt: PromptView) -> go.Figure:
    """A cell is coloured by the region of its row, and says on hover why it is open or closed."""
    in_history, same_block = prompt.regions[:, None] == "history", prompt.blocks[:, None] == prompt.blocks
    kinds = np.where(prompt.mask, np.where(in_history, np.where(same_block, 1, 2), 3), 0).astype(np.uint8)
    colours = list(CELL_KINDS.values())
    figure = _token_grid(f"The mask of {len(prompt.labels)} tokens", prompt.labels, 580)
    gap = float(len(prompt.labels) <= 2 * LABELLED_TOKENS)
    figure.update_traces(z=kinds, zmin=0, zmax=3, colorscale=colours, showscale=False, xgap=gap, ygap=gap)
    figure.update_traces(text=prompt.reasons, hovertemplate="<b>%{y}</b> to <b>%{x}</b><br>%{text}<extra></extra>")
    for name, colour in CELL_KINDS.items():
        marker = {"color": colour, "symbol": "square", "size": 12, "line": {"width": 0.5, "color": "#c5cdd6"}}
        figure.add_scatter(x=[None], y=[None], mode="markers", name=name, marker=marker)
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    return mark_blocks(figure, prompt).update_layout(showlegend=True, legend=legend)


def attention_figure(title: str, weights: np.ndarray, labels: Sequence[str], mask: np.ndarray) -> go.Figure:
    """`weights` and `mask` are [T, T]. The darkest shade is clipped, as a few tokens take most of the weight."""
    darkest = float(f"{np.quantile(weights[mask], SHADED_SHARE):.2g}") or 1.0
    name = "Weight" + (f" (darkest: {darkest:g} or more)" if darkest < weights.max() else "")
    bar = {"title": {"text": name, "side": "right"}, "thickness": 10, "len": 0.6, "outlinewidth": 0}
    shown = np.where(mask, weights, np.nan).astype(np.float32)
    figure = _token_grid(title, labels, 560).update_layout(plot_bgcolor=CLOSED)
    figure.update_traces(z=shown, zmin=0, zmax=darkest, colorscale=HEAT, colorbar=bar, hoverongaps=False)
    return figure.update_traces(hovertemplate="<b>%{y}</b> to <b>%{x}</b><br>%{z:.3f}<extra></extra>")


def mark_blocks(figure: go.Figure, prompt: PromptView) -> go.Figure:
    """Rule off the blocks, and name them and their regions above the grid."""
    size, shapes, notes = len(prompt.labels), [], []
    above = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    for block, start, stop in _runs(prompt.blocks.tolist()):
        name = prompt_block_name(prompt, block, short=(stop - start) / size < 0.15)
        notes.append(above | {"x": (start + stop - 1) / 2, "yshift": 14, "text": name, "font_size": 11})
        if start:
            rule = {"type": "line", "line": {"color": INK, "width": 1}}
            shapes.append(rule | {"x0": start - 0.5, "x1": start - 0.5, "y0": -0.5, "y1": size - 0.5})
            shapes.append(rule | {"y0": start - 0.5, "y1": start - 0.5, "x0": -0.5, "x1": size - 0.5})
    for region, start, stop in _runs(prompt.regions.tolist()):
        text = region if (stop - start) / size > 0.013 * len(region) else region[0]
        notes.append(above | {"x": (start + stop - 1) / 2, "text": text, "font": {"size": 10, "color": MUTED}})
    return figure.update_layout(shapes=shapes, annotations=notes, margin_t=64)


def prompt_block_name(prompt: PromptView, block: int, short: bool = False) -> str:
    return "Query" if block == prompt.blocks[-1] else f"{'Ex.' if short else 'Example'} {block + 1}"


def _token_grid(title: str, labels: Sequence[str], height: int) -> go.Figure:
    """Rows attend to columns. The axes are categories, numbered to be distinct, so that a hover can name both."""
    names = [f"{at + 1}. {plain(label, 40)}" for at, label in enumerate(labels)]
    figure = new_figure(title, "Token attended to", "Token that attends", height)
    figure.add_heatmap(x=names, y=names)
    few = len(labels) <= LABELLED_TOKENS
    places = list(range(len(labels))) if few else list(range(19, len(labels), 20))
    ticks = [plain(labels[at], 24) if few else str(at + 1) for at in places]
    axis = {"type": "category", "tickvals": places, "ticktext": ticks, "showgrid": False, "constrain": "domain"}
    axis["tickfont_size"] = 9 if few and len(labels) > 24 else 11
    figure.update_xaxes(
        **axis, range=[-0.5, len(labels) - 0.5], tickangle=-90 if few and max(map(len, ticks)) > 1 else 0
    )
    return figure.update_yaxes(**axis, range=[len(labels) - 0.5, -0.5], scaleanchor="x", constraintoward="top")


def _runs(values: Sequence[Any]) -> Iterator[tuple[Any, int, int]]:
    start = 0
    for value, run in itertools.groupby(values):
        stop = start + len(list(run))
        yield value, start, stop
        start = stop
