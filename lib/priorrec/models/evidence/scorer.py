"""The network with its calibration head, and the four ways of getting one for a log."""

from dataclasses import dataclass

import torch

from priorrec.devices import seeded
from priorrec.models.evidence.calibration import linear_scores, solve_head
from priorrec.models.evidence.examples import Examples
from priorrec.models.evidence.network import EvidenceNetwork, NetworkConfig

SCRATCH_EPOCHS, SCRATCH_BATCH, SCRATCH_RATE = 8, 128, 3e-3


@dataclass(frozen=True, eq=False)
class Scorer:
    """The score is linear in the network's last hidden layer and in the raw features."""

    network: EvidenceNetwork
    on_hidden: torch.Tensor  # [hidden]
    on_features: torch.Tensor  # [features]

    @torch.no_grad()
    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        """[rows, C] from `features` [rows, features, C]."""
        return self.network.hidden(features) @ self.on_hidden + linear_scores(features, self.on_features)


def zero_shot(network: EvidenceNetwork, n_features: int) -> Scorer:
    return Scorer(network, network.out.weight.detach()[0], torch.zeros(n_features))


@torch.no_grad()
def with_head(network: EvidenceNetwork, examples: Examples) -> Scorer:
    """Regress on the network's score, its last hidden layer and the features, starting from the score alone."""
    out, n_hidden = network.out.weight[0], network.config.hidden
    inputs = torch.empty(len(examples), 1 + n_hidden + examples.features.shape[1], examples.features.shape[2])
    for part, features in zip(inputs.split(256), examples.features.split(256), strict=True):
        hidden = network.hidden(part[:, 1 + n_hidden :].copy_(features))
        part[:, 0], part[:, 1 : 1 + n_hidden] = hidden @ out, hidden.mT
    weights = solve_head(inputs, examples.log_weights + inputs[:, 0])
    return Scorer(network, (1 + weights[0]) * out + weights[1 : 1 + n_hidden], weights[1 + n_hidden :])


def head_alone(network: EvidenceNetwork, examples: Examples) -> Scorer:
    """A control: the same regression without the network."""
    return Scorer(
        network, torch.zeros(network.config.hidden), solve_head(examples.features.float(), examples.log_weights)
    )


def from_scratch(config: NetworkConfig, examples: Examples, seed: int) -> Scorer:
    """A control: the same network, trained from random weights on the calibration examples."""
    steps = SCRATCH_EPOCHS * max(len(examples) // SCRATCH_BATCH, 8)
    with seeded(seed), torch.enable_grad():
        network = EvidenceNetwork(config)
        optimizer = torch.optim.AdamW(network.parameters(), SCRATCH_RATE, weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, SCRATCH_RATE, total_steps=steps)
        for rows in torch.randint(len(examples), (steps, SCRATCH_BATCH)):
            batch = examples.take(rows)
            batch.losses(network(batch.features.float())).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return zero_shot(network, examples.features.shape[1])
