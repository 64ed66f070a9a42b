"""A softmax regression over candidates: convex, so it has one answer."""

import torch

NEWTON_STEPS = 6
CURVATURE_ROWS = 30_000
EXAMPLES_AT_ONCE = 512
GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly over [0, 1).


def solve_head(inputs: torch.Tensor, offsets: torch.Tensor, targets: torch.Tensor, precision: float) -> torch.Tensor:
    """Weights [inputs] of a softmax regression with a Gaussian prior at zero, by damped Newton steps.

    `inputs` is [examples, inputs, C]. `offsets` [examples, C] is added to the scores, and `targets` [examples, C] is
    how much each candidate counts as an answer.
    """
    weights, scores = torch.zeros(inputs.shape[1]), offsets
    masses, observed = targets.sum(dim=1), torch.bmm(targets[:, None], inputs.mT)[:, 0]

    def objective(weights: torch.Tensor, scores: torch.Tensor) -> float:
        return float(precision / 2 * weights @ weights - (targets * scores.log_softmax(dim=1)).sum())

    for step in range(NEWTON_STEPS):
        chances = scores.softmax(dim=1)
        expected = torch.bmm(chances[:, None], inputs.mT)[:, 0]
        gradient = (observed - masses[:, None] * expected).sum(dim=0) - precision * weights
        if step % 2 == 0:  # Curvature is the costly part, and changes slowly.
            curvature = _curvature(inputs, chances, expected, masses) + precision * torch.eye(len(weights))
        direction = torch.linalg.solve(curvature, gradient.double()).float()
        change = linear_scores(inputs, direction)
        length = min((1, 0.5, 0.2, 0.05, 0), key=lambda a: objective(weights + a * direction, scores + a * change))
        weights, scores = weights + length * direction, scores + length * change
    return weights


def linear_scores(inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """[rows, C] from `inputs` [rows, inputs, C]."""
    return torch.bmm(weights.expand(len(inputs), 1, -1), inputs)[:, 0]


def _curvature(
    inputs: torch.Tensor, chances: torch.Tensor, expected: torch.Tensor, masses: torch.Tensor
) -> torch.Tensor:
    """The Hessian, estimated from a few evenly spaced quantiles of each example's candidates."""
    draws = min(max(CURVATURE_ROWS // len(inputs), 2), 4 * inputs.shape[2])
    offsets = (torch.arange(len(inputs))[:, None] * GOLDEN_RATIO) % 1
    drawn = torch.searchsorted(chances.cumsum(dim=1), (torch.arange(draws) + offsets) / draws)
    total = torch.zeros((inputs.shape[1],) * 2, dtype=torch.float64)
    batches = (whole.split(EXAMPLES_AT_ONCE) for whole in (inputs, drawn, expected, masses))
    for part, columns, mean, mass in zip(*batches, strict=True):
        columns = columns.clamp(max=inputs.shape[2] - 1)[:, None].expand(-1, inputs.shape[1], -1)
        spread = ((part.gather(2, columns).mT - mean[:, None]) * mass.sqrt()[:, None, None]).flatten(0, 1)
        total += spread.T @ spread
    return total / draws
