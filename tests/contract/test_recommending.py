"""What `recommend`, `similar_items` and `explain` promise, for every model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import priorrec as pr
from priorrec.data.histories import Histories
from priorrec.models.horizon import ask
from small_logs import log_of, log_of_lists, ring_events

USERS = ["u3", "u0", "u7"]


def seen_by(log, user):
    return set(log.to_frame().query("user_id == @user").item_id)


def test_each_user_gets_k_distinct_unseen_items_best_first(model, log):
    table = model.recommend(USERS, k=5)
    assert table.columns.tolist() == ["user_id", "item_id", "score", "rank"]
    assert table.user_id.unique().tolist() == USERS
    for user, rows in table.groupby("user_id"):
        assert rows["rank"].tolist() == [1, 2, 3, 4, 5]
        assert rows.score.is_monotonic_decreasing
        assert len(set(rows.item_id) - seen_by(log, user)) == 5


@pytest.mark.parametrize("horizon", ["next", "later"])
def test_a_list_is_the_best_of_the_scores(model, log, horizon):
    if model.family == "srpfn":
        pytest.skip("its candidates see each other")
    asked, _ = ask(model, log.histories.take(log.user_positions(["u3"])), horizon)
    scores = pd.Series(model.score(asked)[0], log.catalog.ids)
    table = model.recommend(["u3"], k=5, horizon=horizon)
    np.testing.assert_allclose(table.score, scores.drop(seen_by(log, "u3")).nlargest(5), rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(table.score, scores[table.item_id], rtol=1e-3, atol=1e-4)


def test_a_list_is_short_only_when_the_eligible_items_run_out(model, log):
    everything = set(log.catalog.ids)
    assert sorted(model.recommend(["u3"], k=999, seen="kept").item_id) == sorted(everything)
    assert sorted(model.recommend(["u3"], k=999).item_id) == sorted(everything - seen_by(log, "u3"))


def test_only_and_exclude_hold_however_low_the_items_score(model):
    stock = ["i30", "i31", "i32", "i1", "cold", "not in the log"]
    table = model.recommend(history=["i0", "i1"], only=stock, exclude=["i31"])
    assert sorted(table.item_id) == ["cold", "i30", "i32"]
    assert model.recommend(history=["i1"], only=["i1"]).empty


def test_someone_without_a_history_gets_a_list(model):
    assert model.recommend(history=[], k=5).item_id.nunique() == 5


def test_a_newer_log_gives_its_own_users_and_may_hold_unknown_items(model):
    newer = log_of([("guest", "i5", None), ("guest", "unheard of", None), ("guest", "i6", None)])
    expected = model.recommend(history=["i5", "i6"]).assign(user_id="guest")
    pd.testing.assert_frame_equal(model.recommend(history=newer), expected)


def test_similar_items_are_the_list_of_someone_with_only_that_item(model):
    table = model.similar_items("i9", k=4)
    assert table.columns.tolist() == ["item_id", "score", "rank"]
    assert table.item_id.tolist() == model.recommend(history=["i9"], k=4, seen="removed").item_id.tolist()
    assert "i9" not in set(table.item_id)


def test_explain_gives_the_fall_in_score_without_each_history_item(model, log):
    history = ["i1", "i2", "i4"]

    def score(items):
        return model.score(Histories.from_lists([log.catalog.positions(items)]), log.catalog.positions(["i5"])[None])

    table = model.explain("i5", history=history).query("kind == 'history'")
    falls = {item: (score(history) - score([other for other in history if other != item])).item() for item in history}
    assert dict(zip(table.name, table.contribution, strict=True)) == pytest.approx(falls, abs=2e-3)
    assert table.contribution.is_monotonic_decreasing
    assert set(model.explain("i5", user="u3").query("kind == 'history'").name) == seen_by(log, "u3")


@pytest.mark.parametrize("name", ["counts", "ease", "markov", "fpmc"])
def test_the_only_item_of_a_history_is_the_reason_for_what_follows_it(name):
    model = pr.make_model(name).fit(log_of(ring_events()))
    for history in (["i4"], ["i4", "i4"]):
        reason = model.explain(model.recommend(history=history).item_id[0], history=history)
        assert reason.name.tolist() == ["i4"] and reason.contribution[0] > 0


def test_an_unfitted_model_says_so(template):
    with pytest.raises(pr.InputError, match="not fitted"):
        pr.make_model(template).recommend()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.recommend(k=0), "at least 1"),
        (lambda model: model.recommend(k=2.5), "whole number"),
        (lambda model: model.recommend(["nobody"]), "Unknown user 'nobody'"),
        (lambda model: model.recommend(history=["nothing"]), "Unknown item 'nothing'"),
        (lambda model: model.recommend(["u0"], history=["i1"]), "one of them"),
        (lambda model: model.recommend(only=["nothing"]), "No item"),
        (lambda model: model.recommend(pd.DataFrame({"user_id": ["u1"]})), "Pass its column"),
        (lambda model: model.recommend(exclude=__file__), "not the file"),
        (lambda model: model.explain("i1", history=model.log), "for one person"),
        (lambda model: pr.evaluate(model.log, 3), "is not a model"),
        (lambda model: pr.evaluate(model.log, "pop", "temporal"), "Give a Protocol"),
        (lambda model: model.recommend(seen="sometimes"), "Choose from"),
        (lambda model: model.similar_items("nothing"), "Unknown item"),
        (lambda model: model.explain("i1"), "user= or history="),
        (lambda model: model.fit(pd.DataFrame()), "read_log"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(pr.InputError, match=message):
        call(pr.make_model("pop").fit(log_of(ring_events())))


def test_equal_scores_follow_neither_id_nor_file_order():
    ids = [f"{number:02}" for number in range(40)]
    lists = [pr.make_model("pop").fit(log_of_lists(order)).recommend(history=[]).item_id for order in (ids, ids[::-1])]
    assert lists[0].tolist() == lists[1].tolist()
    assert not lists[0].is_monotonic_increasing
    assert not lists[0].is_monotonic_decreasing


def test_lists_that_would_not_fit_in_memory_are_refused(monkeypatch):
    model = pr.make_model("pop").fit(log_of(ring_events()))
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.0001")
    with pytest.raises(pr.InputError, match=r"Listing 50 items for 150 users .* -k 3"):
        model.recommend(k=50)
    assert len(model.recommend(k=3)) == 450


def test_a_shops_calls_work_and_give_the_same_answers_from_several_threads(model):
    calls = [
        lambda: model.recommend([*USERS, "nobody"], k=3, exclude={"u3": ["i1", "i2"]}, reasons=True),
        lambda: model.rank({"u0": ["i1", "i2", "i40"], "u3": ["i5"]}),
        lambda: model.similar_items(["i1", "i2"], k=3),
        lambda: model.best_users("i9", k=3, users=[f"u{user}" for user in range(8)]),
    ]
    alone = [call() for call in calls]
    assert [len(table) for table in alone] == [12, 4, 6, 3]
    with ThreadPoolExecutor(4) as pool:
        for found, expected in zip(pool.map(lambda call: call(), calls * 2), alone * 2, strict=True):
            pd.testing.assert_frame_equal(found, expected)
