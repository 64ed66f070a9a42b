"""The network with its calibration head, and the four ways of getting one for a log."""

from dataclasses import dataclass

import torch

from priorrec.devices import seeded
from priorrec.models.evidence.examples import ABSENT, Examples
from priorrec.models.evidence.head import linear_scores, solve_head
from priorrec.models.evidence.network import EvidenceNetwork

PRIOR_PRECISION, PRECISION_ALONE = 60, 30
FEW_EXAMPLES = 300  # So few come from the same few users, and deserve less trust than their number suggests.
LEAST_LOG_FACTOR = -4
SCRATCH_BATCH, SCRATCH_RATE = 128, 2e-3


@dataclass(frozen=True, eq=False)
class Scorer:
    """The score is linear in the network's hidden units and in the raw features."""

    network: EvidenceNetwork
    head: torch.Tensor  # [hidden units + features]

    @torch.no_grad()
    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        """[rows, C] from `features` [rows, features, C]."""
        *on_layers, on_features = self.head.split([*self.network.config.widths, features.shape[1]])
        scores = linear_scores(features, on_features)
        for layer, weights in zip(self.network.hidden(features), on_layers, strict=True):
            scores += layer @ weights
        return scores


def zero_shot(network: EvidenceNetwork) -> Scorer:
    earlier_units, n_features = sum(network.config.widths[:-1]), len(network.features)
    return Scorer(network, torch.nn.functional.pad(network.out.weight.detach()[0], (earlier_units, n_features)))


@torch.no_grad()
def with_head(network: EvidenceNetwork, examples: Examples, focus: float = 0.0) -> Scorer:
    """Regress on the network's score, its hidden units and the features, with a prior centred on the score alone."""
    start = zero_shot(network).head
    inputs = torch.empty(len(examples), examples.features.shape[2], 1 + len(start)).mT  # In the layers' memory order.
    for part, stored in zip(inputs.split(128), examples.features.split(128), strict=True):
        features = stored.float()
        layers = network.hidden(features)
        torch.cat([network.out(layers[-1]), *layers, features.mT.contiguous()], dim=2, out=part.mT)
    precision = PRIOR_PRECISION * (1 + FEW_EXAMPLES / len(examples))
    if focus:
        examples = _focused(examples, inputs[:, 0], focus)
    weights = solve_head(inputs, examples.log_weights + inputs[:, 0], examples.targets, precision)
    return Scorer(network, (1 + weights[0]) * start + weights[1:])


def _focused(examples: Examples, scores: torch.Tensor, focus: float) -> Examples:
    """Weigh each candidate by its chance to the power `focus`, so that the head is spent on the top of the list.

    It changes what the head's errors cost, not what it estimates: a candidate is weighed alike as target and as rival.
    """
    best = scores.masked_fill(examples.log_weights <= ABSENT, -torch.inf).amax(dim=1, keepdim=True)
    log_factors = (focus * (scores - best)).clamp(LEAST_LOG_FACTOR, 0)
    targets = examples.targets * log_factors.exp()
    targets *= examples.targets.sum() / targets.sum()
    return Examples(examples.features, targets, examples.log_weights + log_factors)


def head_alone(network: EvidenceNetwork, examples: Examples) -> Scorer:
    """A control: the same regression without the network."""
    weights = solve_head(examples.features.float(), examples.log_weights, examples.targets, PRECISION_ALONE)
    return Scorer(network, torch.nn.functional.pad(weights, (sum(network.config.widths), 0)))


def from_scratch(like: EvidenceNetwork, examples: Examples, epochs: int, weight_decay: float, seed: int) -> Scorer:
    """A control: the same network, trained from random weights on the calibration examples."""
    steps = epochs * max(len(examples) // SCRATCH_BATCH, 4)
    with seeded(seed), torch.enable_grad():
        network = EvidenceNetwork.build(like.config, like.features)
        optimizer = torch.optim.AdamW(network.parameters(), SCRATCH_RATE, weight_decay=weight_decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, SCRATCH_RATE, total_steps=steps, cycle_momentum=False)
        for rows in torch.randint(len(examples), (steps, SCRATCH_BATCH)):
            batch = examples.take(rows)
            batch.losses(network(batch.features.float())).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return zero_shot(network)
