"""Pretraining SR-PFN: candidate-restricted cross-entropy on block-model worlds (section 3.1, Appendix G)."""

import contextlib
import dataclasses
import itertools
import typing
from collections import deque
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from torch import nn

from priorrec.config import Config, setting
from priorrec.data.splits import hold_out_last
from priorrec.models.srpfn.config import MAX_EXAMPLES, NetworkConfig, PromptConfig
from priorrec.models.srpfn.encoder import ItemTables
from priorrec.models.srpfn.factors import Factors
from priorrec.models.srpfn.network import SRPFNNetwork
from priorrec.models.srpfn.prompter import Prompter, draw_candidates
from priorrec.models.srpfn.tokens import Prompts
from priorrec.priors.hdcsbm import BlockModelPrior
from priorrec.training.prefetch import prefetch
from priorrec.training.task import Recipe, Task, TrainConfig

TRAINING, HELD_OUT = 0, 1
HELD_OUT_WORLDS = 4
HELD_OUT_BATCHES = 4
HARD_CHUNK = 256

# Every setting of the prior, with None for one that is drawn anew for each world.
FixedSettings = dataclasses.make_dataclass(
    "FixedSettings",
    [
        (field.name, typing.get_type_hints(BlockModelPrior)[field.name] | None, setting(None, **field.metadata))
        for field in dataclasses.fields(BlockModelPrior)
    ],
    bases=(Config,),
    frozen=True,
    kw_only=True,
)


class Batch(NamedTuple):
    tables: ItemTables
    prompts: Prompts  # The target is each query's first candidate, which the network cannot tell from its place.
    log_chances: torch.Tensor  # [queries, candidates]: of being drawn as a negative, up to a constant


@dataclass(frozen=True, kw_only=True)
class SRPFNRecipe(Recipe):
    """The defaults are the paper's, but for `train`."""

    network: NetworkConfig = NetworkConfig()
    prompts: PromptConfig = PromptConfig()
    prior: FixedSettings = FixedSettings()  # type: ignore[valid-type]
    ranges: Literal["table-3", "wide"] = "table-3"
    batch_size: int = setting(16, low=1)
    # Consecutive batches rotate through this many worlds, each of which gives `worlds_at_once * turns` batches.
    worlds_at_once: int = setting(1, 1, 64)
    turns: int = setting(1000, low=1)
    vary_examples: bool = False  # Give each query 0, k/4, k/2, k or 2k examples, so one checkpoint serves any k.
    hard_share: float = setting(0.0, 0, 1)  # Of the queries, how many get negatives that `svd` favours.


PAPER = SRPFNRecipe(
    train=TrainConfig(
        steps=31_250, accumulate=16, learning_rate=3e-5, weight_decay=1e-4, clip=10, warmup=1562, final_ratio=0.1
    )
)
SMALL = SRPFNRecipe(
    network=NetworkConfig(
        rank=256, width=64, layers=3, heads=2, gate_width=16, fusion_width=64, dropout=0, spectral_summary=True
    ),
    prompts=PromptConfig(pool=2048),
    ranges="wide",
    batch_size=128,
    worlds_at_once=8,
    turns=2,
    vary_examples=True,
    train=TrainConfig(steps=6000, learning_rate=2e-3, weight_decay=0.1, warmup=100, log_every=50, measure_every=500),
)
QUICK = SMALL.replace(
    network={"rank": 64, "width": 32, "layers": 2},
    prior={"n_items": 3000},
    batch_size=32,
    turns=1,
    train={"steps": 500, "learning_rate": 5e-3, "warmup": 20, "log_every": 10, "measure_every": 100},
)
SMOKE = QUICK.replace(
    network={"rank": 16},
    prior={"n_items": 300, "micro_blocks": 4, "length_factor": 0.3},
    batch_size=16,
    worlds_at_once=2,
    turns=4,
    train={"steps": 40, "warmup": 4, "log_every": 5, "measure_every": 20},
)


