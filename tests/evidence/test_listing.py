import numpy as np
import pytest
import scipy.stats

from priorrec.data.histories import Histories
from priorrec.models.evidence.pairs.listing import NOISE, estimate_listing


def visits(rows):
    lengths = np.array([len(row) for row in rows])
    return Histories.from_lengths(lengths, np.concatenate(rows), np.zeros(lengths.sum()))


def test_one_step_gives_the_posterior_that_rejection_sampling_does():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 400_000))
    kept = np.stack([first, second])[:, second - first + NOISE * noise > 0]
    places, _ = estimate_listing(visits([[0, 1]]), 3)
    np.testing.assert_allclose(places[:2], np.stack([kept.mean(axis=1), kept.var(axis=1)], axis=1), atol=0.01)
    assert places[2].tolist() == [0, 1]


def test_a_hidden_order_is_recovered_from_short_visits():
    rng = np.random.default_rng(0)
    order = rng.permutation(300)
    rows = [sorted(rng.choice(300, 4, replace=False), key=order.__getitem__) for _ in range(1500)]
    places, agreement = estimate_listing(visits(rows), 300)
    assert scipy.stats.spearmanr(places[:, 0], order).statistic > 0.99 and agreement > 0.85


def test_visits_in_no_order_are_told_apart():
    places, agreement = estimate_listing(visits(np.random.default_rng(0).integers(300, size=(1500, 4))), 300)
    assert np.isfinite(places).all() and agreement == pytest.approx(0, abs=0.05)


def test_steps_between_visits_say_nothing():
    places, _ = estimate_listing(Histories.from_lengths(np.array([2, 1]), np.array([0, 1, 2]), np.array([1, 2, 2])), 3)
    assert (places == [0, 1]).all()
