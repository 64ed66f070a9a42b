"""The curves of pretraining runs."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from priorrec_workbench.figures.bayes import REFERENCE_LINES
from priorrec_workbench.style import GROUPS, model_colour, new_figure, plain

HELD_OUT = ("held_out_loss", "synthetic_loss")
HEIGHT = 340


def loss_curve(curve: pd.DataFrame, model: str, steps: int, title: str = "Loss") -> go.Figure:
    """`curve` holds `Run.curve`. The axis runs to `steps`, so that what is left to do shows."""
    colour = model_colour(model)
    lines = {"loss": ("Training", {"color": colour, "width": 1})}
    lines |= dict.fromkeys(HELD_OUT, ("Held-out", {"color": colour, "width": 2.5})) | REFERENCE_LINES
    figure = new_figure(title, "Optimiser steps", "Loss (nats)", HEIGHT, legend=True)
    for column, (name, line) in lines.items():
        if column in curve:
            rows = curve[["step", column]].dropna()
            x, y = rows["step"].tolist(), rows[column].round(4).tolist()
            if column in REFERENCE_LINES:  # Measured on the same chains every time.
                x, y = [0, steps], y[-1:] * 2
            mode = "lines+markers" if len(x) == 1 else "lines"
            figure.add_scatter(x=x, y=y, name=name, mode=mode, line=line, opacity=0.45 if column == "loss" else 1)
    return figure.update_xaxes(range=[0, steps]).update_layout(uirevision=title)


def overlaid_curves(curves: Mapping[str, pd.DataFrame], column: str, title: str, axis: str) -> go.Figure:
    """One column of several runs, by their names. Where a run has recorded its standard error, that is drawn too."""
    figure = new_figure(title, "Optimiser steps", axis, HEIGHT, legend=True)
    for at, (name, curve) in enumerate(curves.items()):
        if column in curve:
            rows = curve.dropna(subset=column)
            errors = rows.get(f"{column}_error", pd.Series(dtype=float))
            figure.add_scatter(
                x=rows["step"].tolist(),
                y=rows[column].round(4).tolist(),
                error_y={"array": errors.round(4).tolist(), "thickness": 1, "width": 0},
                name=plain(name),
                mode="lines" if column == "loss" else "lines+markers",
                line_color=GROUPS[at % len(GROUPS)],
            )
    return figure.update_layout(uirevision=title)
