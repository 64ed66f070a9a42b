"""The gradients of the two losses, in closed form.

Each takes `queries` [events, width], `keys` [items, width], `targets` [events] and `weights` [events, 1], and returns
the gradients of the weighted sum of losses for the queries and the keys.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

LOGITS_PER_CHUNK = {"cpu": 2**22, "cuda": 2**28}
MIN_CHUNK = 256
ALIGNMENT = 8  # Tensor cores need rows of logits that are a multiple of this long.


def softmax_gradients(
    queries: Tensor, keys: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Cross-entropy over all the keys, with `offsets` [items] added to their logits.

    Logits exist one chunk at a time, and autograd never keeps or revisits them.
    """
    n_items = len(keys)
    keys = F.pad(keys, (0, 0, 0, -n_items % ALIGNMENT))
    weighted = (queries * weights).to(queries.dtype)
    for_queries = torch.empty_like(queries)
    for_keys = torch.zeros_like(keys, dtype=torch.float32)
    size = max(MIN_CHUNK, LOGITS_PER_CHUNK[keys.device.type] // len(keys))
    buffer = queries.new_empty(min(size, len(queries)), len(keys))
    for start in range(0, len(queries), size):
        rows = slice(start, start + size)
        errors = torch.mm(queries[rows], keys.T, out=buffer[: len(queries) - start])
        errors[:, n_items:].fill_(-torch.inf)
        if offsets is not None:
            errors[:, :n_items].add_(offsets)
        torch.softmax(errors, 1, out=errors)
        errors[torch.arange(len(errors), device=errors.device), targets[rows]] -= 1
        torch.mm(errors, keys, out=for_queries[rows])
        for_keys += errors.T @ weighted[rows]
    return for_queries * weights, for_keys[:n_items]


def bce_gradients(queries: Tensor, keys: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Binary cross-entropy of the target and one uniformly drawn item (Kang and McAuley 2018, section III-E)."""
    queries = queries.float()
    for_queries, for_keys = torch.zeros_like(queries), torch.zeros_like(keys, dtype=torch.float32)
    for items, label in ((targets, 1), (torch.randint_like(targets, len(keys)), 0)):
        chosen = keys.index_select(0, items)
        errors = ((queries * chosen).sum(1, keepdim=True).sigmoid() - label) * weights
        for_queries += errors * chosen
        for_keys.index_add_(0, items, errors * queries)
    return for_queries, for_keys


GRADIENTS = {"softmax": softmax_gradients, "bce": bce_gradients}
