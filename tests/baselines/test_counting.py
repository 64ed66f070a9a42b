"""The counting baselines against their formulas, written out densely."""

import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from priorrec.data.splits import hold_out_last, split_log
from priorrec.models.metrics import validation_ndcg
from small_logs import log_of, log_of_lists, ring_events

logs = st.lists(st.text("abcdefgh", min_size=1, max_size=9), min_size=1, max_size=12).map(lambda x: log_of_lists(*x))


def rows_of(log):
    return [log.histories[user].tolist() for user in range(log.n_users)]


def test_pop_lists_items_by_their_events():
    table = pr.make_model("pop").fit(log_of_lists("abc", "bc", "cd", "cb")).recommend(history=["d"])
    assert list(zip(table.item_id, table.score, strict=True)) == [("c", 4), ("b", 3), ("a", 1)]


def test_markov_orders_by_transitions_from_the_last_item_and_then_by_popularity():
    model = pr.make_model("markov").fit(log_of_lists("ab", "ab", "ac", "xe", *"cccccdddddddddee"))
    assert model.recommend(history=["x", "a"]).item_id.tolist() == list("bcde")


@given(logs)
def test_counts_equals_its_formula(log):
    model = pr.make_model("counts", window=3, max_length=4, discount=0.5, scale=2, decay=0.7, popularity=-0.1).fit(log)
    follows = np.zeros((log.n_items, log.n_items))
    for row in rows_of(log):
        for (first, source), (second, target) in itertools.combinations(enumerate(row), 2):
            follows[source, target] += (second - first <= 3) / np.sqrt(second - first)
    for row, scores in zip(rows_of(log), model.score(log.histories), strict=True):
        recent = row[::-1][:4]
        evidence = np.average(np.log1p(2 * follows[recent]), axis=0, weights=0.7 ** np.arange(len(recent)) + 0.02)
        np.testing.assert_allclose(scores, evidence - 0.1 * np.log1p(log.item_counts), atol=1e-5)


@given(logs)
def test_ease_equals_a_ridge_regression_of_each_item_on_the_others(log):
    with mock.patch("priorrec.models.baselines.ease.BAND", 3):
        model = pr.make_model("ease", ridge=2, decay=0.5, popularity=0).fit(log)
    held = np.array([[item in row for item in range(log.n_items)] for row in rows_of(log)], float)
    weights = np.zeros((log.n_items, log.n_items))
    for item in range(log.n_items):
        others = np.arange(log.n_items) != item
        inputs = held[:, others]
        weights[others, item] = np.linalg.solve(inputs.T @ inputs + 2 * np.eye(others.sum()), inputs.T @ held[:, item])
    expected = [0.5 ** np.arange(len(row)) @ weights[row[::-1]] for row in rows_of(log)]
    np.testing.assert_allclose(model.score(log.histories), expected, atol=1e-5)


def test_ease_solves_for_the_most_common_items_and_orders_the_rest_by_popularity():
    log = log_of_lists(*["ab"] * 5, "ac", "ad", "d")
    assert pr.make_model("ease", max_items=2).fit(log).recommend(history=["a"]).item_id.tolist() == list("bdc")
    assert pr.make_model("ease", max_items=2).fit(log).similar_items("c").item_id.tolist() == list("abd")


@pytest.mark.parametrize("name", ["counts", "ease"])
def test_the_chosen_settings_are_the_best_of_the_grid_on_validation(name):
    split = split_log(log_of(ring_events()))
    model = pr.make_model(name).fit(split.train, split.valid)
    grid = [dict(zip(model.grid, values, strict=True)) for values in itertools.product(*model.grid.values())]
    figures = [validation_ndcg(pr.make_model(name, **settings).fit(split.train), split.valid) for settings in grid]
    assert min(figures) < max(figures)
    assert validation_ndcg(model, split.valid) == pytest.approx(max(figures))
    assert model.notes["valid_ndcg@10"] == pytest.approx(max(figures))


@pytest.mark.parametrize("name", ["counts", "ease"])
def test_without_validation_events_it_chooses_on_the_last_events_and_then_fits_them_too(name):
    log = log_of(ring_events())
    model = pr.make_model(name).fit(log)
    assert model.notes == pr.make_model(name).fit(*hold_out_last(log)).notes
    fixed = pr.make_model(name, **{setting: model.notes[setting] for setting in model.grid}).fit(log)
    np.testing.assert_array_equal(model.score(log.histories), fixed.score(log.histories))


def test_an_empty_history_gets_popular_items_even_where_popularity_is_penalised():
    model = pr.make_model("counts", popularity=-0.3).fit(log_of_lists("ab", "cb", "bc"))
    assert model.recommend(history=[]).item_id.tolist() == list("bca")


def test_an_ease_that_would_not_fit_in_memory_is_refused(monkeypatch):
    log = log_of(ring_events())
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.00001")
    with pytest.raises(pr.InputError, match="Lower max_items"):
        pr.make_model("ease").fit(log)
    assert len(pr.make_model("ease", max_items=20).fit(log).table.items) == 20
