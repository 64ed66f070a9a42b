"""A softmax regression over candidates: convex, with nothing to tune."""

import torch

PRIOR_PRECISION = 15.0
NEWTON_STEPS = 6
CURVATURE_EXAMPLES = 3000


def solve_head(inputs: torch.Tensor, offsets: torch.Tensor, precision: float = PRIOR_PRECISION) -> torch.Tensor:
    """Weights [inputs] of a softmax regression with a Gaussian prior at zero, by damped Newton steps.

    `inputs` is [examples, inputs, C] and `offsets` [examples, C] is added to the scores; candidate 0 is the answer.
    """
    weights, scores = torch.zeros(inputs.shape[1]), offsets

    def objective(weights: torch.Tensor, scores: torch.Tensor) -> float:
        return float(precision / 2 * weights @ weights - scores.log_softmax(dim=1)[:, 0].sum())

    for step in range(NEWTON_STEPS):
        chances = scores.softmax(dim=1)
        expected = torch.bmm(chances[:, None], inputs.mT)[:, 0]
        gradient = (inputs[:, :, 0] - expected).sum(dim=0) - precision * weights
        if step % 2 == 0:  # Curvature is the costly part, and changes slowly.
            curvature = _curvature(inputs, chances, expected) + precision * torch.eye(len(weights))
        direction = torch.linalg.solve(curvature, gradient.double()).float()
        change = linear_scores(inputs, direction)
        length = min((1, 0.5, 0.2, 0.05, 0), key=lambda a: objective(weights + a * direction, scores + a * change))
        weights, scores = weights + length * direction, scores + length * change
    return weights


def linear_scores(inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """[rows, C] from `inputs` [rows, inputs, C]."""
    return torch.bmm(weights.expand(len(inputs), 1, -1), inputs)[:, 0]


def _curvature(inputs: torch.Tensor, chances: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
    """The Hessian, estimated from the first examples, which are in random order."""
    count = min(len(inputs), CURVATURE_EXAMPLES)
    total = torch.zeros((inputs.shape[1],) * 2, dtype=torch.float64)
    for rows in torch.arange(count).split(128):
        spread = (inputs[rows] - expected[rows, :, None]) * chances[rows, None].sqrt()
        flat = spread.transpose(0, 1).flatten(1)
        total += flat @ flat.T
    return total * len(inputs) / count
