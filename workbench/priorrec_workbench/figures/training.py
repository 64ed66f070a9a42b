"""The curve of a pretraining run."""

import pandas as pd
import plotly.graph_objects as go

from priorrec_workbench.figures.bayes import REFERENCE_LINES
from priorrec_workbench.style import model_colour, new_figure

HELD_OUT = ("held_out_loss", "synthetic_loss")


def loss_curve(curve: pd.DataFrame, model: str, steps: int, title: str = "Loss") -> go.Figure:
    """`curve` holds `Run.curve`. The axis runs to `steps`, so that what is left to do shows."""
    colour = model_colour(model)
    lines = {"loss": ("Training", {"color": colour, "width": 1})}
    lines |= dict.fromkeys(HELD_OUT, ("Held-out", {"color": colour, "width": 2.5})) | REFERENCE_LINES
    figure = new_figure(title, "Optimiser steps", "Loss (nats)", 360, legend=True)
    for column, (name, line) in lines.items():
        if column in curve:
            rows = curve[["step", column]].dropna()
            x, y = rows["step"].tolist(), rows[column].round(4).tolist()
            if column in REFERENCE_LINES:  # Measured on the same chains every time.
                x, y = [0, steps], y[-1:] * 2
            mode = "lines+markers" if len(x) == 1 else "lines"
            figure.add_scatter(x=x, y=y, name=name, mode=mode, line=line, opacity=0.45 if column == "loss" else 1)
    return figure.update_xaxes(range=[0, steps]).update_layout(uirevision=title)
