"""Arithmetic on item vectors that several models share."""

import numpy as np
import torch


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1; zero rows stay zero."""
    return torch.nn.functional.normalize(torch.from_numpy(vectors), dim=1, eps=1e-8).contiguous().numpy()
