"""Muon (Jordan et al., 2024), with all matrices of one shape updated together.

`torch.optim.Muon` takes them one at a time, and for a small network its hundreds of kernels outlast the step itself.
It also works in bfloat16 everywhere: on a CPU without that, its step took 13 times as long for the Evidence PFN.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from priorrec.devices import has_fast_bfloat16
from priorrec.training.task import TrainConfig

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.95) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate, momentum = group["params"], group["lr"], group["momentum"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            average = self.state[matrices[0]].setdefault("average", torch.zeros_like(gradients))
            average.lerp_(gradients, 1 - momentum)
            updates = orthogonalise(gradients.lerp_(average, momentum)).float()
            rows, columns = matrices[0].shape
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * max(1, rows / columns) ** 0.5)


def muon_and_adam(network: nn.Module, rate: float, train: TrainConfig) -> list[torch.optim.Optimizer]:
    """Muon at `rate` for the matrices, and AdamW for the vectors, a single output row among them."""
    matrices = [weight for weight in network.parameters() if weight.squeeze().ndim == 2]
    vectors = [weight for weight in network.parameters() if weight.squeeze().ndim != 2]
    return [
        Muon(matrices, rate, train.weight_decay),
        torch.optim.AdamW(vectors, train.learning_rate, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def orthogonalise(matrices: Tensor) -> Tensor:
    """[count, rows, columns] with the same singular vectors, and every singular value brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT.contiguous()
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    x = x.bfloat16() if has_fast_bfloat16(x.device) else x
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
