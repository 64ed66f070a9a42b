"""The library's words as a page puts them: it has controls and uploads, where the library has options and paths."""

import re

from priorrec_workbench.workspace import upload_folder

CONTROLS = {
    "--time-col none": "None under “Time column”",
    "--type-col none": "None under “Type column”",
    "--user-col": "“User column”",
    "--item-col": "“Item column”",
    "--time-col": "“Time column”",
    "--type-col": "“Type column”",
    "--time-format": "“Time format”",
    "--encoding": "“Encoding”",
    "--item-separator": "“Between items in one cell”",
    "--target": "“Predict”",
}
# The Evidence PFN's groups of features.
SIGNALS = {
    "ages": "how new the item is",
    "audience": "who takes it now",
    "hops": "links through other items",
    "listing": "the order within a visit",
    "order": "what follows what",
    "peers": "what similar users took",
    "popularity": "how often it is taken",
    "repeats": "the user's own past with it",
    "ridge": "EASE's item weights",
    "spectral": "nearness in the co-occurrence graph",
    "text": "similar item text",
    "together": "co-occurrence",
    "trends": "what sells now",
    "types": "the user's views and carts",
}


def in_page_terms(message: str) -> str:
    for option, control in CONTROLS.items():
        message = message.replace(option, control)
    return re.sub(re.escape(str(upload_folder())) + r"[\\/]\w+[\\/]", "", message)
