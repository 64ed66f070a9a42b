"""priorrec beside RecTools on one log without text, in one run.

    python -m venv .venv-rectools
    .venv-rectools/bin/pip install 'rectools[torch]' 'numpy<2' 'pyarrow<18'
    python benchmarks/rectools_speed.py beauty

Each task has a process of its own, so that its peak memory is its own. On both sides the clock starts once the
libraries are imported and the log is in memory, and the kernels have been compiled by an earlier run.
"""

import argparse
import json
import multiprocessing
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import priorrec as pr
from peak_memory import peak_gb
from priorrec.provenance import provenance
from priorrec.storage import write_json

HERE = Path(__file__).parent
SASREC = {"width": 128, "layers": 2, "heads": 2, "max_length": 50, "mlp_factor": 1, "epochs": 1, "patience": None}


def evidence(source: str) -> dict[str, float]:
    """Fit and recommend for everyone; then answer single new histories."""
    log, model = pr.read_log(source, text=False), pr.EvidencePFN()
    started = time.perf_counter()
    model.fit(log)
    fitted = time.perf_counter()
    model.recommend(k=10)
    seconds, waits = time.perf_counter() - started, []
    for user in np.random.default_rng(0).integers(log.n_users, size=500):
        history, asked = log.catalog.ids[log.histories[user]].tolist(), time.perf_counter()
        model.recommend(history=history, k=10)
        waits.append(1000 * (time.perf_counter() - asked))
    return {
        "seconds": seconds,
        "fit_seconds": fitted - started,
        "peak_gb": peak_gb(),
        "one_history_ms_median": float(np.median(waits)),
        "one_history_ms_p99": float(np.quantile(waits, 0.99)),
    }


def sasrec_epoch(source: str) -> dict[str, float]:
    log, model = pr.read_log(source, text=False), pr.make_model("sasrec", device="cpu", **SASREC)
    started = time.perf_counter()
    model.fit(log)
    return {"seconds": time.perf_counter() - started}


def in_own_process(task: Callable[[str], dict[str, float]], source: str) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(task, source).result()


def peer(python: Path, task: str, log: pr.Log) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        log.to_frame().assign(position=np.arange(log.n_events)).to_csv(Path(folder) / "events.csv", index=False)
        command = [python.absolute(), HERE.absolute() / "rectools_peer.py", task, "events.csv"]
        printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log")
    parser.add_argument("--peer-python", type=Path, default=HERE.parent / ".venv-rectools/bin/python")
    parser.add_argument("--out", type=Path, default=HERE / "results" / "rectools_speed.json")
    given = parser.parse_args()
    log, results = pr.read_log(given.log, text=False), {}
    for task in (evidence, sasrec_epoch):
        in_own_process(task, "demo")  # Compiles the kernels.
        results[task.__name__] = in_own_process(task, given.log)
    for task in ("ease", "sasrec_epoch"):
        results[f"rectools_{task}"] = peer(given.peer_python, task, log)
    pairs = (
        ("rectools_ease", "evidence"),
        ("rectools_sasrec_epoch", "evidence"),
        ("rectools_sasrec_epoch", "sasrec_epoch"),
    )
    ratios = {f"{slow} / {fast}": results[slow]["seconds"] / results[fast]["seconds"] for slow, fast in pairs}
    write_json(given.out, "benchmark", {"data": log.summary(), **results, "ratios": ratios, **provenance()})
    print(json.dumps(results | {"ratios": ratios}, indent=1))


if __name__ == "__main__":
    main()
