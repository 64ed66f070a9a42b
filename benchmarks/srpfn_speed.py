"""SR-PFN's queries per second by number of examples (the paper's Table 2), and the pace of its pretraining.

    python benchmarks/srpfn_speed.py            # the shipped checkpoint on the CPU
    python benchmarks/srpfn_speed.py --paper    # the paper's network, with random weights, on a GPU

A query is a user of the log with 20 candidates. Its time covers all of `score`: folding in, choosing the examples,
writing the prompt and the network.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import priorrec as pr
from priorrec.models.checkpoint import weights_of
from priorrec.models.srpfn.network import SRPFNNetwork
from priorrec.models.srpfn.prompter import Prompter
from priorrec.provenance import provenance
from priorrec.storage import save_bundle, write_json
from priorrec.training.srpfn_task import PAPER, SMALL

QUERIES = 1024
TIMED_STEPS = 64


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def inference(model: pr.SRPFN, log: pr.Log) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    queries = log.histories.take(rng.integers(log.n_users, size=QUERIES))
    candidates = rng.integers(log.n_items, size=(QUERIES, 20))
    model.fit(log).score(queries.take(slice(0, 256)), candidates[:256])  # Compiles the kernels.
    config, rates = model.prompter.config, {}
    whole_catalogue = QUERIES / seconds(lambda: model.recommend(log.user_ids[queries.users]))
    for examples in (0, 1, 2, 4, 8):
        model.prompter = Prompter(log.histories, model.factors, config.replace(examples=examples), seed=0)
        rates[examples] = round(QUERIES / seconds(lambda: model.score(queries, candidates)))
    return {
        "log": log.name,
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "queries_per_second_by_examples": rates,
        "top_10_users_per_second": round(whole_catalogue),
    }


def pretraining(folder: Path) -> dict[str, float]:
    """The first steps of `small`, without the wait for its first worlds; the whole run is extrapolated from them."""
    lead_in = SMALL.worlds_at_once
    train = {"steps": lead_in + TIMED_STEPS + 1, "log_every": lead_in, "device": "cpu"}
    clock = {row["step"]: row["seconds"] for row in pr.pretrain("srpfn", folder, "small", train=train).curve}
    pace = (clock[lead_in + TIMED_STEPS] - clock[lead_in]) / TIMED_STEPS
    minutes = round((clock[lead_in] + pace * SMALL.train.steps) / 60)
    return {"timed_steps": TIMED_STEPS, "seconds_per_step": round(pace, 3), "extrapolated_minutes": minutes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--log", default="luxury_beauty")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    given = parser.parse_args()
    log = pr.read_log(given.log, text=False)
    with tempfile.TemporaryDirectory() as folder:
        if given.paper:
            meta = {"model": "srpfn", "recipe": PAPER.to_dict()}
            save_bundle(folder, "checkpoint", meta, weights_of(SRPFNNetwork(PAPER.network)))
            results = inference(pr.SRPFN(checkpoint=folder, device="cuda"), log)
        else:
            results = inference(pr.SRPFN(device="cpu"), log) | {"pretraining": pretraining(Path(folder))}
    given.out.mkdir(exist_ok=True)
    write_json(given.out / f"srpfn_speed{'_paper' * given.paper}.json", "benchmark", results | provenance())
    print(results)


if __name__ == "__main__":
    main()
