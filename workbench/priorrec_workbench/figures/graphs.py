"""Items as points: joined by their co-occurrence, or placed by their vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go
import scipy.sparse

from priorrec_workbench.style import FAINT, GROUPS, new_figure, plain, wrapped


class Group(NamedTuple):
    """A community of items. Those past the palette's end are one grey group."""

    number: int
    name: str

    @property
    def colour(self) -> str:
        return [*GROUPS, FAINT][self.number]


def named_groups(communities: np.ndarray, names: Sequence[str] | None = None) -> list[Group]:
    """Each item's group. With the `names` of the items, most popular first, a group is named after its first."""
    numbers, firsts = np.unique(communities, return_index=True)
    groups = {
        number: Group(number, f"{number + 1}" + (f": {names[first]}" if names else ""))
        for number, first in zip(numbers.tolist(), firsts, strict=True)
        if number < len(GROUPS)
    }
    return [groups.get(number, Group(len(GROUPS), "too small to colour")) for number in communities.tolist()]


def item_map(
    title: str, places: np.ndarray, groups: Sequence[Group], names: Sequence[str], counts: np.ndarray, height: int = 470
) -> go.Figure:
    """`places` is [items, 2], and `groups` has each item's community. Area follows `counts`."""
    typical = 7 if len(places) <= 500 else 4.5
    sizes = typical * np.clip(np.sqrt(counts / np.median(counts)), 0.6, 2.8)
    figure = new_figure(title, height=height)
    for group in sorted(set(groups)):
        at = np.flatnonzero([each == group for each in groups])
        figure.add_scatter(
            x=places[at, 0].astype(np.float32),
            y=places[at, 1].astype(np.float32),
            mode="markers",
            name=plain(group.name, 26),
            marker={"color": group.colour, "size": sizes[at].astype(np.float32), "opacity": 0.92},
            marker_line={"color": "white", "width": 0.6},
            text=[f"<b>{wrapped(names[item])}</b><br>{counts[item]:,} events" for item in at.tolist()],
            meta=[wrapped(f"Community {group.name}")],
            hovertemplate="%{text}<br>%{meta[0]}<extra></extra>",
        )
    legend = {"y": 0, "yanchor": "top", "itemsizing": "constant", "font": {"size": 10}}
    return figure.update_xaxes(visible=False).update_yaxes(visible=False).update_layout(showlegend=True, legend=legend)


def add_edges(figure: go.Figure, places: np.ndarray, edges: scipy.sparse.coo_array) -> go.Figure:
    """Lines below the points of an `item_map`. They are one shape: a trace would make an element of each."""
    ends = np.hstack([places[edges.row], places[edges.col]])
    path = "".join("M{:.2f},{:.2f}L{:.2f},{:.2f}".format(*edge) for edge in ends.tolist())
    shade = float(np.clip(8 / np.sqrt(edges.nnz + 1), 0.15, 0.5))
    line = {"color": f"rgba(91,104,119,{shade:.2f})", "width": 0.6}
    return figure.add_shape(type="path", path=path, line=line, layer="below", visible=bool(path))
