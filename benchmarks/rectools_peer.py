"""RecTools' side of `rectools_speed.py`. It runs in RecTools' own environment and prints its seconds as JSON."""

import json
import sys
import time

import pandas as pd
import rectools
from rectools.dataset import Dataset
from rectools.models import EASEModel, SASRecModel

from peak_memory import peak_gb


def main(task: str, events_file: str) -> None:
    events = pd.read_csv(events_file, dtype={"user_id": str, "item_id": str})
    dataset = Dataset.construct(events.assign(weight=1.0, datetime=pd.to_datetime(events["position"], unit="s")))
    started = time.perf_counter()
    if task == "ease":
        EASEModel().fit(dataset).recommend(dataset.user_id_map.external_ids, dataset, k=10, filter_viewed=True)
    else:
        SASRecModel(n_factors=128, n_blocks=2, n_heads=2, session_max_len=50, loss="softmax", epochs=1).fit(dataset)
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "peak_gb": peak_gb(), "version": rectools.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
