"""SR-PFN's inputs: truncated SVDs of the user-item matrix X and the transition matrix R (section 3.2)."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse

from priorrec.data.histories import Histories
from priorrec.data.memory import require_memory
from priorrec.parallel import kernel

OVERSAMPLING = 16
POWER_STEPS = 3
VARIANCE_FLOOR = 1e-12
BYTES_PER_CELL = 36  # For each item and component, at the peak.


@dataclass(frozen=True, eq=False)
class Factors:
    """Each side holds the root of the singular values, so `u . i` estimates X and `r . c` estimates R.

    Components are in order of singular value, and those that the log is too small for are zero.
    """

    items: np.ndarray  # float32 [items, rank]: i
    singular_values: np.ndarray  # float32 [rank], of X
    rows: np.ndarray  # float32 [items, rank]: r, zero for an item that nothing has followed
    columns: np.ndarray  # float32 [items, rank]: c

    @classmethod
    def of(cls, histories: Histories, n_items: int, rank: int, seed: int = 0) -> Self:
        job = f"An SVD of rank {rank} for {n_items:,} items"
        require_memory(BYTES_PER_CELL * n_items * rank, job, "Filter out rare items, or use a lower rank.")
        interactions, transitions = histories.matrix(n_items).sign(), transition_matrix(histories, n_items)
        used = usable_rank(len(histories), n_items, rank)
        items, values = _right_factor(interactions, used, seed)
        columns, weights = _right_factor(transitions, used, seed)
        parts = (items, values, _fold_in(transitions, columns, weights), columns)
        return cls(*(_widened(part, rank) for part in parts))

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    def users(self, histories: Histories) -> np.ndarray:
        """float32 [rows, rank]: u, folded in through the item factors. For a fitted user it is their row of the SVD."""
        return _fold_in(histories.matrix(len(self.items)).sign(), self.items, self.singular_values)

    def scores(self, histories: Histories, candidates: np.ndarray | None = None) -> np.ndarray:
        """`u . i` plus `r . c` of the last item, each standardised over the catalogue. Shapes as in `score`."""
        users, last = self.users(histories), histories.padded(1)
        users[~users.any(axis=1), 0] = 1  # Of whom nothing is known: the first component is close to popularity.
        streams = ((users, self.items), (self.rows[last[:, 0]] * (last >= 0), self.columns))
        total = np.zeros((len(histories), len(self.items) if candidates is None else candidates.shape[1]), np.float32)
        for (queries, table), (mean, covariance) in zip(streams, self._moments, strict=True):
            variances = np.einsum("qr,qr->q", queries @ covariance, queries)
            queries = (queries / np.sqrt(np.maximum(variances, 0) + VARIANCE_FLOOR)[:, None]).astype(np.float32)
            total += queries @ table.T if candidates is None else _paired_products(queries, table, candidates)
            total -= (queries @ mean)[:, None]
        return total

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _moments(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Of i and of c. They give a query's mean and variance over the catalogue without scoring it."""
        tables = (self.items, self.columns)
        return [(table.mean(axis=0), np.atleast_2d(np.cov(table.T, bias=True))) for table in tables]


def usable_rank(n_users: int, n_items: int, rank: int) -> int:
    """At most half the smaller side of X. At full rank the SVD is X itself, which scores every unseen item 0."""
    return min(rank, (min(n_users, n_items) + 1) // 2)


def transition_matrix(histories: Histories, n_items: int) -> scipy.sparse.csr_array:
    """R: counts of consecutive items, each row divided by its sum."""
    steps = np.flatnonzero(histories.steps_from_end > 0)
    sources, targets = histories.items[steps], histories.items[steps + 1]
    shares = (1 / np.bincount(sources, minlength=n_items)[sources]).astype(np.float32)
    return scipy.sparse.csr_array((shares, (sources, targets)), shape=(n_items, n_items))


def _right_factor(matrix: scipy.sparse.csr_array, rank: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """`V sqrt(S)` and `S`, by seeded subspace iteration (Halko et al., 2011). No users-by-rank matrix is ever held."""

    def gram_times(basis: np.ndarray) -> np.ndarray:
        return _gram_times(matrix.indptr, matrix.indices, matrix.data, basis)

    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank + OVERSAMPLING), np.float32)
    for _ in range(POWER_STEPS):
        image = gram_times(basis).astype(np.float64)
        squares, axes = _principal_axes(image.T @ image, 1e-12)
        basis = (image @ (axes / np.sqrt(squares))).astype(np.float32)
    squares, axes = _principal_axes((basis.T @ gram_times(basis)).astype(np.float64), 1e-6)
    values = np.sqrt(squares[:rank]).astype(np.float32)
    factor = basis @ (axes[:, :rank] * np.sqrt(values)).astype(np.float32)
    # An SVD leaves each component's sign open; its largest entry is made positive.
    factor *= np.where(factor.max(axis=0) >= -factor.min(axis=0), 1, -1).astype(np.float32)
    return factor, values


def _principal_axes(symmetric: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, largest first, and their vectors; those under `floor` times the largest are rounding noise."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > floor * values.max(initial=0))[::-1]
    return values[kept], vectors[:, kept]


@kernel
def _gram_times(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """`A.T @ A @ basis` in one pass over the rows of A."""
    result = np.zeros_like(basis)
    projected = np.empty(basis.shape[1], np.float32)
    for row in range(len(offsets) - 1):
        projected[:] = 0
        for entry in range(offsets[row], offsets[row + 1]):
            line, value = basis[columns[entry]], values[entry]
            for component in range(len(line)):
                projected[component] += value * line[component]
        for entry in range(offsets[row], offsets[row + 1]):
            line, value = result[columns[entry]], values[entry]
            for component in range(len(line)):
                line[component] += value * projected[component]
    return result


@kernel
def _paired_products(queries: np.ndarray, table: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    products = np.empty(candidates.shape, np.float32)
    for row in range(len(queries)):
        for column in range(candidates.shape[1]):
            line, total = table[candidates[row, column]], np.float32(0)
            for component in range(len(line)):
                total += queries[row, component] * line[component]
            products[row, column] = total
    return products


def _fold_in(matrix: scipy.sparse.csr_array, factor: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (matrix @ factor) / np.where(values > 0, values, 1)


def _widened(array: np.ndarray, rank: int) -> np.ndarray:
    missing = rank - array.shape[-1]
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, missing)]) if missing else array
