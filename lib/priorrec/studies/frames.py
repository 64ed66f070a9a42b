"""Stored results as tidy data frames. Without a folder, they are the project's own."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from priorrec.evaluation.protocol import Protocol, describe_protocol
from priorrec.evaluation.report import label_of
from priorrec.evaluation.significance import LEVEL, Z_95, holm, p_from_interval
from priorrec.files import PathLike
from priorrec.storage import read_json
from priorrec.studies.named_protocols import protocol_name
from priorrec.studies.registry import STUDIES
from priorrec.studies.result_files import STORED, read_cells, read_studies

Record = Mapping[str, Any]
CELL_COLUMNS = ["protocol", "log", "model", "text", "label", "outdated"]
ESTIMATE_COLUMNS = ["metric", "value", "low", "high"]
DIFFERENCE_COLUMNS = ["difference", "difference_low", "difference_high"]
LIST_COLUMNS = ["coverage@10", "popularity_bias@10", "head_share@10"]
ORIGIN_COLUMNS = ["hardware", "caption"]


def benchmark_frame(folder: PathLike | None = None, *, with_outdated: bool = False) -> pd.DataFrame:
    """A row for each cell and metric. `low` and `high` bound a 95% interval over users; `std` is over seeds.

    A cell is `outdated` if its log has since been measured with other events. `changed` has its settings that are not
    the model's defaults.
    """
    rows = []
    for cell, place in _placed_cells(folder, with_outdated):
        details = {"seeds": cell["seeds"], "users": cell["protocol"]["users_scored"], "seen": cell["protocol"]["seen"]}
        details |= {f"{phase}_seconds": seconds for phase, seconds in cell["seconds"].items()}
        details |= cell.get("lists", {}) | _origin(cell, cell["data"])
        details |= {"epoch_limit": _epoch_limit(cell), "changed": " ".join(cell.get("changed", ()))}
        rows += [place | estimate | details for estimate in _estimates(cell)]
    counts = ["std", "seeds", "users", "seen", "epoch_limit", "changed", "fit_seconds", "score_seconds", *LIST_COLUMNS]
    return pd.DataFrame(rows, columns=CELL_COLUMNS + ESTIMATE_COLUMNS + counts + ORIGIN_COLUMNS).astype({"std": float})


def _epoch_limit(cell: Record) -> int:
    """The number of epochs, if training ran into that setting before validation stopped it; else 0."""
    limit = cell["config"].get("epochs", 0)
    return limit if cell.get("notes", {}).get("epochs_run") == limit else 0


def _clear_leader(cells: pd.DataFrame) -> str | None:
    """The label of the best of one log's cells, if it is ahead of every other beyond noise.

    Cells keep no figures of users, so the test is not paired, which makes it cautious.
    """
    if len(cells) < 2:
        return None
    best, *others = cells.sort_values("value", ascending=False).itertuples()

    def half_width(cell: Any) -> float:
        over_seeds = 0 if pd.isna(cell.std) else Z_95 * cell.std / math.sqrt(cell.seeds)
        return math.hypot((cell.high - cell.low) / 2, over_seeds)

    p_values = [
        p_from_interval(best.value - cell.value, math.hypot(half_width(best), half_width(cell))) for cell in others
    ]
    return best.label if holm(p_values).max() < LEVEL else None


def leaders(cells: pd.DataFrame) -> set[str | None]:
    """What is bold among one log's cells: the clear leader of all, and that of the models without text."""
    return {_clear_leader(cells), _clear_leader(cells[~cells["text"]])} - {None}


def slice_frame(folder: PathLike | None = None) -> pd.DataFrame:
    """A row for each cell, group of users and metric."""
    rows = [
        place | {"slice": name, "users": figures["users"], "metric": metric, "value": value}
        for cell, place in _placed_cells(folder)
        for name, figures in cell["slices"].items()
        for metric, value in figures.items()
        if metric != "users"
    ]
    return pd.DataFrame(rows, columns=[*CELL_COLUMNS, "slice", "users", "metric", "value"])


def quoted_frame() -> pd.DataFrame:
    """Published figures, a row each. `same_data` says whether they can be set beside ours on the log of that name."""
    return pd.DataFrame(
        {"source": source["source"], "protocol": source["protocol"], "log": log, "model": model}
        | {"language_model": model in source["language_models"], "metric": metric, "value": value}
        | {"same_data": log in source["same_data"], "reference": source["reference"]}
        for source in _quoted()["benchmark"]
        for log, metrics in source["figures"].items()
        for metric, values in metrics.items()
        for model, value in zip(source["models"], values, strict=True)
    )


def quoted_study_frame() -> pd.DataFrame:
    """Published ablations that correspond to one of our studies."""
    return pd.DataFrame(
        {"study": source["study"], "log": log, "arm": f"{x:g}", "x": x, "metric": source["metric"], "value": value}
        | {"source": source["source"]}
        for source in _quoted()["studies"]
        for log, values in source["figures"].items()
        for x, value in zip(source["arms"], values, strict=True)
    )


def study_frame(name: str | None = None, folder: PathLike | None = None) -> pd.DataFrame:
    """A row for each trial and metric, in the order declared. The differences are paired, from the reference trial.

    A trial with a pretraining run of its own also has rows for what that run measured, such as the Bayes `gap`.
    `p_adjusted` is corrected over a study's comparisons at one size, and `significant` is what tables and pages go by.
    """
    return study_rows([record for record in ordered_studies(folder) if name in (None, record["study"])])


