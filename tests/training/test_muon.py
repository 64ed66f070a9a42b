import pytest
import torch

from priorrec.training.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalising_approaches_the_polar_factor(shape):
    matrices = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_own_axes = left.mT @ orthogonalise(matrices).float() @ right.mT
    assert (in_own_axes - torch.eye(16)).abs().max() < 0.35


def test_steps_match_those_of_torchs_muon():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(8, 24), (8, 24), (24, 8)]]
    ours, theirs = ([torch.nn.Parameter(matrix.clone()) for matrix in start] for _ in range(2))
    optimizers = [Muon(ours, 0.05, 0.1), torch.optim.Muon(theirs, lr=0.05, weight_decay=0.1)]
    for _ in range(4):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for first, mine, other in zip(start, ours, theirs, strict=True):
        assert (mine - other).norm() < 0.05 * (other - first).norm()
