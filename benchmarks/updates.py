"""What a day's update costs against a fit, and what a month of daily updates costs in accuracy.

    python benchmarks/updates.py                           # the Evidence PFN on retail_customers and beauty
    python benchmarks/updates.py --log demo --model counts

For each cut of a backtest, one model is fitted at the cut. Another is fitted 30 days before it, and then gets each
day's events as a data frame. Both send the users who came back one top 10, scored on the window after the cut.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import priorrec as pr
from priorrec.data.clock import DAY
from priorrec.evaluation.backtest import Round, plan_cuts
from priorrec.models.metrics import rank_in_lists
from priorrec.provenance import provenance
from priorrec.storage import write_json

WINDOWS = {"retail_customers": "14d", "beauty": "28d"}
DAYS = 30


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def between(log: pr.Log, after: float, until: float) -> pr.Log:
    times = log.histories.times
    part = log.with_histories(log.histories.keep((times > after) & (times <= until)))
    return part.with_items(part.item_counts > 0)


def measure(log: pr.Log, name: str, cuts: int) -> dict[str, Any]:
    window, moments = plan_cuts(log, WINDOWS.get(log.name), cuts, None)
    fits, updates, day_sizes = [], [], []
    earned: dict[str, list[np.ndarray]] = {"fresh": [], "updated": []}
    for one in filter(None, (Round.at(log, moment, window) for moment in moments)):
        start = one.cut - DAYS * DAY
        models = {"updated": pr.make_model(name).fit(between(log, -np.inf, start)), "fresh": pr.make_model(name)}
        fits.append(seconds(partial(models["fresh"].fit, one.past)))  # The first fit has compiled the kernels.
        for morning in range(start, one.cut, DAY):
            day = between(log, morning, morning + DAY).to_frame()
            if len(day):
                updates.append(seconds(partial(models["updated"].update, day)))
                day_sizes.append(len(day))
        assert models["updated"].log.n_events == one.past.n_events
        for kind, model in models.items():
            top, _ = one.lists(model, "auto", "auto")
            earned[kind].append(rank_in_lists(top, one.holdout).metric("ndcg@10"))
    fresh, updated = (np.concatenate(earned[kind]) for kind in ("fresh", "updated"))
    return {
        "lists": len(fresh),
        "events_a_day": float(np.mean(day_sizes)),
        "fit_seconds": float(np.mean(fits)),
        "update_seconds": {"mean": float(np.mean(updates)), "most": max(updates)},
        "update_over_fit": float(np.mean(updates) / np.mean(fits)),
        "ndcg@10": {"fresh": float(fresh.mean()), "updated": float(updated.mean())},
        "change": float(updated.mean() / fresh.mean() - 1),
        "standard_error_of_change": float((updated - fresh).std() / len(fresh) ** 0.5 / fresh.mean()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", nargs="+", default=list(WINDOWS))
    parser.add_argument("--model", default="evidence")
    parser.add_argument("--cuts", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    given = parser.parse_args()
    results = {}
    for name in given.log:
        results[name] = measure(pr.read_log(name, text=False), given.model, given.cuts)
        print(name, results[name], flush=True)
    given.out.mkdir(exist_ok=True)
    record = {"model": given.model, "cuts": given.cuts, "days": DAYS, "logs": results}
    write_json(given.out / "updates.json", "benchmark", record | provenance())


if __name__ == "__main__":
    main()
