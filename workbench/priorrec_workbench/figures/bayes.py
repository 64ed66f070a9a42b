"""A network against the best that the Markov prior allows."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from priorrec_workbench.style import HEAT, INK, MUTED, model_colour, new_figure

BINS = 14
REFERENCE_LINES = {
    "bayes": ("Bayes limit", {"color": INK, "width": 2}),
    "oracle": ("Oracle", {"color": MUTED, "width": 1.5, "dash": "dot"}),
}


def loss_by_position(losses: pd.DataFrame) -> go.Figure:
    """`Losses.by_position()`, averaged over stretches that widen as the curve flattens."""
    stretch = np.floor(BINS * np.log(losses["position"]) / np.log(len(losses) + 1))
    means = losses.groupby(stretch).mean()
    figure = new_figure("Loss on the next state", "States read so far", "Loss (nats)", 340, legend=True)
    for column, (name, line) in (
        {"model": ("MPT", {"color": model_colour("mpt"), "width": 2.5})} | REFERENCE_LINES
    ).items():
        figure.add_scatter(x=means["position"].tolist(), y=means[column].tolist(), name=name, mode="lines", line=line)
    figure.update_xaxes(type="log", tickvals=[2**power for power in range(14)], hoverformat=".0f")
    return figure.update_yaxes(rangemode="tozero", hoverformat=".2f").update_layout(hovermode="x unified")


def transition_matrix(title: str, matrix: np.ndarray, scale: bool = False) -> go.Figure:
    """[states, states]; a row of NaN stays blank."""
    figure = new_figure(title, "Next state", "State", 270)
    figure.add_heatmap(
        z=matrix.astype(np.float32),
        zmin=0,
        zmax=1,
        colorscale=HEAT,
        showscale=scale,
        hoverongaps=False,
        hovertemplate="P(%{x} | %{y}) = %{z:.2f}<extra></extra>",
    )
    frame = {"showgrid": False, "showline": True, "mirror": True, "constrain": "domain"}
    figure.update_xaxes(**frame, range=[-0.5, len(matrix) - 0.5])
    return figure.update_yaxes(**frame, range=[len(matrix) - 0.5, -0.5], scaleanchor="x")
