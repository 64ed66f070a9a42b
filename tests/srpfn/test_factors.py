import itertools

import numpy as np
import pytest

import priorrec as pr
from priorrec.data.histories import Histories
from priorrec.models.srpfn.factors import Factors

LOG = pr.BlockModelPrior(n_items=120, n_users=500, macro_blocks=3, micro_blocks=2).sample().log


def dense_matrices(log):
    interactions, counts = np.zeros((log.n_users, log.n_items)), np.zeros((log.n_items, log.n_items))
    for user in range(log.n_users):
        interactions[user, log.histories[user]] = 1
        for step in itertools.pairwise(log.histories[user]):
            counts[step] += 1
    return interactions, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def test_the_products_are_as_close_to_x_and_r_as_an_exact_truncated_svd():
    factors = Factors.of(LOG.histories, LOG.n_items, 12)
    estimates = (factors.users(LOG.histories) @ factors.items.T, factors.rows @ factors.columns.T)
    for matrix, estimate in zip(dense_matrices(LOG), estimates, strict=True):
        least_error = np.linalg.norm(np.linalg.svd(matrix, compute_uv=False)[12:])
        assert least_error <= np.linalg.norm(matrix - estimate) < 1.01 * least_error


def test_leading_components_do_not_depend_on_the_seed_even_in_sign():
    first, second = (Factors.of(LOG.histories, LOG.n_items, 30, seed) for seed in (0, 1))
    assert first.items[:, :3] == pytest.approx(second.items[:, :3], abs=0.02)
    assert first.singular_values[:3] == pytest.approx(np.linalg.svd(dense_matrices(LOG)[0])[1][:3], rel=1e-3)


def test_a_rank_above_the_matrix_size_leaves_zero_components():
    factors = Factors.of(Histories.from_lists([[0, 1], [1, 2], [2, 3], [0, 3]]), 5, 64)
    assert factors.items.shape == (5, 64) and np.count_nonzero(factors.singular_values) == 2
    assert not factors.rows[3:].any()  # Nothing follows item 3, and item 4 has no events.
    assert pr.make_model("svd", rank=4096).fit(LOG).notes == {"rank": 60}


def test_svd_sums_the_two_products_standardised_over_the_catalogue():
    model, queries = pr.make_model("svd", rank=12).fit(LOG), LOG.histories.take(slice(0, 9))
    factors = model.factors
    parts = (factors.users(queries) @ factors.items.T, factors.rows[queries.padded(1)[:, 0]] @ factors.columns.T)
    expected = sum((part - part.mean(1, keepdims=True)) / (part.std(1, keepdims=True) + 1e-9) for part in parts)
    assert model.score(queries) == pytest.approx(expected, abs=1e-3)


def test_someone_with_no_history_gets_popular_items():
    scores = pr.make_model("svd").fit(LOG).score(Histories.from_lists([[]]))[0]
    assert np.corrcoef(scores, LOG.item_counts)[0, 1] > 0.8


def test_an_svd_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "1")
    with pytest.raises(pr.InputError, match="lower rank"):
        Factors.of(LOG.histories, 1_000_000, 256)
