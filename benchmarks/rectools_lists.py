"""RecTools' side of `rectools_agreement.py`. It writes its lists beside the split, and prints its own metrics."""

import json
import sys
from pathlib import Path

import pandas as pd
import rectools
from rectools.dataset import Dataset
from rectools.metrics import MRR, NDCG, HitRate, calc_metrics
from rectools.models import EASEModel

METRICS = {
    "hr@10": HitRate(k=10),
    "hr@20": HitRate(k=20),
    "ndcg@10": NDCG(k=10, divide_by_achievable=True),  # By default it divides by ten hits, however few the targets.
    "mrr@10": MRR(k=10),
}


def main(folder: Path, ridge: float) -> None:
    train, test = (pd.read_csv(folder / name, dtype=str, keep_default_na=False) for name in ("train.csv", "test.csv"))
    dataset = Dataset.construct(train.assign(weight=1.0, datetime=pd.Timestamp(0)))
    model = EASEModel(regularization=ridge).fit(dataset)
    lists = model.recommend(test["user_id"], dataset, k=20, filter_viewed=True)
    lists.to_csv(folder / "lists.csv", index=False)
    print(json.dumps({"metrics": calc_metrics(METRICS, lists, test), "version": rectools.__version__}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
