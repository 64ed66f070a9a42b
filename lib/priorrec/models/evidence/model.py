"""The Evidence PFN as a recommender."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from priorrec.config import setting
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.data.memory import require_memory
from priorrec.data.splits import Holdout
from priorrec.devices import seeded
from priorrec.errors import InputError
from priorrec.models.base import ModelConfig, Recommender
from priorrec.models.checkpoint import load_checkpoint, set_weights, weights_of
from priorrec.models.evidence import scorer
from priorrec.models.evidence.calibration import calibration_examples
from priorrec.models.evidence.content import Content, prepare_content
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.features import pair_features
from priorrec.models.evidence.layout import CHANNEL_GROUPS, SHORTLIST, feature_count, features_of
from priorrec.models.evidence.network import EvidenceNetwork, NetworkConfig
from priorrec.models.evidence.shortlist import shortlist
from priorrec.models.ranking import Eligibility, resolve_seen
from priorrec.parallel import map_ranges
from priorrec.storage import prefixed, under

PAIRS_PER_TASK = 8192
BYTES_PER_ITEM, BYTES_PER_ITEM_WITH_TEXT, BYTES_PER_EVENT = 10_500, 23_500, 120  # At the peak of a fit.


@dataclass(frozen=True, kw_only=True)
class EvidenceConfig(ModelConfig):
    calibration: Literal["head", "none", "linear", "scratch"] = "head"
    horizon: Literal["auto", "next", "later"] = "auto"  # What follows a history, or what comes after the log's end.
    max_queries: int = setting(8000, 1, 100_000)  # Examples that calibration may hold.
    shortlist: int = setting(SHORTLIST, low=32)
    without: str = ""  # Channel groups to hide from the network, separated by commas.
    checkpoint: str | None = None
    scratch_epochs: int = setting(16, low=1)  # For the control that trains from random weights.
    scratch_decay: float = setting(2.0, low=0)


class EvidencePFN(Recommender):
    """Statistics of the whole log, read by a network pretrained on synthetic logs. Fitting changes no weight."""

    family = "evidence"
    default_config = EvidenceConfig()
    uses_text = True
    uses_times = True

    def _fit(self, log: Log, valid: Holdout | None) -> None:
        meta, weights = load_checkpoint("evidence", self.config.checkpoint)
        network = _network(NetworkConfig.from_dict(meta["recipe"]["network"]), weights)
        features_of(self.config.without)  # Refuses a wrong name before the work starts.
        _require_memory(log)
        later = _asked_later(self.config.horizon, log, valid)
        if later:
            self.notes["horizon"] = "later"
        content = prepare_content(log.catalog.content_vectors)
        self._scorer = self._calibrate(network, log, content, later)
        self._evidence = Evidence.build(log.histories, log.n_items, content, self.config.seed, later)

    def _calibrate(self, network: EvidenceNetwork, log: Log, content: Content | None, later: bool) -> scorer.Scorer:
        config, examples = self.config, None
        if config.calibration != "none":
            remove_seen = resolve_seen("auto", log) == "removed"
            examples = calibration_examples(
                log.histories, log.n_items, content, remove_seen, config.max_queries, config.seed, later
            )
            self.notes["calibration_queries"] = len(examples or ())
        if examples is None:
            return scorer.zero_shot(network, feature_count(content is not None))
        _hide(examples.features, config.without)
        if config.calibration == "scratch":
            return scorer.from_scratch(
                network.config, examples, config.scratch_epochs, config.scratch_decay, config.seed
            )
        return (scorer.with_head if config.calibration == "head" else scorer.head_alone)(network, examples)

    def shortlist(self, histories: Histories, eligible: Eligibility, at_least: int) -> np.ndarray:
        size = min(max(self.config.shortlist, 2 * at_least), self._evidence.n_items)
        return shortlist(self._evidence, histories, eligible, size)

    def score(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        if candidates is None:
            candidates = np.broadcast_to(np.arange(self._evidence.n_items), (len(histories), self._evidence.n_items))
        scores = np.empty(candidates.shape, np.float32)

        def fill(start: int, stop: int) -> None:
            batch = histories.take(slice(start, stop))
            for first in range(0, candidates.shape[1], PAIRS_PER_TASK):
                part = np.s_[start:stop, first : first + PAIRS_PER_TASK]
                scores[part] = self._scorer(self._features(batch, candidates[part])).numpy()

        map_ranges(fill, len(histories), max(1, PAIRS_PER_TASK // max(candidates.shape[1], 32)))
        return scores

    def _features(self, histories: Histories, candidates: np.ndarray) -> torch.Tensor:
        return _hide(torch.from_numpy(pair_features(self._evidence, histories, candidates)), self.config.without)

    def _contributions(self, history: Histories, item: int) -> dict[str, float]:
        groups = [group for group in CHANNEL_GROUPS if group != "text" or self._evidence.has_text]
        features = self._features(history, np.array([[item]]))
        scores = self._scorer(torch.cat([_hide(features.clone(), group) for group in ("", *groups)]))[:, 0]
        return dict(zip(groups, (scores[0] - scores[1:]).tolist(), strict=True))

    def _state(self) -> dict[str, np.ndarray]:
        network = prefixed("network/", weights_of(self._scorer.network))
        return {"head": self._scorer.head.numpy()} | network | prefixed("evidence/", self._evidence.to_arrays())

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        weights = under("network/", state)
        network = _network(
            NetworkConfig(width=len(weights["first.bias"]), last_width=len(weights["third.bias"])), weights
        )
        self._scorer = scorer.Scorer(network, torch.tensor(state["head"]))
        self._evidence = Evidence.from_arrays(under("evidence/", state))


def _asked_later(horizon: str, log: Log, valid: Holdout | None) -> bool:
    """`auto` follows the validation events, if there are any: do they all lie after the end of the log?"""
    times = log.histories.times
    if horizon == "later" and times is None:
        raise InputError("The horizon 'later' needs timestamps, and this log has none. Use 'next'.")
    if horizon != "auto" or times is None or not valid or valid.targets.times is None:
        return horizon == "later"
    return bool(valid.targets.times.min() > times.max())


def _require_memory(log: Log) -> None:
    per_item = BYTES_PER_ITEM_WITH_TEXT if log.catalog.has_content else BYTES_PER_ITEM
    remedy = "Keep fewer items with --min-item-events" + (", or pass --no-text." if log.catalog.has_content else ".")
    job = f"The Evidence PFN on {log.n_items:,} items and {log.n_events:,} events"
    require_memory(per_item * log.n_items + BYTES_PER_EVENT * log.n_events, job, remedy)


def _network(config: NetworkConfig, weights: Mapping[str, np.ndarray]) -> EvidenceNetwork:
    with seeded(0):  # Initialising would otherwise draw from the caller's random stream.
        network = EvidenceNetwork(config)
    set_weights(network, weights)
    return network


def _hide(features: torch.Tensor, groups: str) -> torch.Tensor:
    """Zero the named channel groups of `features` [rows, features, C], in place."""
    if groups:
        features[:, torch.from_numpy(features_of(groups)[: features.shape[1]])] = 0
    return features
