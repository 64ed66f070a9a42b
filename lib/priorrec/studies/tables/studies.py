"""A table for each study: its trials down, and its logs across."""

from collections.abc import Sequence

import pandas as pd

from priorrec.storage import PathLike
from priorrec.studies.frames import quoted_study_frame, study_frame, study_summaries
from priorrec.studies.tables.markup import Bold, Table, figure

# What a pretraining run measured, if a study's trials have it: the column's title and format.
PRETRAINING_COLUMNS = {
    "parameters": ("parameters", "{:,.0f}"),
    "tokens": ("tokens", "{:,.0f}"),
    "gap": ("Bayes gap", "{:.3f}"),
    "synthetic_hr@1": ("HR@1 on its prior", "{:.3f}"),
}


def study_tables(folder: PathLike | None = None, metrics: Sequence[str] = ()) -> list[Table]:
    frame = study_frame(folder=folder)
    return [
        study_table(summary, frame[(frame["study"] == summary.study) & (frame["size"] == summary.size)], metric)
        for summary in study_summaries(folder).itertuples()
        for metric in metrics or [summary.metric]
        if summary.done
    ]


def study_table(summary: pd.Series, rows: pd.DataFrame, metric: str) -> Table:
    """`summary` is a row of `study_summaries`, and `rows` are that study's in `study_frame`."""
    rows = rows.assign(place=list(zip(rows["series"], rows["arm"], strict=True)))
    places = list(dict.fromkeys(rows["place"]))
    columns = {"model": {place: place[0] for place in places}, summary.factor: {place: place[1] for place in places}}
    for name, (title, form) in PRETRAINING_COLUMNS.items():
        if figures := {row.place: form.format(row.value) for row in rows[rows["metric"] == name].itertuples()}:
            columns[title] = figures
    rows = rows[rows["metric"] == metric]
    columns |= {log: {row.place: _entry(row) for row in part.itertuples()} for log, part in rows.groupby("log")}
    body = [[column.get(place, "") for column in columns.values()] for place in places]
    partial = "" if summary.status == "finished" else f" Only {summary.done} of {summary.trials} trials are done."
    note = (
        f"{summary.question} {metric.upper()}; in brackets, the paired difference from '{summary.reference}' with its "
        f"95% interval. Size {summary.size}: {summary.size_note}{partial} {_settings(rows)}"
        f"{_published(summary.study, metric, rows)}"
    )
    return Table(summary.study, note, list(columns), body, text_columns=2)


def _entry(row: pd.Series) -> str:
    """Bold if the difference's interval leaves out zero."""
    if pd.isna(row.difference):
        return f"{figure(row.value)} ±{figure((row.high - row.low) / 2)}"
    half_width = (row.difference_high - row.difference_low) / 2
    text = f"{figure(row.value)} ({figure(row.difference, signed=True)} ±{figure(half_width)})"
    return Bold(text) if row.difference_low > 0 or row.difference_high < 0 else text


def _settings(rows: pd.DataFrame) -> str:
    """Each log's protocol, which is the reference trial's, and the hardware."""
    captions = rows.sort_values("reference", ascending=False, kind="stable").groupby("log")["caption"].first()
    logs = captions.str.rpartition(": ").groupby(2, sort=False)[0].agg(", ".join)
    varied = ", or as the arm says" if rows["caption"].nunique() > len(captions) else ""
    protocols = " ".join(f"{names}: {protocol}{varied}." for protocol, names in logs.items())
    with_text = ", ".join(sorted(set(rows.loc[rows["text"], "log"])))
    text = f" Models that read item text have it on {with_text}." if with_text else ""
    return f"{protocols}{text} Hardware: {', '.join(sorted(set(rows['hardware'])))}."


def _published(study: str, metric: str, rows: pd.DataFrame) -> str:
    quoted = quoted_study_frame()
    quoted = quoted[(quoted["study"] == study) & (quoted["metric"] == metric) & quoted["log"].isin(rows["log"])]
    return "".join(
        f" Quoted from {source}, for its own cut of {log}: "
        + ", ".join(f"{figure(row.value)} at {row.arm}" for row in part.itertuples())
        + "."
        for (source, log), part in quoted.groupby(["source", "log"])
    )
