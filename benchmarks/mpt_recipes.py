"""The Bayes gap of MPT's presets over seeds and with the paper's network and targets, and where the gap lies.

python benchmarks/mpt_recipes.py [ARM]... [--out FOLDER]      # every arm by default; a file for each arm and seed
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import priorrec as pr
from priorrec.evaluation.bayes import BayesProbe
from priorrec.evaluation.gap_sources import gap_sources, reference_gaps
from priorrec.provenance import provenance
from priorrec.storage import write_json

# Each arm's preset, its changes to that preset, and how many seeds it runs.
ARMS: dict[str, tuple[str, dict[str, Any], int]] = {
    "quick": ("quick", {}, 3),
    "cpu": ("cpu", {}, 2),
    "plateau": ("quick", {"network": {"biases": False, "start": "llama"}, "targets": "sampled"}, 1),
}


def measure(arm: str, seed: int) -> dict[str, Any]:
    preset, changes, _ = ARMS[arm]
    with tempfile.TemporaryDirectory() as folder:
        run = pr.pretrain("mpt", folder, preset, train={"seed": seed}, **changes)
        if run.status != "finished":
            raise SystemExit(f"Stopped during {arm}, seed {seed}.")
        probe, curve = BayesProbe(folder), [[row["seen"], round(row["gap"], 4)] for row in run.curve if "gap" in row]
    chains = probe.held_out()
    result = probe.summary(chains) | {"recipe": probe.description["recipe"], "gap_by_tokens": curve}
    references = {"references": reference_gaps(chains)} if arm == "plateau" else {}
    return result | {"sources": gap_sources(chains, probe.reader)} | references


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arms", nargs="*", default=list(ARMS))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "mpt_recipes")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for arm in options.arms:
        for seed in range(ARMS[arm][2]):
            result = measure(arm, seed)
            print(f"{arm}, seed {seed}: gap {result['gap']:.3f} after {result['tokens']:,} tokens", flush=True)
            write_json(options.out / f"{arm}-{seed}.json", "benchmark", result | provenance())


if __name__ == "__main__":
    main()
