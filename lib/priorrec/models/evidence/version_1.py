"""The first format had one network, for pair tables, and knew its features by their order alone."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from priorrec.storage import pack_texts, prefixed, under

_NAMES = json.loads(Path(__file__).with_suffix(".json").read_text())
FEATURES: tuple[str, ...] = tuple(_NAMES["features"])


def weights_by_horizon(weights: Mapping[str, Any]) -> Mapping[str, Any]:
    return prefixed("next.", weights) if "first.weight" in weights else weights


def fitted_state(state: Mapping[str, np.ndarray], horizon: str) -> Mapping[str, np.ndarray]:
    """The state of a model that was fitted for one horizon, as it is stored now."""
    if "head" not in state:
        return state
    state = dict(state)
    n_hidden = sum(len(state[f"network/{layer}.bias"]) for layer in ("first", "second", "third"))
    n_features = len(state["head"]) - n_hidden  # Without text, the last ones were left off.
    state["network/first.weight"] = state["network/first.weight"][:, :n_features]
    state["features"] = pack_texts(np.array(FEATURES[:n_features], object))
    of_items, of_log = state.pop("evidence/plain/item_features").T, state.pop("evidence/plain/log_features")[:, None]
    for names, values in ((_NAMES["of items"], of_items), (_NAMES["of the log"], of_log)):
        state |= prefixed("evidence/summaries/", dict(zip(names, np.ascontiguousarray(values), strict=True)))
    lacking = ["types"] if "text" in under("evidence/vectors/", state) else ["text", "types"]
    state["evidence/lacking"] = pack_texts(np.array(lacking, object))
    state["calibrated_on"] = np.array(len(state["evidence/peers/items"]))
    return prefixed(f"{horizon}/pairs/", state)
