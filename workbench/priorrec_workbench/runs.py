"""The state of a pretraining run, from its job and its record."""

from pathlib import Path

from priorrec.storage import read_json
from priorrec.training.record import Run
from priorrec.training.state import can_resume
from priorrec_workbench.jobs import Job
from priorrec_workbench.models import has_diverged
from priorrec_workbench.workspace import work_folder

ACTIVE = ("starting", "running", "stopping")
NO_DEVICE = "No CUDA device"


def folder_of(name: str) -> Path:
    return work_folder() / "runs" / name


def run_folders() -> list[Path]:
    """The newest first. Runs started from a terminal count too."""
    records = [*work_folder().glob("runs/*/job.json"), *work_folder().glob("runs/*/run.json")]
    return list(dict.fromkeys(path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)))


def status_of(folder: Path) -> str:
    """Until a resumed job has taken its run over, the record still tells of the time before, so it is starting."""
    job, run = Job(folder), Run.at(folder)
    if job.running:
        if job.record["stopped"]:
            return "stopping"
        is_its_own = run.exists and (folder / "run.json").stat().st_mtime >= (folder / "job.json").stat().st_mtime
        return "running" if is_its_own else "starting"
    if run.exists:
        return "diverged" if run.status != "running" and has_diverged(folder) else run.status
    return "stopped" if job.record["stopped"] else "failed"


def saved_step(folder: Path) -> int:
    """Where a resumed run goes on from."""
    path = folder / "checkpoint.json"
    return read_json(path, "checkpoint")["step"] if path.exists() else 0


def can_continue(folder: Path) -> bool:
    """Whether resuming could end otherwise than the last try did."""
    status = status_of(folder)
    if not Run.at(folder).exists:
        return status == "stopped" or NO_DEVICE in Job(folder).output or not Job(folder).output
    return status in ("stopped", "killed", "failed") and (can_resume(folder) or not saved_step(folder))


def resume(folder: Path, device: str) -> None:
    run = Run.at(folder)
    from_a_terminal = ["pretrain", run.info.get("task") or run.info["model"]] if run.exists else None
    Job(folder).resume(from_a_terminal, device)
