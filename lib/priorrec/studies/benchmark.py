"""The benchmark's cells: one model on one log under one protocol, each stored in a small file of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from priorrec.data.catalog import DEFAULT_ENCODER
from priorrec.data.log import Log
from priorrec.errors import InputError, check_count, choose
from priorrec.evaluation.evaluator import evaluate
from priorrec.evaluation.protocol import Protocol
from priorrec.files import PathLike
from priorrec.lookup import make_known
from priorrec.models.base import Recommender
from priorrec.models.registry import ModelSpec, changed_settings
from priorrec.storage import read_json
from priorrec.studies.digests import (
    check_names,
    checkpoint_digest,
    code_digest,
    own_networks,
    portable_model,
    text_digest,
)
from priorrec.studies.named_protocols import changes_from_default, protocol_for
from priorrec.studies.result_files import CELL, file_name, portable, results_folder, store
from priorrec.studies.workers import Report, Workers

SLICE_FIELDS = ("users", "hr@1", "ndcg@10")
TEXT_CHOICES = {"with": (True,), "without": (False,), "both": (False, True)}


@dataclass(frozen=True, eq=False)
class Cell:
    log: Log
    model: Recommender
    protocol: Protocol
    seeds: int
    folder: Path
    own_classes: Mapping[str, type]  # The user's, for a worker.

    @property
    def encoder(self) -> str:
        """The short name of the text encoder, if one other than the default was read."""
        catalog = self.log.catalog
        is_read = catalog.vectors is None and catalog.has_content
        return Path(catalog.encoder).name if is_read and catalog.encoder != DEFAULT_ENCODER else ""

    @property
    def path(self) -> Path:
        """`FOLDER/PROTOCOL/LOG/MODEL[+text[+ENCODER]].json`; the protocol's part lists what is not the default."""
        text = ("+text" if self.log.catalog.has_content else "") + (self.encoder and f"+{self.encoder}")
        parts = (changes_from_default(self.protocol) or "default", self.log.name, f"{self.model.name}{text}.json")
        return self.folder.joinpath(*map(file_name, parts))

    @property
    def identity(self) -> dict[str, Any]:
        """What a stored file must agree on, besides the events, to stand for this cell."""
        return {
            "config": portable(self.model.config.to_dict()),
            "checkpoint": checkpoint_digest(self.model),
            "item_text": text_digest(self.log),
            "seeds": self.seeds,
        }

    @cached_property
    def code(self) -> str:
        return code_digest(evaluate, self.model, self.log)

    def differences(self) -> list[str]:
        """Where the stored file disagrees with this cell."""
        record = read_json(self.path, CELL)
        record["config"] = portable(self.model.default_config.to_dict()) | record["config"]  # It may predate a setting.
        events = ["events"] if record["data"]["sha256"] != self.log.sha256 else []
        return events + [name for name, value in self.identity.items() if record.get(name) != value]

    def run(self) -> None:
        make_known(self.own_classes)
        outcome = evaluate(self.log, self.model, self.protocol, seeds=self.seeds).to_dict()
        (result,) = outcome.pop("results")
        result["slices"] = {
            name: {field: figures[field] for field in SLICE_FIELDS} for name, figures in result["slices"].items()
        }
        origin = {"making": self.code, "date": datetime.now(UTC).isoformat(), "options": self.protocol.to_dict()}
        departures = {"changed": portable(changed_settings(self.model)), "encoder": self.encoder}
        store(self.path, CELL, result | self.identity | departures | origin | outcome)

    def __str__(self) -> str:
        return self.path.relative_to(self.folder).as_posix().removesuffix(".json")


def run_benchmark(
    logs: Sequence[Log],
    models: Sequence[ModelSpec],
    out: PathLike,
    protocols: Sequence[str] = ("default",),
    *,
    text: str = "both",
    seeds: int = 1,
    redo: bool = False,
    jobs: int = 1,
    backend: str = "local",
    report: Report = lambda line: None,
    **options: Any,
) -> list[Path]:
    """Evaluate and store every cell that `out` lacks, and return all the cells' files.

    Options are those of `Protocol`, and change the named protocols. A model that reads no text, or a log that has
    none, gets one cell whatever `text` says.
    """
    check_count("seeds", seeds)
    workers = Workers.from_dict({"jobs": jobs, "backend": backend})
    check_names(logs)
    folder = results_folder(out)
    templates = [portable_model(spec) for spec in models]
    distinct = {(model.name, type(model), model.config, checkpoint_digest(model)) for model in templates}
    if len({model.name for model in templates}) < len(distinct):
        raise InputError("Two different models have the same name, so they would share their files. Give one a label.")
    planned = (
        Cell(view, model, protocol_for(name, log.name).replace(**options), seeds, folder, own_networks(model))
        for name in protocols
        for log in logs
        for view, model in _pairs(log, templates, choose(TEXT_CHOICES, text, "text choice"))
    )
    cells = list({cell.path: cell for cell in planned}.values())
    pending = [cell for cell in cells if redo or not _is_stored(cell)]
    report(f"{len(cells) - len(pending)} of {len(cells)} cells are already stored in {out}.")
    failures = []
    for cell, failure in workers.spread(Cell.run, pending, "Cells"):
        report(f"{cell}: {failure or _headline(cell.path)}")
        if failure:
            failures.append(f"{cell}: {failure}")
    if failures:
        raise InputError(f"{len(failures)} of {len(cells)} cells failed; the others are stored. {failures[0]}")
    return [cell.path for cell in cells]


def _pairs(log: Log, models: Sequence[Recommender], texts: Sequence[bool]) -> Iterator[tuple[Log, Recommender]]:
    bare = log.without_text()
    return ((log if text and model.uses_text else bare, model) for model in models for text in texts)


def _is_stored(cell: Cell) -> bool:
    """One that other code made is to be run again."""
    if not cell.path.exists():
        return False
    if differences := cell.differences():
        raise InputError(
            f"{cell.path} differs from this run in its {' and '.join(differences)}. "
            "Replace it with --redo, or choose another folder."
        )
    return read_json(cell.path, CELL).get("making") == cell.code


def _headline(path: Path) -> str:
    record = read_json(path, CELL)
    metrics, seconds = record["metrics"], sum(record["seconds"].values())
    return f"ndcg@10 {metrics['ndcg@10']:.4f}, hr@1 {metrics['hr@1']:.4f}, {seconds:.1f} s"
