"""A low-rank view of the item graph, which says something about pairs that no short path joins."""

import numpy as np
import scipy.sparse
import torch

RANK = 64
ITERATIONS = 5


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1; zero rows stay zero."""
    return torch.nn.functional.normalize(torch.from_numpy(vectors), dim=1, eps=1e-8).contiguous().numpy()


def spectral_vectors(graph: scipy.sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """float32 [items, RANK] by subspace iteration. The shift keeps negative eigenvalues from leading."""
    basis = rng.standard_normal((graph.shape[0], RANK), np.float32)
    for _ in range(ITERATIONS):
        moved = torch.from_numpy(graph @ basis + np.float32(0.3) * basis)
        basis = torch.linalg.qr(moved).Q.contiguous().numpy()
    return unit_rows(graph @ basis)
