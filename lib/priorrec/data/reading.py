"""From a file, a data frame or a data set's name to a `Log`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorrec.data.catalog import DEFAULT_ENCODER, Catalog, as_ids
from priorrec.data.demo import demo_log
from priorrec.data.log import Log


def read_log(source: Any, items: Any = None, *, text: bool = True, encoder: str = DEFAULT_ENCODER) -> Log:
    name = "log"
    if isinstance(source, str) and source == "demo":
        return demo_log() if text else demo_log().without_text()
    if not isinstance(source, pd.DataFrame):
        name, folder = str(source), Path(os.environ.get("PRIORREC_DATA", ".")) / source
        source = pd.read_parquet(folder / "interactions.parquet")
        if items is None and (folder / "items.parquet").exists():
            items = pd.read_parquet(folder / "items.parquet")
    users, user_ids = pd.factorize(source["user_id"])
    positions, item_ids = pd.factorize(source["item_id"])
    catalog = Catalog(as_ids(item_ids).to_numpy(), encoder=encoder)
    if items is not None:
        items = items.set_axis(as_ids(items["item_id"]))
        items = items.reindex(as_ids(item_ids).append(items.index).unique()).fillna("")
        columns = [items[column].str.strip() for column in ("title", "text", "brand", "categories") if column in items]
        texts = np.array([". ".join(filter(None, parts)) for parts in zip(*columns, strict=True)], dtype=object)
        catalog = replace(catalog, ids=items.index.to_numpy(object), titles=columns[0].to_numpy(object), texts=texts)
    times = source["timestamp"].to_numpy(np.int64) if "timestamp" in source else None
    log = Log.from_events(as_ids(user_ids).to_numpy(), catalog, users, positions, times, name=name).compact()
    return log if text else log.without_text()
