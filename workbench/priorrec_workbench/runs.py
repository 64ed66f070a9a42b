"""The state of a pretraining run, from its job and its record, and how it is shown."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from priorrec.training.record import Run
from priorrec_workbench import blocks
from priorrec_workbench.blocks import Block
from priorrec_workbench.figures.training import loss_curve
from priorrec_workbench.jobs import Job
from priorrec_workbench.workspace import work_folder

ACTIVE = ("starting", "running", "stopping")
RESUMABLE = ("stopped", "killed", "failed")
RECENT_ROWS = 20  # Speed is measured over these, so that a slow start is forgotten.
USED_ON = {"evidence": "Recommend", "srpfn": "Recommend and Attention", "mpt": "Recommend, Attention and Bayes limit"}


def run_folders() -> list[Path]:
    """The newest first. Runs started from a terminal count too."""
    records = [*work_folder().glob("runs/*/job.json"), *work_folder().glob("runs/*/run.json")]
    return list(dict.fromkeys(path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)))


def status_of(folder: Path) -> str:
    job, run = Job(folder), Run.at(folder)
    if job.running:
        if job.record["stopped"]:
            return "stopping"
        return "running" if run.exists and run.info["status"] in ("running", "finished") else "starting"
    if run.exists:
        return run.status
    return "stopped" if job.record["stopped"] else "failed"


def run_view(folder: Path) -> Iterator[Block]:
    status, run = status_of(folder), Run.at(folder)
    info, curve = run.info if run.exists else {}, run.curve
    yield blocks.tiles({"Status": status.capitalize(), **(_figures(info, curve, status) if curve else {})})
    if curve:
        steps = info["recipe"]["train"]["steps"]
        yield blocks.progress_bar("", curve[-1]["step"] / steps)
        yield loss_curve(pd.DataFrame(curve), info["model"], steps)
        hardware = info["hardware"]["gpu"] or "the CPU"
        yield blocks.note(
            f"{info['model']}, preset {info['preset']}, {info['parameters']:,} parameters, on {hardware}."
        )
    elif status in ACTIVE:
        yield blocks.progress_bar("Waiting for the first steps", None)
    output = Job(folder).output
    if status in ("failed", "killed"):
        yield blocks.note(info.get("error") or output.rpartition("\n")[2] or "The process ended unasked.", "error")
    if (folder / "checkpoint.json").exists():
        label, pages = f"{info['model']} ({folder.name})", USED_ON.get(info["model"], "Recommend")
        yield blocks.note(f"Its checkpoint is now offered as {label} on: {pages}.", "done")
        yield blocks.python(f'pr.evaluate(pr.read_log("demo"), [{str(folder)!r}, {info["model"]!r}])')
    if output:
        yield blocks.folded("What the process printed", blocks.listing(output[-4000:]))


def _figures(info: dict[str, Any], curve: list[dict[str, float]], status: str) -> dict[str, Any]:
    last, steps = curve[-1], info["recipe"]["train"]["steps"]
    since = curve[-RECENT_ROWS] if len(curve) >= RECENT_ROWS else {"step": 0, "seen": 0, "seconds": 0}
    seconds = max(last["seconds"] - since["seconds"], 1e-3)
    left = (steps - last["step"]) * seconds / (last["step"] - since["step"])
    gaps = [row["gap"] for row in curve if "gap" in row]
    return {
        "Step": (f"{last['step']:,}", f"of {steps:,}"),
        "Loss": (f"{last['loss']:.3f}", f"Bayes gap {gaps[-1]:.3f}" if gaps else "nats"),
        "Speed": (f"{(last['seen'] - since['seen']) / seconds:,.0f}", f"{info['unit']} a second"),
        **({"Took": _clock(last["seconds"])} if status == "finished" else {"Time left": _clock(left)}),
    }


def _clock(seconds: float) -> tuple[str, str]:
    return str(datetime.timedelta(seconds=round(seconds))), "h:min:s"
