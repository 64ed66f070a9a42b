"""rank, reasons and item pages, each against the one-at-a-time call or a plain count."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from priorrec.models import item_pages, reasons, together
from priorrec.models.baselines.markov import Markov
from small_logs import SECONDS_A_DAY, log_of, log_of_lists


def test_rank_gives_the_scores_of_recommend_and_loses_no_pair(model, events):
    top = model.recommend([7, 3], k=4)
    bought = events.query("user_id == 3").item_id.iloc[0]
    extra = pd.DataFrame({"user_id": [3, 3, 999], "item_id": [5, bought, 1000]})
    table = model.rank(pd.concat([top[::-1], extra, top]))
    assert table.user_id.tolist() == [3] * 6 + [7] * 4 + [999]
    assert table["rank"].tolist() == [1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 1]
    merged = top.merge(table, on=["user_id", "item_id"])
    assert len(merged) == len(top)
    np.testing.assert_allclose(merged.score_x, merged.score_y, atol=1e-4)
    assert table.score[:5].is_monotonic_decreasing and table.item_id[5] == 5 and np.isnan(table.score[5])
    assert (table.attrs["unknown_items"], table.stranger.tolist()) == (1, [False] * 10 + [True])


def test_rank_takes_a_typed_history_and_refuses_pairs_without_users(markov):
    assert markov.rank([1090, 1011], history=[1010]).item_id.tolist() == [1011, 1090]
    with pytest.raises(pr.InputError, match="needs a user"):
        markov.rank(pd.DataFrame({"item_id": [1000]}))
    with pytest.raises(pr.InputError, match="Unknown item"):
        markov.rank({7: ["nothing"]})


def test_a_reason_is_the_first_history_item_of_explain(model, monkeypatch):
    monkeypatch.setattr(reasons, "CELLS_AT_ONCE", 100)
    table = model.recommend([7, 999, 3, 11], k=3, reasons=True)
    assert table.reason_id.dtype == "Int64"
    assert table.reason_id.isna().tolist() == table.stranger.tolist()
    for row in table[~table.stranger].itertuples():
        assert row.reason_id == model.explain(row.item_id, user=row.user_id).name[0]


def test_a_model_that_ignores_the_history_gives_no_reason():
    assert pr.make_model("pop").fit(log_of_lists("ab", "bc")).recommend(reasons=True).reason_id.isna().all()


def test_similar_items_in_bulk_are_those_of_each_item(model, products):
    table = model.similar_items(k=3)
    assert table.source_id.tolist() == products.item_id.repeat(3).tolist()
    for item in (1000, 1077):
        assert table[table.source_id == item].item_id.tolist() == model.similar_items(item, 3).item_id.tolist()
    some = model.similar_items([1077, "gone", 1000], 3)
    assert (some.source_id.unique().tolist(), some.attrs["unknown_items"]) == ([1077, 1000], 1)


def test_similar_items_keep_within_a_group(model, products):
    brands = products.set_index("item_id").brand
    table = model.similar_items(k=3, within="brand")
    assert table.source_id.tolist() == brands[brands != ""].index.repeat(3).tolist()
    expected = model.similar_items(1001, 3, only=brands[brands == "b1"].index)
    assert table[table.source_id == 1001].item_id.tolist() == expected.item_id.tolist()


def test_the_best_users_are_those_who_score_the_item_highest_against_their_own_list(model, events, monkeypatch):
    monkeypatch.setattr(item_pages, "ROWS_PER_BATCH", 64)
    table = model.best_users([1040, 1003], k=5)
    assert table.item_id.tolist() == [1040] * 5 + [1003] * 5
    totals = model.recommend().groupby("user_id").score.agg(scipy.special.logsumexp)
    for item, rows in table.groupby("item_id"):
        others = set(events.user_id) - set(events.user_id[events.item_id == item])
        scores = model.rank(dict.fromkeys(others, item)).set_index("user_id").score
        scores = scores if model.scores_compare else scores - totals[scores.index]
        np.testing.assert_allclose(rows.score, scores.nlargest(5), atol=1e-3)
        np.testing.assert_allclose(rows.score, scores[rows.user_id], atol=1e-3)
    assert set(model.best_users(1040, users=[7, 3], seen="kept").user_id) == {7, 3}


@given(st.lists(st.text("abcdef", min_size=1, max_size=4), min_size=1, max_size=20), st.integers(1, 2))
def test_bought_together_agrees_with_counting_pairs(baskets, least):
    n, alone = len(baskets), Counter(item for basket in baskets for item in set(basket))
    expected = {}
    for (a, b), both in Counter(pair for some in baskets for pair in itertools.permutations(set(some), 2)).items():
        if both >= least and both * n > alone[a] * alone[b]:
            cells = [[both, alone[a] - both], [alone[b] - both, n - alone[a] - alone[b] + both]]
            ratio = scipy.stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood").statistic
            expected[a, b] = pytest.approx([ratio, both, both / n, both / alone[a], both * n / alone[a] / alone[b]])
    table = pr.bought_together(log_of_lists(*baskets), min_baskets=least)
    figures = table.set_index(["source_id", "item_id"])[["score", "baskets", "support", "confidence", "lift"]]
    assert {pair: row.tolist() for pair, row in figures.iterrows()} == expected
    assert all(rows.score.is_monotonic_decreasing for _, rows in table.groupby("source_id"))


def test_a_basket_is_one_visit_where_visits_have_several_items():
    visits = {"ann": ["ab", "cd"], "bob": ["cd", "ab"], "cy": ["e"]}
    rows = [
        (user, item, day * SECONDS_A_DAY) for user in visits for day, some in enumerate(visits[user]) for item in some
    ]
    assert pr.bought_together(log_of(rows), "a").item_id.tolist() == ["b"]
    assert sorted(pr.bought_together(log_of(rows), "a", basket="user").item_id) == ["b", "c", "d"]
    apart = log_of([(user, item, at * SECONDS_A_DAY) for at, (user, item, _) in enumerate(rows)])
    assert pr.bought_together(apart).attrs["basket"] == "user"


def test_bought_together_is_the_same_in_batches_and_follows_rules(markov, products, monkeypatch):
    whole = markov.bought_together(k=3, basket="user")
    monkeypatch.setattr(together, "PAIRS_AT_ONCE", 200)
    pd.testing.assert_frame_equal(markov.bought_together(k=3, basket="user"), whole)
    ruled = markov.bought_together(basket="user", exclude=[1001], cap={"category": 1}).merge(products)
    assert len(ruled) and 1001 not in set(ruled.item_id) and not ruled.duplicated(["source_id", "category"]).any()


def test_every_result_has_ids_of_the_callers_type_after_loading(markov, tmp_path):
    markov.save(tmp_path)
    model = pr.load(tmp_path)
    results = [model.recommend([7], cap={"brand": 1}), model.rank({7: [1000]}), model.similar_items([1000])]
    for table in (*results, model.bought_together(), model.best_users(1000)):
        assert set(table.filter(like="_id").dtypes) == {np.dtype("int64")}


def test_a_call_answers_from_the_model_as_it_was_though_an_update_lands_meanwhile():
    class Interrupted(Markov):
        def shortlist(self, histories, eligible, at_least):
            model.update(pd.DataFrame({"user": ["u0", "u9"], "item": ["z", "y"]}))

    log = log_of_lists("ab", "bc")
    model = Interrupted().fit(log)
    pd.testing.assert_frame_equal(model.recommend(["u0"]), Markov().fit(log).recommend(["u0"]))
    assert model.log.n_items == 5
