"""Give every trained baseline the same trials on validation events, and print each one's best settings.

    python benchmarks/tune_baselines.py [--models sasrec hstu] [--out FILE]

Trials that the result file already holds are skipped. No test event is scored.
"""

import argparse
import itertools
from pathlib import Path

import pandas as pd

import priorrec as pr
from priorrec.provenance import provenance
from priorrec.storage import read_json, write_json

MODELS = ("sasrec", "sasrec-bce", "gru4rec", "hstu", "fmlp", "caser", "nextitnet", "fpmc")
LOGS = ("lastfm", "luxury_beauty", "beauty")  # Long histories, repeats, and short sparse histories.
GRID = {"weight_decay": (0.1, 1.0), "dropout": (0.3, 0.5)}
KIND = "benchmark"


def run_trials(models: list[str], out: Path) -> list[dict]:
    trials = read_json(out, KIND)["trials"] if out.exists() else []
    splits = {}
    for values, log, name in itertools.product(itertools.product(*GRID.values()), LOGS, models):
        settings = dict(zip(GRID, values, strict=True))
        key = {"model": name, "log": log, **settings}
        if any(key.items() <= trial.items() for trial in trials):
            continue
        if log not in splits:
            splits[log] = pr.Protocol().apply(pr.read_log(log, text=False))
        notes = pr.make_model(name, **settings).fit(splits[log].train, splits[log].valid).notes
        source = provenance()
        outcome = {"ndcg@10": round(notes["valid_ndcg@10"], 5), "epochs": notes["epochs"]}
        trials.append(key | outcome | {"device": source["hardware"]["gpu"] or source["hardware"]["cpu"]})
        print(trials[-1], flush=True)
        write_json(out, KIND, {"name": "tune_baselines", "events": "valid", **source, "trials": trials})
    return trials


def best_settings(trials: list[dict]) -> pd.DataFrame:
    """For each model, the settings whose NDCG@10 has the highest geometric mean over the logs."""
    table = pd.DataFrame(trials).pivot(index=["model", *GRID], columns="log", values="ndcg@10").dropna()
    return table.loc[table.prod(axis=1).groupby("model").idxmax()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "tune_baselines.json")
    arguments = parser.parse_args()
    print(best_settings(run_trials(arguments.models, arguments.out)))
