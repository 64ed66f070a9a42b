"""The attention of real networks, by layer and head."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorrec.data.log import Log
from priorrec.models.queries import find_histories
from priorrec.models.srpfn.view import PromptView
from priorrec_workbench import blocks, logs, models
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Button, Choice, Control, Settings, Text
from priorrec_workbench.figures.attention import attention_figure, mark_blocks
from priorrec_workbench.panel import Panel
from priorrec_workbench.panels.bayes import chain_probe, checkpoint_control, probe_code
from priorrec_workbench.work import Cached

CHAIN = "chain"
NETWORKS = {
    "SR-PFN": "srpfn",
    "MPT, on a Markov chain": CHAIN,
    "MPT, adapted to the log": "mpt",
    "SASRec": "sasrec",
    "A language model, adapted": "lm",
}
# Enough to give attention a shape, and far less than a benchmark's training.
BRIEF_FITS: dict[str, dict[str, Any]] = {
    "srpfn": {},
    "mpt": {"epochs": 3, "patience": None},
    "sasrec": {"epochs": 10, "patience": None, "width": 32, "learning_rate": 5e-3},
    "lm": {"epochs": 1, "patience": None},
}
CHAIN_SHAPE: dict[str, Any] = {"length": 48, "states": 8, "alpha": 0.5}
LONGEST_HISTORY, TYPICAL_HISTORY = 40, 12
READINGS = {
    "srpfn": "The last block is the query. Each block has a history (h), then candidates (c).",
    CHAIN: "Tokens are states. Look for heads that read the token after each earlier visit to the row's state: "
    "that is how a transformer counts transitions.",
}


class AttentionPanel(Panel):
    title = "Real attention"
    about = "The weights that a network gives to one input. Each row sums to 1."

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield Choice("network", "Network", NETWORKS)
        if settings["network"] in ("srpfn", "mpt", CHAIN):
            yield checkpoint_control("srpfn" if settings["network"] == "srpfn" else "mpt")
        if settings["network"] != CHAIN:
            yield from logs.log_controls(settings)
            log, label, changes = _fit_arguments(settings)
            if not models.is_ready(log, label, **changes):
                yield Button("fit", "Fit", primary=True, action=lambda _: _fit(log, label, changes))
                return
            yield Text(
                "user", "User id", default=log.user_ids[np.abs(log.histories.lengths - TYPICAL_HISTORY).argmin()]
            )
        layers, heads = _attention(settings)[0].shape[:2]
        yield Choice("layer", "Layer", {str(at + 1): at for at in range(layers)}, default=layers - 1)
        yield Choice("head", "Head", {"Mean of all": -1} | {str(at + 1): at for at in range(heads)})

    def draw(self, settings: Settings) -> Iterator[Block]:
        network = settings["network"]
        if network != CHAIN:
            log, label, changes = _fit_arguments(settings)
            if not models.is_ready(log, label, **changes):
                fetch = " It fetches the language model first, and takes minutes on a CPU." if network == "lm" else ""
                yield blocks.note(f"Press Fit to fit {label} briefly on {log.name}.{fetch}", "prompt")
                return
        weights, labels, prompt = _attention(settings)
        layer, head = settings["layer"], settings["head"]
        title = f"Layer {layer + 1}, " + ("mean of its heads" if head < 0 else f"head {head + 1}")
        shown = weights[layer].mean(axis=0) if head < 0 else weights[layer, head]
        figure = attention_figure(title, shown, labels, prompt.mask if prompt else np.tri(len(labels), dtype=bool))
        yield mark_blocks(figure, prompt) if prompt else figure
        reading = READINGS.get(network) or f"As of epoch {changes['epochs']}. The last row predicts the next item."
        yield blocks.note(f"{reading} Beige cells are closed by the mask.")
        if network == CHAIN:
            yield probe_code(settings["checkpoint"], "attention", **CHAIN_SHAPE)
        else:
            options = "".join(f", {name}={value}" for name, value in changes.items())
            yield blocks.python(
                logs.reading_code(settings, log),
                f"model = pr.make_model({models.spec_of(label)!r}{options}).fit(log)",
                f"weights, labels = model.attention({list(_history(log, settings['user']))})",
            )


def _fit_arguments(settings: Settings) -> tuple[Log, str, dict[str, Any]]:
    network = settings["network"]
    label = settings["checkpoint"] if network in ("srpfn", "mpt") else network
    return logs.chosen_log(settings, text=network in ("mpt", "lm")), label, BRIEF_FITS[network]


def _fit(log: Log, label: str, changes: dict[str, Any]) -> None:
    models.fitted(log, label, **changes)


def _history(log: Log, user: str) -> tuple[str, ...]:
    return tuple(log.catalog.ids[find_histories(log, [user.strip()], None)[1][0][-LONGEST_HISTORY:]])


def _attention(settings: Settings) -> tuple[np.ndarray, list[str], PromptView | None]:
    """Weights [layers, heads, T, T], their labels, and the prompt if the network has one."""
    if settings["network"] == CHAIN:
        return *chain_probe(settings["checkpoint"]).attention(**CHAIN_SHAPE), None
    log, label, changes = _fit_arguments(settings)
    return _read(models.fitted(log, label, **changes), _history(log, settings["user"]))


@Cached
def _read(model: Any, history: tuple[str, ...]) -> tuple[np.ndarray, list[str], PromptView | None]:
    weights, labels = model.attention(history)
    if model.family != "srpfn":
        return weights, labels, None
    items = [label for label, at in zip(labels, model.log.catalog.positions(labels), strict=True) if at >= 0]
    titles = dict(zip(items, logs.titles(model.log, items), strict=True))
    return weights, [titles.get(label, label) for label in labels], model.prompt(history)
