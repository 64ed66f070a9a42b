"""Finding an item by a part of its title or id."""

import numpy as np

from priorrec.data.log import Log
from priorrec_workbench import logs
from priorrec_workbench.work import Cached

SEARCH_RESULTS = 40


@Cached
def matching_items(log: Log, text: str) -> dict[str, str]:
    """The ids of the most popular matches, by label."""
    ids, wanted = log.catalog.ids[np.argsort(-log.item_counts, kind="stable")].tolist(), text.strip().casefold()
    found: dict[str, str] = {}
    for title, item in zip(logs.titles(log, ids), ids, strict=True):
        if wanted in title.casefold() or wanted in item.casefold():
            found[f"{title} ({item})" if title in found else title] = item
            if len(found) == SEARCH_RESULTS:
                break
    return found
