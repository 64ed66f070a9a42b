"""One study on one log: a metric against the factor that the study varies."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from priorrec_workbench.style import MUTED, model_colour, new_figure, plain, wrapped

HEIGHT, CHARACTERS_ACROSS = 340, 48
SPREAD = 0.3  # Of the distance between two arms, the part over which their series are set apart.


def study_figure(rows: pd.DataFrame, title: str, factor: str, metric: str, quoted: pd.DataFrame) -> go.Figure:
    """`rows` are of `study_frame`, and `quoted` of `quoted_study_frame`. Arms that are numbers are joined by lines.

    Arms with long names run down the side, where each name has a line to itself.
    """
    arms = list(dict.fromkeys([*rows["arm"], *quoted["arm"]]))
    is_sideways = len(arms) * max(map(len, arms)) > CHARACTERS_ACROSS
    arm_axis, value_axis = "yx" if is_sideways else "xy"
    titles = {
        arm_axis: factor[:1].upper() + factor[1:],
        value_axis: f"{metric_title(metric)}{', with 95% interval' if rows['low'].notna().any() else ''}",
    }
    height = max(HEIGHT, 130 + 30 * len(arms) * is_sideways)
    figure = new_figure(title, titles["x"], titles["y"], height, legend=True)

    def add(points: pd.DataFrame, shift: float, **style: Any) -> None:
        places = {arm_axis: [arms.index(arm) + shift for arm in points["arm"]], value_axis: points["value"].tolist()}
        hover = f"%{{text}}: %{{{value_axis}:.4f}}"
        figure.add_scatter(**places, text=[wrapped(arm) for arm in points["arm"]], hovertemplate=hover, **style)

    groups = rows.groupby("label", sort=False)
    for at, (series, part) in enumerate(groups):
        for numeric, points in part.groupby(part["x"].notna()):
            above, below = points["high"] - points["value"], points["value"] - points["low"]
            error = {"array": above.tolist(), "arrayminus": below.tolist(), "thickness": 1.2, "width": 0}
            add(
                points,
                SPREAD * (at - (len(groups) - 1) / 2) / len(groups),
                name=plain(series),
                legendgroup=plain(series),
                showlegend=bool(numeric == part["x"].notna().any()),
                mode="lines+markers" if numeric else "markers",
                marker={"color": model_colour(series), "size": 8},
                line_width=1.5,
                **{f"error_{value_axis}": error},
            )
    if len(quoted):
        marker, line = {"color": MUTED, "symbol": "circle-open", "size": 8}, {"dash": "dot", "width": 1}
        add(quoted, 0, name=f"Quoted: {plain(quoted['source'].iloc[0])}", marker=marker, line=line)
    ends = [-0.5, len(arms) - 0.5]
    axis = {"tickvals": list(range(len(arms))), "ticktext": [wrapped(arm, 24) for arm in arms], "tickangle": 0}
    axis |= {"ticklabeloverflow": "allow", "range": ends[::-1] if is_sideways else ends, "showgrid": False}
    return figure.update_layout({f"{arm_axis}axis": axis})


def metric_title(metric: str) -> str:
    return metric.upper() if "@" in metric else {"gap": "Bayes gap (nats)"}.get(metric, metric.replace("_", " "))
