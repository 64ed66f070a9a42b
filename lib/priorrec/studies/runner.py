"""Run a study: plan its trials, pretrain and measure what is missing, and keep its records current."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from priorrec.data.log import Log
from priorrec.data.named import available_names
from priorrec.data.reading import read_log
from priorrec.errors import InputError
from priorrec.registry import choose
from priorrec.storage import PathLike, read_json
from priorrec.studies.design import Size, Study
from priorrec.studies.frames import study_rows
from priorrec.studies.identity import check_names
from priorrec.studies.ledger import Ledger, size_label
from priorrec.studies.pretraining import Pretraining
from priorrec.studies.records import STUDY, results_folder
from priorrec.studies.registry import SIZES, STUDIES
from priorrec.studies.trial import Trial, run_trials
from priorrec.studies.workers import Report, Workers

LogSpec = Log | PathLike


def run_study(
    name: str | Sequence[str],
    out: PathLike = "runs/studies",
    size: str = "quick",
    logs: LogSpec | Sequence[LogSpec] | None = None,
    *,
    models: str | Sequence[str] | None = None,
    events: str = "test",
    redo: bool = False,
    jobs: int = 1,
    backend: str = "local",
    report: Report = lambda line: None,
) -> pd.DataFrame:
    """Run what the folder `out` still lacks of the named study, and return its rows as `study_frame` does.

    Several studies in one call share their workers and their fits. `logs` and `models` replace a study's own.
    `events="valid"` leaves the test events unread, for choosing settings.
    `redo` measures again, but keeps finished pretraining runs.
    """
    workers = Workers.from_dict({"jobs": jobs, "backend": backend})
    budget, folder = choose(SIZES, size, "size"), results_folder(out)
    names = [name] if isinstance(name, str) else name
    studies = {one: _with_models(choose(STUDIES, one, "study").at(size), one, models) for one in names}
    specs: Sequence[Any] = logs if isinstance(logs, list | tuple) else [] if logs is None else [logs]
    given = [spec if isinstance(spec, Log) else read_log(spec) for spec in specs]
    check_names(given)
    read_own = functools.cache(read_log)
    ledgers = [
        _plan(one, size_label(size, events), replace(study, events=events), log, budget, folder)
        for one, study in studies.items()
        for log in {log.name: log for log in given}.values() or map(read_own, _own_logs(study, report))
    ]
    if failures := _complete(ledgers, redo, workers, report):
        raise InputError(f"{len(failures)} of the runs failed; the others are stored in {out}. {failures[0]}")
    return study_rows([read_json(ledger.path, STUDY) for ledger in ledgers])


def _plan(name: str, label: str, study: Study, log: Log, size: Size, out: Path) -> Ledger:
    trials = [Trial.plan(study, spec, arm, log, size, out) for spec in study.models for arm in study.arms]
    series = list(dict.fromkeys(trial.series for trial in trials))
    if len(series) < len(study.models):
        raise InputError("Two of the models have the same name. Name each once, or rename a folder.")
    return Ledger(name, label, study.among(series), log, trials)


def _with_models(study: Study, name: str, models: str | Sequence[str] | None) -> Study:
    if not models:
        return study
    if not study.takes_any_model:
        raise InputError(f"The study {name} sets or pretrains its own models. Name none.")
    return replace(study, models=[models] if isinstance(models, str) else list(models))


def _own_logs(study: Study, report: Report) -> list[str]:
    names = [name for name in study.logs if name in available_names()] or ["demo"]
    if missing := [name for name in study.logs if name not in names]:
        report(f"Not on this machine: {', '.join(missing)}. Running on {', '.join(names)}.")
    return names


def _complete(ledgers: Sequence[Ledger], redo: bool, workers: Workers, report: Report) -> list[str]:
    """Run the missing trials. Returns a line for each failure."""
    trials = {trial.folder: trial for ledger in ledgers for trial in ledger.trials}
    done = set() if redo else {folder for folder, trial in trials.items() if trial.is_stored}
    report(f"{len(done)} of {len(trials)} trials are already stored.")
    for ledger in ledgers:
        ledger.update(done)
    pending = [trial for folder, trial in trials.items() if folder not in done]
    failures, unusable = [], set()
    pretrainings = list(dict.fromkeys(trial.pretraining for trial in pending if trial.pretraining))
    for pretraining, failure in workers.spread(Pretraining.run, pretrainings, "Pretraining runs"):
        report(f"{pretraining}: {failure or 'done'}")
        if failure:
            failures.append(f"{pretraining}: {failure}")
            unusable.add(pretraining)
    by_fit = defaultdict(list)
    for trial in pending:
        if trial.pretraining not in unusable:
            by_fit[trial.fit_key].append(trial)
    for group, failure in workers.spread(run_trials, list(by_fit.values()), "Trials"):
        for trial in group:
            report(f"{trial}: {failure or 'done'}")
        if failure:
            failures.append(f"{group[0]}: {failure}")
            continue
        done.update(trial.folder for trial in group)
        for ledger in ledgers:
            if any(trial.fit_key == group[0].fit_key for trial in ledger.trials):
                ledger.update(done)
    return failures
