"""The record of a pretraining run: `run.json` for its recipe and status, `metrics.jsonl` for its curve."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from priorrec.storage import PathLike, atomic_path, read_json, write_json


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def at(cls, folder: PathLike) -> Self:
        return cls(Path(folder))

    @property
    def exists(self) -> bool:
        return (self.folder / "run.json").exists()

    @property
    def info(self) -> dict[str, Any]:
        """`model`, `preset`, `recipe`, `status` (running, stopped, failed, finished), `versions` and `hardware`."""
        return read_json(self.folder / "run.json", "run")

    @property
    def curve(self) -> list[dict[str, float]]:
        """A row for each logged step: `step`, `loss`, `learning_rate`, `seen`, `seconds` and any measurements."""
        path = self.folder / "metrics.jsonl"
        # The piece after the last newline is empty, or was cut short by a kill.
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def update(self, **fields: Any) -> None:
        write_json(self.folder / "run.json", "run", (self.info if self.exists else {}) | fields)

    def append(self, row: Mapping[str, float]) -> None:
        with (self.folder / "metrics.jsonl").open("a") as file:
            file.write(_lines([row]))

    def rewind(self, step: int) -> None:
        """Forget the rows after `step`, which a resumed run will log again."""
        kept = _lines(row for row in self.curve if row["step"] <= step)
        with atomic_path(self.folder / "metrics.jsonl") as temporary:
            temporary.write_text(kept)


def _lines(rows: Iterable[Mapping[str, float]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
