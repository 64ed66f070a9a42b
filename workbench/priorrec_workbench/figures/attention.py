"""Which token may attend to which, and how much it does."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from priorrec.models.srpfn.view import PromptView
from priorrec_workbench.style import BLUE, HEAT, INK, MUTED, ORANGE, SKY, new_figure, plain, wrapped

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
    figure = _token_grid(f"The mask of {len(prompt.labels)} tokens", prompt.labels, 620, prompt)
    gap = float(len(prompt.labels) <= 2 * LABELLED_TOKENS)
    figure.update_traces(z=kinds, zmin=0, zmax=3, colorscale=colours, showscale=False, xgap=gap, ygap=gap)
    figure.update_traces(
        text=prompt.reasons, hovertemplate="<b>From</b> %{y}<br><b>To</b> %{x}<br>%{text}<extra></extra>"
    )
    for name, colour in CELL_KINDS.items():
        marker = {"color": colour, "symbol": "square", "size": 12, "line": {"width": 0.5, "color": "#c5cdd6"}}
        figure.add_scatter(x=[None], y=[None], mode="markers", name=name, marker=marker)
    legend = {
        "xref": "container",
        "yref": "container",
        "y": 0,
        "yanchor": "bottom",
        "itemclick": False,
        "itemdoubleclick": False,
    }
    return figure.update_layout(showlegend=True, legend=legend)


def attention_figure(
    title: str, weights: np.ndarray, labels: Sequence[str], prompt: PromptView | None = None
) -> go.Figure:
    """`weights` is [T, T]. The darkest shade is clipped, as a few tokens take most of the weight.

    Without a prompt the mask is causal. The zoom stays for as long as the tokens do.
    """
    mask = prompt.mask if prompt else np.tri(len(labels), dtype=bool)
    darkest = float(f"{np.quantile(weights[mask], SHADED_SHARE):.2g}") or 1.0
    name = "Weight" + (f" (darkest: {darkest:g} or more)" if darkest < weights.max() else "")
    bar = {"title": {"text": name, "side": "right"}, "thickness": 10, "len": 0.6, "outlinewidth": 0}
    shown = np.where(mask, weights, np.nan).astype(np.float32)
    figure = _token_grid(title, labels, 620, prompt).update_layout(plot_bgcolor=CLOSED)
    figure.update_traces(z=shown, zmin=0, zmax=darkest, colorscale=HEAT, colorbar=bar, hoverongaps=False)
    return figure.update_traces(hovertemplate="<b>%{z:.3f}</b><br><b>From</b> %{y}<br><b>To</b> %{x}<extra></extra>")


def _mark_blocks(figure: go.Figure, prompt: PromptView) -> go.Figure:
    """Rule off the blocks, and name them and their regions above the grid."""
    size, shapes, notes = len(prompt.labels), [], []
    above = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    for block, start, stop in _runs(prompt.blocks.tolist()):
        name = prompt_block_name(prompt, block, short=(stop - start) / size < 0.25)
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


def _token_grid(title: str, labels: Sequence[str], height: int, prompt: PromptView | None) -> go.Figure:
    """Rows attend to columns. The axes are categories, numbered to be distinct, so that a hover can name both."""
    roles = _roles(prompt) if prompt else [""] * len(labels)
    names = [f"{at}. {role}{wrapped(label)}" for at, (role, label) in enumerate(zip(roles, labels, strict=True), 1)]
    figure = new_figure(title, "Token attended to", "Token that attends", height)
    figure.add_heatmap(x=names, y=names)
    ticks = _ticks(labels, prompt)
    axis = {"type": "category", "tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False}
    axis |= {"constrain": "domain", "ticklabeloverflow": "allow", "tickfont_size": 9 if len(ticks) > 24 else 11}
    upright = max(map(len, ticks.values())) <= 1
    figure.update_xaxes(**axis, range=[-0.5, len(labels) - 0.5], tickangle=0 if upright else -90)
    figure.update_yaxes(**axis, range=[len(labels) - 0.5, -0.5], scaleanchor="x", constraintoward="top")
    figure.update_layout(uirevision=hash(tuple(names)))
    return _mark_blocks(figure, prompt) if prompt else figure


def _roles(prompt: PromptView) -> list[str]:
    pairs = zip(prompt.blocks, prompt.roles, strict=True)
    return [f"{prompt_block_name(prompt, block)}, {role}:<br>" for block, role in pairs]


def _ticks(labels: Sequence[str], prompt: PromptView | None) -> dict[float, str]:
    """Every token, if there are few; else each example's answer, and the parts of the query."""
    if prompt is None or len(labels) <= LABELLED_TOKENS:
        answers = np.flatnonzero(prompt.roles == "answer" if prompt else [])
        return {at: ("<b>{}</b>" if at in answers else "{}").format(plain(text, 24)) for at, text in enumerate(labels)}
    ticks = {}
    for (block, role), start, stop in _runs(list(zip(prompt.blocks.tolist(), prompt.roles.tolist(), strict=True))):
        name = prompt_block_name(prompt, block, short=True)
        if role == "answer":
            ticks[float(start)] = f"<b>{name} answer</b>"
        elif role != "marker" and block == prompt.blocks[-1]:
            ticks[(start + stop - 1) / 2] = f"{name} {prompt.regions[start]}"
    return ticks


def _runs(values: Sequence[Any]) -> Iterator[tuple[Any, int, int]]:
    start = 0
    for value, run in itertools.groupby(values):
        stop = start + len(list(run))
        yield value, start, stop
        start = stop
