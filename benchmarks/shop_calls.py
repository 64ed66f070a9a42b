"""Time each of a shop's calls on a small and a large log, without text, and write the table in docs/shop.md.

    python benchmarks/shop_calls.py [--logs demo retail_customers] [--model evidence]

Each log's figures are stored beside those of earlier runs. A log without brands gets 50 made-up ones, for the caps.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import priorrec as pr
from page_tables import rewrite_table
from priorrec.data.clock import DAY
from priorrec.provenance import provenance
from priorrec.storage import read_json, write_json

RESULT = Path(__file__).parent / "results" / "shop_calls.json"
DEFAULT_MODEL, BRANDS, CANDIDATES = "evidence", 50, 20


def with_brands(log: pr.Log) -> pr.Log:
    made_up = {"brand": (log.catalog.id_hashes % BRANDS).astype(str).astype(object)}
    return replace(log, catalog=replace(log.catalog, attributes=made_up | dict(log.catalog.attributes)))


def calls(spec: str, log: pr.Log) -> dict[str, Callable[[], object]]:
    """In the order in which they run. The fit is on all but the last day, which the update adds."""
    is_old = log.histories.times <= log.histories.last_time - DAY
    old, new = (log.with_histories(log.histories.keep(part)).compact() for part in (is_old, ~is_old))
    model, users, events = pr.make_model(spec), old.given_user_ids, new.to_frame()
    items = np.random.default_rng(0).choice(old.catalog.given_ids, len(users) * CANDIDATES)
    pairs = pd.DataFrame({"user_id": users.repeat(CANDIDATES), "item_id": items})
    return {
        "`fit`": lambda: model.fit(old),
        "`recommend`, one user": lambda: model.recommend(users[:1]),
        "`recommend`, everyone": lambda: model.recommend(),
        f"the same, with {CANDIDATES} items of each user's to `exclude`": lambda: model.recommend(exclude=pairs),
        f"the same, with `only` {CANDIDATES} items of each user's": lambda: model.recommend(only=pairs),
        "the same, with a `cap` of 3 for a brand": lambda: model.recommend(cap={"brand": 3}),
        "the same, with `reasons`": lambda: model.recommend(reasons=True),
        "`recommend`, 1,000 strangers": lambda: model.recommend([f"stranger {at}" for at in range(1000)]),
        f"`rank`, {CANDIDATES} items for everyone": lambda: model.rank(pairs),
        "`similar_items`, whole catalogue": lambda: model.similar_items(),
        "`bought_together`, whole catalogue": lambda: model.bought_together(),
        "`best_users`, 100 for each of 10 items": lambda: model.best_users(items[:10], k=100),
        "`update`, one day": lambda: model.update(events),
    }


def seconds_for(spec: str, log: pr.Log) -> dict[str, float]:
    seconds = {}
    for name, call in calls(spec, with_brands(log)).items():
        started = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - started
    return seconds


def table(logs: dict[str, dict]) -> pd.DataFrame:
    columns = {
        f"{name}: {run['data']['users']:,} users, {run['data']['events']:,} events": run["seconds"]
        for name, run in sorted(logs.items(), key=lambda entry: entry[1]["data"]["events"])
    }
    shown = pd.DataFrame(columns).map(lambda value: f"{value:.1f}" if value >= 1 else f"{value:.2g}")
    return shown.rename_axis("Call").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--logs", nargs="+", default=["demo", "retail_customers"], help="timed logs")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="another model's figures are only printed")
    wanted = parser.parse_args()
    is_kept = wanted.model == DEFAULT_MODEL
    logs = read_json(RESULT, "benchmark")["logs"] if is_kept and RESULT.exists() else {}
    seconds_for(wanted.model, pr.read_log("demo", text=False))  # Compiles the kernels.
    for source in wanted.logs:
        log = pr.read_log(source, text=False)
        logs[log.name] = {"data": log.summary(), "seconds": seconds_for(wanted.model, log), **provenance()}
        if is_kept:
            write_json(RESULT, "benchmark", {"logs": logs})
            rewrite_table("shop.md", table(logs))
    print(table(logs).to_string(index=False))


if __name__ == "__main__":
    main()
