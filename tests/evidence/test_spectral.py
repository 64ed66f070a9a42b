import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from priorrec.data.histories import Histories
from priorrec.models.evidence.spectral import CooccurrenceGraph, leading_vectors


def dense_graph(rows, n_items):
    graph = np.zeros((n_items, n_items))
    for row in rows:
        distinct = list(dict.fromkeys(row))
        if len(distinct) > 1:
            places = np.arange(len(distinct))
            graph[np.ix_(distinct, distinct)] += len(distinct) ** -0.7 + 0.3 * 0.65 ** abs(places[:, None] - places)
    degrees = graph.sum(axis=1)
    scale = (degrees + degrees.mean() / 2 + 1e-6) ** -0.5
    return graph * np.outer(scale, scale)


@given(st.lists(st.lists(st.integers(0, 11), max_size=9), min_size=1, max_size=12))
def test_the_unstored_graph_multiplies_like_the_dense_one(rows):
    product = CooccurrenceGraph(Histories.from_lists(rows), 12) @ np.eye(12, dtype=np.float32)
    np.testing.assert_allclose(product, dense_graph(rows, 12), atol=1e-5)


def test_the_leading_vectors_are_those_that_lapack_finds():
    rng = np.random.default_rng(0)
    rows = [[*(50 * rng.integers(12) + rng.integers(50, size=6)), rng.integers(600)] for _ in range(3000)]
    values, axes = np.linalg.eigh(dense_graph(rows, 600))
    expected = axes[:, -12:] * values[-12:]
    found = leading_vectors(CooccurrenceGraph(Histories.from_lists(rows), 600), rng)[:, :12]
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)
