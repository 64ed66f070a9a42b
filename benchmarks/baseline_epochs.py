"""Seconds per training epoch of each trained baseline, at its default size.

python benchmarks/baseline_epochs.py [--log luxury_beauty]
"""

import argparse
from pathlib import Path

import priorrec as pr
from priorrec.provenance import provenance
from priorrec.storage import write_json
from tune_baselines import MODELS

RESULTS = Path(__file__).parent / "results" / "baseline_epochs.json"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", default="luxury_beauty")
    log = pr.Protocol().apply(pr.read_log(parser.parse_args().log, text=False)).train
    pr.make_model("sasrec", epochs=1, patience=None).fit(log)  # Pays for torch's one-off start.
    seconds = {}
    for name in MODELS:
        seconds[name] = round(pr.make_model(name, epochs=1, patience=None).fit(log).notes["seconds_per_epoch"], 2)
        print(name, seconds[name], flush=True)
    write_json(RESULTS, "benchmark", {"data": log.summary(), "seconds_per_epoch": seconds, **provenance()})
