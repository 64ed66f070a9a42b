"""How unevenly events fall on items, in synthetic logs and real ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from priorrec.data.skew import LogStatistics
from priorrec_workbench.style import FAINT, MUTED, REAL, SYNTHETIC, log_axis, new_figure, plain

HEIGHT = 380


def ccdf_figure(synthetic: LogStatistics, target: LogStatistics) -> go.Figure:
    title = "Popularity of items (CCDF)"
    figure = new_figure(title, "Events on an item", "Share of items with at least that many", HEIGHT, legend=True)
    for statistics, name, colour in ((synthetic, "This world", SYNTHETIC), (target, target.name, REAL)):
        figure.add_scatter(
            x=statistics.ccdf_degrees,
            y=statistics.ccdf_shares,
            name=plain(name, 30),
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker_size=4,
            hovertemplate="%{y:.2%} of items have %{x:,} events or more<extra></extra>",
        )
    # Ranges move only by whole decades, so that the curve moves and the axes stay.
    widest = max(3, np.ceil(np.log10(max(synthetic.ccdf_degrees[-1], target.ccdf_degrees[-1]))))
    rarest = min(-4, np.floor(np.log10(min(synthetic.ccdf_shares[-1], target.ccdf_shares[-1]))))
    figure.update_xaxes(log_axis(), range=[-0.05, widest + 0.3])
    return figure.update_yaxes(log_axis(), range=[rarest - 0.05, 0.1], tickformat="~%")


def coverage_boxplot(
    statistic: str,
    axis: str,
    worlds: Sequence[LogStatistics],
    real: Mapping[str, LogStatistics],
    synthetic: LogStatistics,
    target: LogStatistics,
) -> go.Figure:
    """One half of SR-PFN's Figure 2: a statistic over drawn worlds, beside its value on real logs."""
    figure = new_figure(statistic.replace("_", " ").capitalize(), "", axis, HEIGHT)
    drawn = [getattr(world, statistic) for world in worlds]
    figure.add_box(x0=0, y=drawn, width=0.55, line={"color": MUTED, "width": 1}, fillcolor="#eef1f4", hoverinfo="y")
    figure.update_traces(marker={"size": 3, "color": FAINT})
    others = {name: each for name, each in real.items() if name != target.name}
    marks = [
        (1 + np.resize([-0.14, 0, 0.14], len(others)), others, {"color": REAL, "size": 7, "symbol": "circle-open"}),
        ([1], {target.name: target}, {"color": REAL, "size": 11}),
        ([0], {"This world": synthetic}, {"color": SYNTHETIC, "size": 12, "symbol": "diamond"}),
    ]
    for places, logs, marker in marks:
        figure.add_scatter(
            x=list(places),
            y=[getattr(each, statistic) for each in logs.values()],
            text=[plain(name) for name in logs],
            mode="markers",
            marker=marker,
            hovertemplate="%{text}: %{y:.2f}<extra></extra>",
        )
    ticks = {"tickvals": [0, 1], "ticktext": [f"{len(worlds)}<br>worlds", "Real<br>logs"]}
    figure.update_xaxes(**ticks, range=[-0.5, 1.5], showgrid=False, fixedrange=True)
    return figure.update_layout(margin_t=58)
