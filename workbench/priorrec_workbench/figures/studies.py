"""One study on one log: a metric against the factor that the study varies."""

import pandas as pd
import plotly.graph_objects as go

from priorrec_workbench.style import MUTED, model_colour, new_figure, plain

SPREAD = 0.3  # Of the distance between two arms, the part over which their series are set apart.


def study_figure(rows: pd.DataFrame, title: str, factor: str, metric: str, quoted: pd.DataFrame) -> go.Figure:
    """`rows` are of `study_frame`, and `quoted` of `quoted_study_frame`. Arms that are numbers are joined by lines."""
    arms = list(dict.fromkeys([*rows["arm"], *quoted["arm"]]))
    has_intervals = rows["low"].notna().any()
    axis = f"{metric_title(metric)}{', with 95% interval' if has_intervals else ''}"
    figure = new_figure(title, factor[:1].upper() + factor[1:], axis, 340, legend=True)
    groups = rows.groupby("label", sort=False)
    for at, (series, part) in enumerate(groups):
        shift = SPREAD * (at - (len(groups) - 1) / 2) / len(groups)
        for numeric, points in part.groupby(part["x"].notna()):
            figure.add_scatter(
                x=[arms.index(arm) + shift for arm in points["arm"]],
                y=points["value"].tolist(),
                error_y={
                    "array": (points["high"] - points["value"]).tolist(),
                    "arrayminus": (points["value"] - points["low"]).tolist(),
                    "thickness": 1.2,
                    "width": 0,
                },
                name=plain(series),
                legendgroup=plain(series),
                showlegend=bool(numeric == part["x"].notna().any()),
                mode="lines+markers" if numeric else "markers",
                marker={"color": model_colour(series), "size": 8},
                line_width=1.5,
                text=[plain(arm) for arm in points["arm"]],
                hovertemplate="%{text}: %{y:.4f}",
            )
    if len(quoted):
        figure.add_scatter(
            x=[arms.index(arm) for arm in quoted["arm"]],
            y=quoted["value"].tolist(),
            name=f"Quoted: {plain(quoted['source'].iloc[0])}",
            marker={"color": MUTED, "symbol": "circle-open", "size": 8},
            line={"dash": "dot", "width": 1},
            hovertemplate="%{y:.4f}",
        )
    ticks = {"tickvals": list(range(len(arms))), "ticktext": [plain(arm) for arm in arms]}
    return figure.update_xaxes(**ticks, range=[-0.5, len(arms) - 0.5], showgrid=False)


def metric_title(metric: str) -> str:
    return metric.upper() if "@" in metric else {"gap": "Bayes gap (nats)"}.get(metric, metric.replace("_", " "))
