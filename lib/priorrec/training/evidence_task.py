"""Pretraining the Evidence PFN: each synthetic world is turned into evidence and questions, as a real log would be."""

import contextlib
import itertools
import json
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from priorrec.config import setting
from priorrec.errors import InputError
from priorrec.models.evidence.content import prepare_content
from priorrec.models.evidence.evidence import Evidence
from priorrec.models.evidence.examples import ASKED_PER_EXAMPLE, WIDTH, Examples, draw_examples, hide_last, hide_latest
from priorrec.models.evidence.layout import feature_count
from priorrec.models.evidence.network import EvidenceNetwork, NetworkConfig
from priorrec.models.evidence.ridge import SMALLEST_BLOCK
from priorrec.models.ranking import resolve_seen
from priorrec.priors.sources import PriorSource, Ranged
from priorrec.priors.world import Prior
from priorrec.training.muon import muon_and_adam
from priorrec.training.prefetch import prefetch
from priorrec.training.task import Recipe, Task, TrainConfig

WORLD, BATCH = 1, 2  # Purposes of seeds.
LATER_SHARE = 0.25  # Of the worlds with times: those asked about the time after their end.
HELD_OUT = 2**30  # The first world that training never reaches.


@dataclass(frozen=True, kw_only=True)
class EvidenceRecipe(Recipe):
    network: NetworkConfig = NetworkConfig()
    prior: PriorSource = Ranged("behaviour")
    prior_settings: str = "{}"  # JSON: settings that replace those of each drawn prior.
    worlds: int = setting(2200, low=1)
    pool: int = setting(600, low=1)  # Worlds held at a time. Each new one replaces the oldest.
    examples: int = setting(256, low=3)  # From each world; a third of them are wide.
    batch: int = setting(512, low=1)
    noise: float = setting(0.15, 0, 2)  # Added to every feature, since real logs differ from the worlds in detail.
    muon_rate: float = setting(0.009, low=0)  # For the hidden layers' matrices; AdamW trains the rest.
    held_out_worlds: int = setting(8, low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prior.require(Prior, "The Evidence PFN")
        self.draw_prior(np.random.default_rng(0))

    def draw_prior(self, rng: np.random.Generator) -> Prior:
        try:
            fixed = dict(json.loads(self.prior_settings))
        except (ValueError, TypeError) as error:
            raise InputError('prior_settings must be a JSON object, such as {"n_items": 2000}.') from error
        return self.prior.draw(rng).replace(**fixed)


def _train(steps: int, warmup: int) -> TrainConfig:
    return TrainConfig(
        steps=steps,
        warmup=warmup,
        learning_rate=3e-3,
        weight_decay=0.05,
        log_every=max(steps // 200, 2),
        measure_every=steps // 10,
    )


class EvidenceTask(Task):
    presets: ClassVar = {
        "base": EvidenceRecipe(train=_train(4000, 200)),
        "small": EvidenceRecipe(train=_train(1200, 60), worlds=120, pool=120, held_out_worlds=4),
        "smoke": EvidenceRecipe(
            train=_train(60, 5),
            prior=Ranged("behaviour", n_items=300, n_users=600),
            worlds=8,
            pool=4,
            examples=96,
            batch=64,
            held_out_worlds=1,
        ),
    }
    default_preset = "base"
    unit = "queries"

    def build_network(self) -> nn.Module:
        return EvidenceNetwork(self.recipe.network)

    def build_optimizers(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        return muon_and_adam(network, self.recipe.muon_rate, self.recipe.train)

    def batches(self, start: int) -> Generator[Examples, None, None]:
        recipe = self.recipe
        size, count = min(recipe.pool, recipe.worlds), recipe.examples
        pool = Examples(
            torch.zeros((size * count, feature_count(True), WIDTH), dtype=torch.float16, device=self.device),
            torch.zeros((size * count, WIDTH), device=self.device),
        )
        loaded = max(self._worlds_needed(start) - size, 0)
        with contextlib.closing(prefetch(self.world_examples, range(loaded, recipe.worlds))) as worlds:
            for index in itertools.count(start):
                while loaded < self._worlds_needed(index):
                    world, rows = next(worlds), slice(loaded % size * count, (loaded % size + 1) * count)
                    pool.features[rows], pool.log_weights[rows] = world.features, world.log_weights
                    loaded += 1
                drawn = np.random.default_rng(self.seed_for(BATCH, index)).integers(
                    min(loaded, size) * count, size=recipe.batch
                )
                yield pool.take(torch.from_numpy(drawn).to(self.device))

    def _worlds_needed(self, batch: int) -> int:
        """Worlds arrive at an even pace. A few are enough to start with, so the first step comes soon."""
        recipe = self.recipe
        share = batch / (0.9 * recipe.train.steps * recipe.train.accumulate)
        return min(recipe.worlds, max(min(recipe.worlds, recipe.pool) // 8, 1) + int(share * recipe.worlds))

    def world_examples(self, index: int) -> Examples:
        """Exactly `recipe.examples` of them, with zeros for the text features of a world without text."""
        rng, count = np.random.default_rng(self.seed_for(WORLD, index)), self.recipe.examples
        log = self.recipe.draw_prior(rng).sample(int(rng.integers(2**31))).log
        # As in use: the evidence holds the query's whole history, or lacks its latest events.
        depth = max(int(rng.integers(1, 3)), min(ASKED_PER_EXAMPLE * count // log.n_users, 4))
        rest, queries, targets = hide_last(log.histories, np.minimum(depth, log.histories.lengths - 1))
        later = False
        if log.histories.times is not None and rng.random() < LATER_SHARE:
            questions = hide_latest(log.histories, rng.uniform(0.05, 0.2))
            if later := len(questions[1]) >= 2 * count:
                rest, queries, targets = questions
        if rng.random() < 0.12:  # A history that is typed in has no times, whatever the log has.
            queries = replace(queries, times=None)
        asked = rng.permutation(len(queries))[: ASKED_PER_EXAMPLE * count]
        # Smaller ridge blocks stand in for the large catalogues, of which the block covers little.
        block = SMALLEST_BLOCK >> int(rng.integers(3))
        evidence = Evidence.build(rest, log.n_items, prepare_content(log.catalog.content_vectors), index, later, block)
        remove_seen, counts = resolve_seen("auto", log) == "removed", (count - count // 3, count // 3)
        examples = Examples.join(draw_examples(evidence, queries.take(asked), targets[asked], remove_seen, counts, rng))
        if not len(examples):
            raise InputError("The prior made a world with nothing to predict. Give its users longer histories.")
        missing = feature_count(True) - examples.features.shape[1]
        padded = Examples(nn.functional.pad(examples.features, (0, 0, 0, missing)), examples.log_weights)
        return padded.take(torch.arange(count) % len(examples))

    def loss(self, network: nn.Module, batch: Any) -> torch.Tensor:
        features = batch.features.float()
        if network.training:  # Uniform noise is several times cheaper to draw than Gaussian.
            features += torch.empty_like(features).uniform_(-1, 1).mul_(3**0.5 * self.recipe.noise)
        return batch.losses(network(features)).mean()

    def size(self, batch: Any) -> int:
        return len(batch)

    def measure(self, network: nn.Module) -> dict[str, float]:
        return {"held_out_loss": float(self.loss(network, self._held_out))}

    @cached_property
    def _held_out(self) -> Examples:
        indices = range(HELD_OUT, HELD_OUT + self.recipe.held_out_worlds)
        worlds = Examples.join(list(prefetch(self.world_examples, indices)))
        return Examples(worlds.features.to(self.device), worlds.log_weights.to(self.device))
