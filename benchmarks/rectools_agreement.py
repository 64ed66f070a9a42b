"""Whether RecTools and priorrec agree on one split: its EASE by its metrics, by ours, and beside our EASE.

    python -m venv .venv-rectools
    .venv-rectools/bin/pip install rectools
    python benchmarks/rectools_agreement.py lastfm

It fails if the two evaluators differ on the same lists.
"""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path

import priorrec as pr
from priorrec.models.baselines.ease import Ease
from priorrec.provenance import provenance
from priorrec.storage import write_json

HERE = Path(__file__).parent
RIDGE = 200.0
# RecTools answers from the events that it was fitted on, so those must be the whole history.
PROTOCOL = pr.Protocol(fit_on="train+valid", seen="removed")


class TransposedEase(Ease):
    """RecTools 0.19 scores a history x by x Bᵀ, where the paper and `ease` use x B."""

    def _fit(self, log: pr.Log, valid: None) -> None:
        super()._fit(log, valid)
        self.table = self.table._replace(weights=self.table.weights.T.copy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--peer-python", type=Path, default=HERE.parent / ".venv-rectools/bin/python")
    parser.add_argument("--out", type=Path, default=HERE / "results" / "rectools_agreement.json")
    given = parser.parse_args()
    log = pr.read_log(given.log, text=False, repeats="dropped")  # Its EASE counts repeats, and ours does not.
    with tempfile.TemporaryDirectory() as folder:
        pr.export_split(log, folder, PROTOCOL)
        command = [given.peer_python, HERE / "rectools_lists.py", folder, str(RIDGE)]
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        theirs = pr.Predictions(Path(folder) / "lists.csv")
    plain = {"ridge": RIDGE, "decay": 1.0}
    models = {
        "its EASE, our metrics": theirs,
        "our EASE, transposed": TransposedEase(**plain),
        "our EASE": Ease(**plain),
    }
    evaluation = pr.evaluate(log, models, PROTOCOL)
    figures = {"its EASE, its metrics": peer["metrics"]}
    figures |= {row["model"]: {name: row["metrics"][name] for name in peer["metrics"]} for row in evaluation.results}
    record = {"data": log.summary(), "protocol": evaluation.protocol, "rectools": peer["version"], "figures": figures}
    write_json(given.out, "benchmark", record | provenance())
    print(evaluation, json.dumps(figures, indent=1), sep="\n")
    for name, value in peer["metrics"].items():
        if not math.isclose(value, figures["its EASE, our metrics"][name], rel_tol=1e-9):
            raise SystemExit(f"The evaluators differ on {name}.")


if __name__ == "__main__":
    main()