def study_rows(records: Sequence[Record]) -> pd.DataFrame:
    rows = [row for record in records for trial in record["trials"] for row in _trial_rows(record, trial)]
    place = ["study", "size", "log", "series", "label", "arm", "x"]
    numbers = [*ESTIMATE_COLUMNS, "std", *DIFFERENCE_COLUMNS, "p_value"]
    details = ["reference", "text", "users", "seeds", "varied", "pretrained", "seconds", *ORIGIN_COLUMNS]
    frame = pd.DataFrame(rows, columns=place + numbers + details).astype(dict.fromkeys(["x", *numbers[1:]], float))
    adjusted = frame.groupby(["study", "size", "metric"])["p_value"].transform(holm).astype(float)
    # Where each arm was pretrained once, another run of the same recipe may differ as much as the arms do.
    repeated = ~frame["pretrained"].astype(bool) | ((frame["seeds"] > 1) & (frame["varied"] != "fit"))
    return frame.assign(p_adjusted=adjusted, significant=(adjusted < LEVEL) & repeated)


def reference_name(rows: pd.DataFrame, reference: str) -> str:
    """What a study's differences are from, in quotes: an arm, or a model under the labels that it has in `rows`."""
    labels = [] if reference in set(rows["arm"]) else rows.loc[rows["series"] == reference, "label"]
    return " or ".join(f"'{name}'" for name in dict.fromkeys(labels) or [reference])


def study_summaries(folder: PathLike | None = None) -> pd.DataFrame:
    """A row for each study and size that has a record, with how many of its trials are done."""
    names = ["study", "question", "size", "size_note", "metric", "factor", "reference"]
    rows = [
        {name: record[name] for name in names} | {"trials": record["planned"], "done": len(record["trials"])}
        for record in ordered_studies(folder)
    ]
    frame = pd.DataFrame(rows, columns=[*names, "trials", "done"]).groupby(names, sort=False, as_index=False).sum()
    return frame.assign(status=(frame["done"] == frame["trials"]).map({True: "finished", False: "partial"}))


def ordered_studies(folder: PathLike | None) -> list[dict[str, Any]]:
    places = {name: at for at, name in enumerate(STUDIES)}
    return sorted(read_studies(folder), key=lambda record: places.get(record["study"], len(places)))


def _trial_rows(record: Record, trial: Record) -> Iterator[dict[str, Any]]:
    place = {"study": record["study"], "size": record["size"], "log": record["data"]["name"], "label": label_of(trial)}
    place |= {name: trial[name] for name in ("series", "arm", "x", "text", "users", "seconds", "seeds")}
    place |= {"varied": trial.get("varied", "fit"), "pretrained": trial["pretraining"] is not None}
    place |= {"reference": trial.get("reference", False), **_origin(trial, record["data"])}
    for estimate in _estimates(trial):
        yield place | estimate | _difference(trial, estimate["metric"])
    if run := trial["pretraining"]:
        figures = run["metrics"] | {run["unit"]: run["seen"], "parameters": run["parameters"]}
        yield from (place | {"metric": metric, "value": value} for metric, value in figures.items())


def _difference(trial: Record, metric: str) -> dict[str, float]:
    if not (paired := trial.get("difference")):
        return {}
    value, (low, high) = paired["metrics"][metric], paired["ci95"][metric]
    p = paired["p"][metric] if "p" in paired else p_from_interval(value, (high - low) / 2)
    return {"difference": value, "difference_low": low, "difference_high": high, "p_value": p}


def _estimates(result: Record) -> Iterator[dict[str, Any]]:
    for metric, value in result["metrics"].items():
        low, high = result["ci95"][metric]
        yield {"metric": metric, "value": value, "low": low, "high": high, "std": result.get("std", {}).get(metric)}


def outdated_among(cells: Sequence[Record]) -> Callable[[Record], bool]:
    """Tells whether a cell's `data` has other events than the latest cell on a log of its name."""
    dated = sorted((cell for cell in cells if "date" in cell), key=lambda cell: cell["date"])
    latest = {cell["data"]["name"]: cell["data"]["sha256"] for cell in dated}
    return lambda data: latest.get(data["name"], data["sha256"]) != data["sha256"]


def _placed_cells(folder: PathLike | None, with_outdated: bool = False) -> Iterator[tuple[Record, dict[str, Any]]]:
    """Each stored cell, with its values of `CELL_COLUMNS`."""
    cells = read_cells(folder)
    is_outdated = outdated_among(cells)
    for cell in cells:
        log, outdated = cell["data"]["name"], is_outdated(cell["data"])
        if with_outdated or not outdated:
            protocol = protocol_name(Protocol.from_dict(cell["options"]), log)
            place = (protocol, log, cell["model"], cell["text"], label_of(cell), outdated)
            yield cell, dict(zip(CELL_COLUMNS, place, strict=True))


def _origin(result: Record, data: Record) -> dict[str, str]:
    hardware = result["hardware"]
    log = f"{data['name']} ({'synthetic, ' if data['synthetic'] else ''}{data['users']:,} users)"
    return {
        "hardware": hardware["gpu"] or f"{hardware['cpu']} CPU",
        "caption": f"{log}: {describe_protocol(result['protocol'])}",
    }


def _quoted() -> dict[str, Any]:
    return read_json(STORED / "quoted.json", "quoted")