class SRPFNTask(Task):
    presets: ClassVar[Mapping[str, Recipe]] = {"smoke": SMOKE, "quick": QUICK, "small": SMALL, "paper": PAPER}
    default_preset = "small"
    unit = "queries"

    def build_network(self) -> nn.Module:
        return SRPFNNetwork(self.recipe.network)

    def batches(self, start: int) -> Generator[Batch, None, None]:
        """A window of worlds slides on by one after each world's worth of batches, so worlds are needed evenly."""
        window, turns = self.recipe.worlds_at_once, self.recipe.turns
        per_world = window * turns
        first, skipped = divmod(start, per_world)
        upcoming = prefetch(
            lambda index: self._world(self.seed_for(TRAINING, index), per_world, self.recipe.hard_share),
            itertools.count(first),
        )
        with contextlib.closing(upcoming):
            worlds = deque(itertools.islice(upcoming, window - 1), maxlen=window)
            for newest in upcoming:
                worlds.append(newest)
                for turn, age in itertools.islice(itertools.product(range(turns), range(window)), skipped, None):
                    yield worlds[-1 - age][age * turns + turn]
                skipped = 0

    def loss(self, network: nn.Module, batch: Batch) -> torch.Tensor:
        """Equation 7. Taking off the log chances cancels the sampling policy's factor in equation 5."""
        return -(network(batch.tables, batch.prompts) - batch.log_chances).log_softmax(dim=1)[:, 0].mean()

    def size(self, batch: Batch) -> int:
        return len(batch.prompts)

    def measure(self, network: nn.Module) -> dict[str, float]:
        logits = torch.cat([network(batch.tables, batch.prompts) for batch in self._held_out])
        winners = logits == logits.amax(dim=1, keepdim=True)
        return {
            "synthetic_loss": -logits.log_softmax(dim=1)[:, 0].mean().item(),
            "synthetic_hr@1": (winners[:, 0] / winners.sum(dim=1)).mean().item(),
        }

    @cached_property
    def _held_out(self) -> list[Batch]:
        worlds = (self._world(self.seed_for(HELD_OUT, at), HELD_OUT_BATCHES, 0.0) for at in range(HELD_OUT_WORLDS))
        return list(itertools.chain(*worlds))

    def _world(self, seed: int, n_batches: int, hard_share: float) -> list[Batch]:
        """Batches from one new world. Every user's last event is hidden from the matrices and the examples."""
        recipe, rng = self.recipe, np.random.default_rng(seed)
        draw = BlockModelPrior.draw_wide if recipe.ranges == "wide" else BlockModelPrior.draw
        fixed: dict[str, Any] = {name: value for name, value in recipe.prior.to_dict().items() if value is not None}
        log, hidden = hold_out_last(draw(rng, **fixed).sample(seed).log)
        asked = hidden.take(np.resize(rng.permutation(len(hidden)), n_batches * recipe.batch_size))
        candidates = draw_candidates(asked.histories, asked.targets.items, log.n_items, recipe.prompts.candidates, rng)
        factors = Factors.of(log.histories, log.n_items, recipe.network.rank, seed)
        log_chances = np.zeros(candidates.shape, np.float32)
        for start in range(0, round(hard_share * len(asked)), HARD_CHUNK):
            rows = slice(start, min(start + HARD_CHUNK, round(hard_share * len(asked))))
            _harden(factors.scores(asked.histories.take(rows)), candidates[rows], log_chances[rows], rng)
        config, n_examples = recipe.prompts, None
        if recipe.vary_examples:
            n_examples = config.examples * rng.choice([0, 1, 2, 4, 8], len(asked)) // 4
            config = config.replace(examples=min(2 * config.examples, MAX_EXAMPLES))
        prompts = Prompter(log.histories, factors, config, seed).prompts(
            asked.histories, candidates[:, None], n_examples
        )
        tables = ItemTables.of(factors, self.device)
        batches = [
            Batch(tables, batch, torch.from_numpy(log_chances[rows]).to(self.device))
            for rows, batch in prompts.by_length(recipe.batch_size, self.device)
        ]
        return [batches[index] for index in rng.permutation(n_batches)]


def _harden(scores: np.ndarray, candidates: np.ndarray, log_chances: np.ndarray, rng: np.random.Generator) -> None:
    """Redraw the negatives from the top of the `svd` scores [queries, items], seen items too, as in a shortlist.

    Uniform negatives are so easy that they teach little about the order of a shortlist, and nothing about repeats.
    """
    weights = np.clip(scores, 0, 6) ** 2 + 0.05
    sums = torch.from_numpy(weights).cumsum(dim=1)
    points = torch.from_numpy(rng.random(candidates[:, 1:].shape, np.float32)) * sums[:, -1:]
    candidates[:, 1:] = torch.searchsorted(sums, points).numpy()
    log_chances[:] = np.log(np.take_along_axis(weights, candidates, axis=1))
