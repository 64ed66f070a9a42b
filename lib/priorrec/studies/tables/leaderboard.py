"""The benchmark's tables: models down, logs across, with the published figures under ours."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from priorrec.files import PathLike
from priorrec.models.registry import VARIANTS, model_names
from priorrec.studies.frames import benchmark_frame, leaders, outdated_among, quoted_frame, slice_frame
from priorrec.studies.named_protocols import PROTOCOLS, SHUFFLED_LOGS
from priorrec.studies.result_files import read_cells
from priorrec.studies.tables.markup import Bold, Italic, Table, bracketed, figure, with_spread

LOG_ORDER = (
    *("beauty", "toys", "sports", "luxury_beauty", "scientific", "video_games"),
    *("online_retail", "lastfm", "steam", "diginetica"),
)
# For each protocol: its title, how it differs, and the metrics shown.
SECTIONS = {
    "default": ("Whole catalogue", "Leave-one-out, fitted on the training events.", ("ndcg@10", "hr@10")),
    "temporal": ("Temporal split", "One cut-off in time before the last 10% of events; whole catalogue.", ("ndcg@10",)),
    "negatives-19": (
        "19 negatives",
        "SR-PFN's protocol: leave-one-out, fitted on the training and validation events. Negatives are unseen items, "
        "so a candidate that the user has seen can only be the target.",
        ("hr@1", "ndcg@5"),
    ),
    "negatives-99": ("99 negatives", "Leave-one-out, fitted on the training events.", ("ndcg@10", "hr@10")),
}
TARGET_SLICES = ("repeat targets", "new targets")


def benchmark_tables(folder: PathLike | None = None, metrics: Sequence[str] = ()) -> list[Table]:
    """A table for each protocol and metric, then those of changed settings, the logs and the hardware."""
    measured, slices, quoted = benchmark_frame(folder, with_outdated=True), slice_frame(folder), quoted_frame()
    tables = []
    for protocol in _ordered(measured["protocol"], list(PROTOCOLS)):
        title, note, usual = SECTIONS.get(protocol, (protocol, "The default protocol, but for these.", ("ndcg@10",)))
        for metric in metrics or usual:
            ours, theirs, parts = (
                frame[(frame["protocol"] == protocol) & (frame["metric"] == metric)]
                for frame in (measured, quoted, slices)
            )
            sampled = protocol in PROTOCOLS and PROTOCOLS[protocol].negatives
            parts = parts[parts["slice"].isin(TARGET_SLICES if sampled else [])]
            tables.append(_comparison(f"{title}: {metric.upper()}", note, ours, parts, theirs))
    return [*tables, *_changes(measured), _logs(folder), _hardware(measured), *_sources(quoted, measured)]


def _comparison(title: str, note: str, ours: pd.DataFrame, slices: pd.DataFrame, theirs: pd.DataFrame) -> Table:
    logs, labels = _ordered(ours["log"], LOG_ORDER), _labels(ours)
    theirs = theirs[theirs["log"].isin(logs)]
    quoted_labels = list(dict.fromkeys(map(_quoted_label, theirs.itertuples())))
    columns = {"model": {label: label for label in (*labels, *quoted_labels)} | {"": "95% interval of the best"}}
    for log in logs:
        cells = ours[ours["log"] == log]
        best = cells.sort_values(["outdated", "value"], ascending=[True, False]).iloc[0]
        columns[log] = _measured(cells) | {"": bracketed(best["low"], best["high"])}
        for row in theirs[theirs["log"] == log].itertuples():
            columns[log][_quoted_label(row)] = Italic(figure(row.value) + ("" if row.same_data else "†"))
        for name, part in slices[slices["log"] == log].groupby("slice", sort=False):
            title_of_slice = f"{log}, {part['users'].iloc[0]:,} {name}"
            columns[title_of_slice] = {row.label: figure(row.value) for row in part.itertuples()}
    rows = [[column.get(label, "") for column in columns.values()] for label in (*labels, "", *quoted_labels)]
    remarks = [f"{log} has its ties shuffled." for log in logs if log in SHUFFLED_LOGS and "ties=" not in title]
    kept = ", ".join(_ordered(ours.loc[ours["seen"] == "kept", "log"], LOG_ORDER))
    if (ours["seen"] == "removed").any():
        exceptions = f" (except on {kept})" if kept else ""
        remarks.append(f"Seen items are removed{exceptions}, so a repeat target earns nothing.")
    if ours["outdated"].any():
        remarks.append("‡ Measured on earlier events of the log, and not run again. The table of logs has both.")
    if limits := [f"{c.model} on {c.log}, {c.epoch_limit}" for c in ours.itertuples() if c.epoch_limit]:
        remarks.append(f"§ Training ended at a set number of epochs: {'; '.join(limits)}.")
    if any(ours["changed"]):
        remarks.append("¶ Not the model's defaults. The table of changed settings has them.")
    if not theirs["same_data"].all():
        remarks.append("† Quoted for another cut of the log or another protocol, so only context.")
    return Table(title, " ".join([note, *remarks]), list(columns), rows, has_figures=True)


def _measured(cells: pd.DataFrame) -> dict[str, str]:
    texts, bold = {}, leaders(cells)
    for cell in cells.itertuples():
        text = with_spread(cell.value, cell.std) + (cell.changed and "¶") + ("§" if cell.epoch_limit else "")
        texts[cell.label] = f"{text}‡" if cell.outdated else Bold(text) if cell.label in bold else text
    return texts


def _quoted_label(row: pd.Series) -> str:
    return Italic(f"{row.model}{', language model' if row.language_model else ''} (quoted: {row.source})")


def _changes(measured: pd.DataFrame) -> Iterator[Table]:
    cells = measured.loc[measured["changed"] != "", ["protocol", "log", "label", "changed"]].drop_duplicates()
    if rows := cells.to_numpy().tolist():
        note = "`priorrec benchmark` was given each with `--set`."
        yield Table("Changed settings", note, ["protocol", "log", "model", "settings"], rows, text_columns=4)


def _logs(folder: PathLike | None) -> Table:
    cells = read_cells(folder)
    logs = {(cell["data"]["name"], cell["data"]["sha256"]): cell["data"] for cell in cells}
    is_outdated = outdated_among(cells)
    order = _ordered([name for name, _ in logs], LOG_ORDER)
    rows = [
        [
            data["name"] + (" (synthetic)" if data["synthetic"] else "") + ("‡" if is_outdated(data) else ""),
            data["sha256"][:12],
            *(f"{data[count]:,}" for count in ("users", "items", "events")),
        ]
        for data in sorted(logs.values(), key=lambda data: order.index(data["name"]))
    ]
    return Table("Logs", "", ["log", "SHA-256 of the events", "users", "items", "events"], rows, text_columns=2)


def _hardware(measured: pd.DataFrame) -> Table:
    cells = measured.drop_duplicates(["protocol", "log", "label"])
    rows = [
        [str(hardware), ", ".join(_ordered(group["model"], _model_order())), str(len(group))]
        for hardware, group in cells.groupby("hardware")
    ]
    note = "Each cell's file names its own. Its seconds are those of a machine that may have been shared."
    return Table("Hardware", note, ["hardware", "models", "cells"], rows, text_columns=2)


def _sources(quoted: pd.DataFrame, measured: pd.DataFrame) -> Iterator[Table]:
    shown = quoted.merge(measured[["protocol", "log"]].drop_duplicates())
    if rows := shown[["source", "reference"]].drop_duplicates().to_numpy().tolist():
        yield Table("Sources of the quoted figures", "", ["source", "reference"], rows, text_columns=2)


def _labels(cells: pd.DataFrame) -> list[str]:
    """Models without text first."""
    order = _ordered(cells["model"], _model_order())
    places = {(cell.text, order.index(cell.model), cell.label) for cell in cells.itertuples()}
    return [label for *_, label in sorted(places)]


def _model_order() -> list[str]:
    """The registry's, with each variant after its model."""
    names = model_names()
    return sorted(names, key=lambda name: names.index(VARIANTS.get(name, (name,))[0]))


def _ordered(names: Iterable[str], known: Sequence[str]) -> list[str]:
    present = set(names)
    return [name for name in known if name in present] + sorted(present.difference(known))
