"""Items as points: joined by their co-occurrence, or placed by their vectors."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import scipy.sparse

from priorrec_workbench.style import FAINT, GROUPS, new_figure, plain


def item_map(
    title: str, places: np.ndarray, communities: np.ndarray, names: Sequence[str], counts: np.ndarray, height: int = 420
) -> go.Figure:
    """`places` is [items, 2]. Area follows `counts`, and communities past the palette's end are grey."""
    typical = 7 if len(places) <= 500 else 4.5
    figure = new_figure(title, height=height)
    figure.add_scatter(
        x=places[:, 0].astype(np.float32),
        y=places[:, 1].astype(np.float32),
        mode="markers",
        marker={
            "color": np.minimum(communities, len(GROUPS)),
            "colorscale": [*GROUPS, FAINT],
            "cmin": 0,
            "cmax": len(GROUPS),
            "size": (typical * np.clip(np.sqrt(counts / np.median(counts)), 0.6, 2.8)).astype(np.float32),
            "line": {"color": "white", "width": 0.6},
            "opacity": 0.92,
        },
        text=[f"{plain(name, 80)}<br>{count:,} events" for name, count in zip(names, counts, strict=True)],
        hovertemplate="%{text}<extra></extra>",
    )
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)


def add_edges(figure: go.Figure, places: np.ndarray, edges: scipy.sparse.coo_array) -> go.Figure:
    """Lines below the points of an `item_map`. They are one shape: a trace would make an element of each."""
    ends = np.hstack([places[edges.row], places[edges.col]])
    path = "".join("M{:.2f},{:.2f}L{:.2f},{:.2f}".format(*edge) for edge in ends.tolist())
    shade = float(np.clip(8 / np.sqrt(edges.nnz + 1), 0.15, 0.5))
    line = {"color": f"rgba(91,104,119,{shade:.2f})", "width": 0.6}
    return figure.add_shape(type="path", path=path, line=line, layer="below", visible=bool(path))
