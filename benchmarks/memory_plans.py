"""Each job's planned memory beside its real peak, on synthetic logs. Every job has a process of its own.

python benchmarks/memory_plans.py [JOB...]
"""

import multiprocessing
import sys
from unittest import mock

import numpy as np

import priorrec as pr
from peak_memory import peak_gb
from priorrec.data import memory
from priorrec.data.histories import Histories

ONE_EPOCH = {"epochs": 1, "device": "cpu"}
# The model, its settings, and the log's users, items and events for each user.
JOBS = {
    "sasrec, many items": ("sasrec", ONE_EPOCH, 300, 200_000, 10),
    "sasrec, long histories": ("sasrec", ONE_EPOCH | {"max_length": 1000}, 64, 500, 1000),
    "gru4rec": ("gru4rec", ONE_EPOCH, 300, 100_000, 10),
    "fpmc": ("fpmc", ONE_EPOCH, 300, 100_000, 10),
    "mpt": ("mpt", ONE_EPOCH, 100, 10_000, 5),
    "svd": ("svd", {}, 5000, 50_000, 20),
    "ease": ("ease", {}, 2000, 5000, 100),
    "counts": ("counts", {}, 2000, 20_000, 1000),
    "evidence": ("evidence", {}, 2000, 400, 20),
}


def measure(job: str) -> tuple[float, float]:
    name, settings, users, items, length = JOBS[job]
    events = np.random.default_rng(0).integers(items, size=users * length, dtype=np.int32)
    log = pr.Log.from_world(Histories.from_lengths(np.full(users, length), events), items, job)
    plans = []

    def note(needed: float, *_: str) -> None:
        plans.append(needed + memory.memory_taken())

    with mock.patch.object(memory, "require_memory", note):  # Before the models import it.
        pr.make_model(name, **settings).fit(log).recommend()
    return max(plans) / 1e9, peak_gb()


if __name__ == "__main__":
    print("| Job | Planned GB | Peak GB |\n|---|--:|--:|")
    for job in sys.argv[1:] or JOBS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print("| {} | {:.2f} | {:.2f} |".format(job, *pool.apply(measure, [job])), flush=True)
