"""Run a study: plan its trials, pretrain and measure what is missing, and keep its records current."""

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
from priorrec.studies.design import Study
from priorrec.studies.frames import study_rows
from priorrec.studies.identity import check_names
from priorrec.studies.ledger import Ledger, size_label
from priorrec.studies.pretraining import Pretraining
from priorrec.studies.records import STUDY
from priorrec.studies.registry import SIZES, STUDIES
from priorrec.studies.trial import Trial, run_trials
from priorrec.studies.workers import Report, Workers

LogSpec = Log | PathLike


def run_study(
    name: str,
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

    `logs` and `models` replace the study's own. `events="valid"` leaves the test events unread, for choosing
    settings. `redo` measures again, but keeps finished pretraining runs.
    """
    workers = Workers.from_dict({"jobs": jobs, "backend": backend})
    budget = choose(SIZES, size, "size")
    study = replace(_with_models(choose(STUDIES, name, "study").at(size), name, models), events=events)
    ledgers, folder = [], Path(out).absolute()  # Workers may have another working directory.
    for log in _read_logs(study, logs, report):
        trials = [Trial.plan(study, spec, arm, log, budget, folder) for spec in study.models for arm in study.arms]
        if len({trial.series for trial in trials}) < len(study.models):
            raise InputError("Two of the models have the same name. Name each once, or rename a folder.")
        ledgers.append(Ledger(name, size_label(size, events), study.among(_series(trials)), log, trials))
    failures = _complete(ledgers, redo, workers, report)
    if failures:
        raise InputError(f"{len(failures)} of {name}'s runs failed; the others are stored in {out}. {failures[0]}")
    return study_rows([read_json(ledger.path, STUDY) for ledger in ledgers])


def _series(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(trial.series for trial in trials))


def _with_models(study: Study, name: str, models: str | Sequence[str] | None) -> Study:
    if not models:
        return study
    if not study.takes_any_model:
        raise InputError(f"The study {name} sets or pretrains its own models. Name none.")
    return replace(study, models=[models] if isinstance(models, str) else list(models))


def _read_logs(study: Study, logs: LogSpec | Sequence[LogSpec] | None, report: Report) -> list[Log]:
    given: Sequence[Any] = logs if isinstance(logs, list | tuple) else [] if logs is None else [logs]
    read = [spec if isinstance(spec, Log) else read_log(spec) for spec in given or _own_logs(study, report)]
    check_names(read)
    return list({log.name: log for log in read}.values())


def _own_logs(study: Study, report: Report) -> list[str]:
    names = [name for name in study.logs if name in available_names()] or ["demo"]
    if missing := [name for name in study.logs if name not in names]:
        report(f"Not on this machine: {', '.join(missing)}. Running on {', '.join(names)}.")
    return names


def _complete(ledgers: Sequence[Ledger], redo: bool, workers: Workers, report: Report) -> list[str]:
    """Run the missing trials. Returns a line for each failure."""
    trials = {trial.folder: trial for ledger in ledgers for trial in ledger.trials}
    done = set() if redo else {folder for folder, trial in trials.items() if trial.is_stored}
    report(f"{ledgers[0].name}: {len(done)} of {len(trials)} trials are already stored.")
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
            ledger.update(done)
    return failures
