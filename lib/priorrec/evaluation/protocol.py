"""The one protocol that every model is measured by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from priorrec.config import Config, setting
from priorrec.data.log import Log
from priorrec.data.splits import Holdout, Split, SplitName, shuffle_ties, split_log, without_test_events
from priorrec.errors import InputError
from priorrec.models.ranking import Seen

COLD_EVENTS = 3  # SR-PFN's cold user has this many, with the target.


@dataclass(frozen=True, kw_only=True)
class Protocol(Config):
    split: SplitName = "leave-one-out"
    fit_on: Literal["train", "train+valid"] = "train"
    negatives: int | None = setting(None, low=1)
    seen: Seen = "auto"
    ties: Literal["file", "shuffle"] = "file"
    events: Literal["test", "valid"] = "test"  # "valid" deletes the test events first, for choosing settings.
    cold_share: float = setting(0.0, 0, 1)  # A 5-core log has no cold users, so this share is made cold.
    seed: int = setting(0, low=0)

    def apply(self, log: Log) -> Split:
        return split_log(self.prepare(log), self.split, self.fit_on == "train+valid")

    def prepare(self, log: Log) -> Log:
        """The log as it is just before the cut."""
        if self.ties == "shuffle":
            log = shuffle_ties(log, self.seed)
        if self.events == "valid":
            log = without_test_events(log, self.split)
        if self.cold_share:
            log = make_cold(log, self.cold_share, self.seed)
        return log


def chosen_protocol(protocol: Protocol | None, options: Mapping[str, Any]) -> Protocol:
    if not isinstance(protocol, Protocol | None):
        raise InputError(f"protocol is {protocol!r}. Give a Protocol, or its options by name, as in split='temporal'.")
    return (protocol or Protocol()).replace(**options)


def describe_protocol(options: Mapping[str, Any]) -> str:
    """A stored protocol in words, but for its seed."""
    rivals = f"{options['negatives']} sampled negatives" if options["negatives"] else "whole catalogue"
    ties = "in file order" if options["ties"] == "file" else "shuffled"
    cold = [f"{options['cold_share']:.0%} of users made cold"] if options["cold_share"] else []
    parts = [options["split"], f"{options['events']} events", f"fitted on {options['fit_on']}", rivals]
    return ", ".join([*parts, f"seen items {options['seen']}", f"ties {ties}", *cold])


def make_cold(log: Log, share: float, seed: int) -> Log:
    """Delete all but the last few events of a random share of the users, from the fit as from their queries."""
    histories = log.histories
    chosen = np.random.default_rng(seed).permutation(log.n_users) < round(share * log.n_users)
    return log.with_histories(histories.keep(~chosen[histories.rows] | (histories.steps_from_end < COLD_EVENTS)))


def draw_negatives(holdout: Holdout, n_items: int, count: int, seed: int) -> np.ndarray:
    """[rows, count] distinct items, uniform over those that are neither in a row's history nor its targets."""
    rng = np.random.default_rng(seed)
    negatives = np.empty((len(holdout), count), np.int32)
    for row in range(len(holdout)):
        barred = np.unique(np.concatenate([[-1], holdout.histories[row], holdout.targets[row]]))[1:]
        if n_items - len(barred) < count:
            raise InputError(
                f"A user has only {n_items - len(barred)} unseen items, too few for {count} negatives. "
                "Ask for fewer, or rank the whole catalogue."
            )
        draws = rng.choice(n_items - len(barred), count, replace=False)
        negatives[row] = draws + np.searchsorted(barred - np.arange(len(barred)), draws, side="right")
    return negatives
