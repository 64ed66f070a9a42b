"""A table for each study: its trials down, and its logs across."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from priorrec.studies.frames import Record, quoted_study_frame, reference_name, study_rows
from priorrec.studies.tables.markup import Bold, Table, figure

# What a pretraining run measured, if a study's trials have it: the column's title and format.
PRETRAINING_COLUMNS = {
    "parameters": ("parameters", "{:,.0f}"),
    "tokens": ("tokens", "{:,.0f}"),
    "gap": ("Bayes gap", "{:.3f}"),
}


def study_tables(records: Sequence[Record], metrics: Sequence[str] = ()) -> list[Table]:
    """Records that differ only in their log share a table. Without `metrics`, each study shows its own."""
    groups = defaultdict(list)
    for record in records:
        if record["trials"]:
            groups[record["study"], record["size"], record["reference"]].append(record)
    return [_table(group, metric) for group in groups.values() for metric in metrics or [group[0]["metric"]]]


def _table(records: Sequence[Record], metric: str) -> Table:
    study, rows = records[0], study_rows(records)
    rows = rows.assign(place=list(zip(rows["label"], rows["arm"], strict=True)))
    places = list(dict.fromkeys(rows["place"]))
    columns = {name: {place: place[at] for place in places} for at, name in enumerate(("model", study["factor"]))}
    for name, (title, form) in PRETRAINING_COLUMNS.items():
        if figures := {row.place: form.format(row.value) for row in rows[rows["metric"] == name].itertuples()}:
            columns[title] = figures
    rows = rows[rows["metric"] == metric]
    columns |= {log: {row.place: _entry(row) for row in part.itertuples()} for log, part in rows.groupby("log")}
    planned = sum(record["planned"] for record in records)
    reference = reference_name(rows, study["reference"])
    sentences = [
        study["question"],
        f"{metric.upper()}; in brackets, the 95% interval of the paired difference from {reference}.",
        f"Size {study['size']}: {study['size_note']}",
        *([f"Only {len(rows)} of {planned} trials are done."] if len(rows) < planned else []),
        *_settings(rows),
        *_published(study["study"], metric, rows),
    ]
    body = [[column.get(place, "") for column in columns.values()] for place in places]
    return Table(study["study"], " ".join(sentences), list(columns), body, text_columns=2)


def _entry(row: pd.Series) -> str:
    """Bold if the difference's interval leaves out zero."""
    if pd.isna(row.difference):
        return f"{figure(row.value)} ±{figure((row.high - row.low) / 2)}"
    low, high = row.difference_low, row.difference_high
    text = f"{figure(row.value)} ({figure(low, signed=True)} to {figure(high, signed=True)})"
    return Bold(text) if low > 0 or high < 0 else text


def _settings(rows: pd.DataFrame) -> Iterator[str]:
    """Each log's protocol, which is its first trial's, and the hardware."""
    captions = rows.groupby("log")["caption"].first()
    varied = ", or as the row says" if rows["caption"].nunique() > len(captions) else ""
    for protocol, logs in captions.str.rpartition(": ").groupby(2, sort=False)[0]:
        yield f"{', '.join(logs)}: {protocol}{varied}."
    yield f"Hardware: {', '.join(sorted(set(rows['hardware'])))}."


def _published(study: str, metric: str, rows: pd.DataFrame) -> Iterator[str]:
    quoted = quoted_study_frame()
    quoted = quoted[(quoted["study"] == study) & (quoted["metric"] == metric) & quoted["log"].isin(rows["log"])]
    for (source, log), part in quoted.groupby(["source", "log"]):
        figures = ", ".join(f"{figure(row.value)} at {row.arm}" for row in part.itertuples())
        yield f"Quoted from {source}, for its own cut of {log}: {figures}."
