"""Give the control `evidence-scratch` its best training settings, on validation events. No test event is scored.

python benchmarks/tune_scratch.py
"""

from pathlib import Path

import pandas as pd

import priorrec as pr
from priorrec.provenance import provenance
from priorrec.storage import write_json

LOGS = ("lastfm", "luxury_beauty", "scientific", "toys")
GRID = ((8, 0.1), (8, 2.0), (16, 2.0), (16, 5.0), (32, 5.0))  # Epochs and weight decay.


def main() -> None:
    trials = []
    for name in LOGS:
        log = pr.read_log(name, text=False)
        for epochs, decay in GRID:
            model = pr.make_model("evidence-scratch", scratch_epochs=epochs, scratch_decay=decay)
            metrics = pr.evaluate(log, model, events="valid").results[0]["metrics"]
            trials.append({"log": name, "epochs": epochs, "decay": decay, "ndcg@10": round(metrics["ndcg@10"], 5)})
    result = {"name": "tune_scratch", "events": "valid", **provenance(), "trials": trials}
    write_json(Path(__file__).parent / "results" / "tune_scratch.json", "benchmark", result)
    table = pd.DataFrame(trials).pivot(index=["epochs", "decay"], columns="log", values="ndcg@10")
    print(table.assign(geometric_mean=table.prod(axis=1) ** (1 / len(LOGS))))


if __name__ == "__main__":
    main()
