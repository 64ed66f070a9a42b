"""What `fit` and `score` promise, for every model."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import priorrec as pr
from priorrec.data.histories import Histories
from priorrec.models.next_item.model import NextItemModel
from priorrec.models.next_item.packing import pack
from small_logs import log_of, log_of_lists, ring_events

# Their candidates attend to each other, so an item's score depends on its rivals.
LISTWISE = ("srpfn",)


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4 * np.abs(expected).max())


@pytest.fixture(scope="session")
def candidates(queries, log):
    return np.random.default_rng(0).random((len(queries), log.n_items)).argsort(1)[:, :12]


def test_scores_are_finite_float32_and_the_callers_to_change(model, queries, log):
    scores = model.score(queries)
    assert scores.shape == (len(queries), log.n_items)
    assert scores.dtype == np.float32
    assert np.isfinite(scores).all()
    expected = scores.copy()
    scores[:] = 0
    np.testing.assert_array_equal(model.score(queries), expected)


def test_a_rows_scores_do_not_depend_on_its_batch(model, queries, candidates):
    together = model.score(queries, candidates)
    for rows in ([0], [3], [5, 2, 2, 1]):
        assert_same(model.score(queries.take(np.array(rows)), candidates[rows]), together[rows])


def test_candidates_score_as_they_do_in_the_whole_catalogue(model, queries, candidates):
    if model.family in LISTWISE:
        pytest.skip("its candidates see each other")
    assert_same(model.score(queries, candidates), np.take_along_axis(model.score(queries), candidates, 1))


def test_the_order_of_candidates_does_not_matter(model, queries, candidates):
    assert_same(model.score(queries, candidates[:, ::-1])[:, ::-1], model.score(queries, candidates))


def test_empty_short_and_long_histories_are_scored(model, log):
    histories = Histories.from_lists([[], [3], [3, 3], np.arange(300) % log.n_items, []])
    scores = model.score(histories)
    assert np.isfinite(scores).all()
    assert_same(model.score(histories.take(slice(0, 1))), scores[4:])


def test_a_history_is_scored_without_the_users_stored_events(model, queries, candidates):
    """The fitted log holds each query's next event, which a model could look up by user."""
    if model.uses_user_ids:
        pytest.skip("it declares that it reads user ids")
    strangers = replace(queries, users=np.full(len(queries), -1))
    assert_same(model.score(strangers, candidates), model.score(queries, candidates))


def test_times_matter_only_to_a_model_that_declares_them(model, queries, candidates):
    if model.uses_times:
        pytest.skip("it declares that it reads times")
    assert_same(model.score(replace(queries, times=None), candidates), model.score(queries, candidates))


def test_training_never_sees_a_later_event(model, queries):
    """Each event's query, in whole histories packed together, is the one that its prefix gets when alone."""
    if not isinstance(model, NextItemModel):
        pytest.skip("it does not train on every position")
    histories, network = queries.tail(model.config.max_length), model.network
    batch, slots = pack(histories, torch.device("cpu"))
    with torch.no_grad():
        vectors = network.item_vectors()
        in_training = (network.queries(batch, vectors, torch.from_numpy(slots)) @ network.keys(vectors).T).numpy()
    stops = histories.lengths[histories.rows] - histories.steps_from_end
    for event in range(0, len(slots), 3):
        prefix = histories.take(histories.rows[[event]], stops[[event]])
        assert_same(in_training[[event]], model.score(prefix))


def test_a_fit_is_repeatable_and_leaves_the_callers_random_state_and_log_alone(template, model, log, queries):
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), log.histories.items.copy()
    assert_same(pr.make_model(template).fit(log).score(queries), model.score(queries))
    for now, then in zip((torch.get_rng_state(), np.random.get_state()[1], log.histories.items), before, strict=True):
        np.testing.assert_array_equal(now, then)


def test_a_saved_model_gives_the_same_answers(model, queries, tmp_path):
    model.save(tmp_path)
    loaded = type(model).load(tmp_path)
    assert (type(loaded), loaded.name, loaded.config, loaded.notes) == (
        type(model),
        model.name,
        model.config,
        model.notes,
    )
    assert_same(loaded.score(queries), model.score(queries))
    assert loaded.recommend(["u0"]).item_id.tolist() == model.recommend(["u0"]).item_id.tolist()


@pytest.mark.parametrize("histories", [["aa"], ["ab", "c"], ["abc", "bca", "a"]], ids=str)
def test_tiny_logs_are_fitted(template, histories):
    log = log_of_lists(*histories)
    table = pr.make_model(template).fit(log).recommend(seen="kept")
    assert len(table) == log.n_users * log.n_items
    assert np.isfinite(table.score).all()


def test_a_log_of_single_events_is_fitted_or_refused_in_words(template):
    try:
        assert len(pr.make_model(template).fit(log_of_lists("a", "b")).recommend()) == 2
    except pr.InputError as error:
        assert "event" in str(error)


def test_it_beats_popularity_where_order_matters(template):
    if template.family == "pop":
        pytest.skip("it is the yardstick")
    if template.family in ("trending", "personal"):
        pytest.skip("it relates no item to another")
    longer = {"epochs": 6} if isinstance(template, NextItemModel) else {}
    results = pr.evaluate(log_of(ring_events(n_users=100)), ["pop", pr.make_model(template, **longer)]).results
    assert results[1]["difference"]["ci95"]["ndcg@10"][0] > 0


def test_attention_is_causal_and_sums_to_one(model):
    if not model.shows_attention:
        pytest.skip("it declares no attention")
    weights, labels = model.attention(["i1", "i2", "i4"])
    assert weights.shape[2:] == (len(labels), len(labels))
    np.testing.assert_allclose(weights.sum(3), 1, atol=1e-4)
    if isinstance(model, NextItemModel):
        assert labels == ["i1", "i2", "i4"]
        assert not np.triu(weights, 1).any()
