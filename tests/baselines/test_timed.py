"""The baselines that weigh events by their age."""

import numpy as np
import pytest

import priorrec as pr
from priorrec.models.baselines.ranker_features import ItemFigures, Pairs
from priorrec.models.baselines.snapshot import Snapshot
from small_logs import SECONDS_A_DAY, log_of, shop_events


@pytest.mark.parametrize("name", ["trending", "personal"])
def test_a_rules_scores_are_its_formula(name):
    events = shop_events()
    model = pr.make_model(name).fit(log_of(events))
    notes, end = model.notes, max(time for *_, time in events)

    def decayed(item, half_life, user=None):
        ages = [(end - time) / SECONDS_A_DAY for who, what, time in events if what == item and user in (None, who)]
        return sum(0.5 ** (age / notes["window_days"] / half_life) for age in ages)

    trend = {item: decayed(item, notes["half_life"]) for item in model.log.catalog.ids}
    table = model.recommend(["u5"], k=20)
    expected = np.array([trend[item] for item in table.item_id]) / max(trend.values())
    if name == "personal":
        own = [decayed(item, notes["own_half_life"], "u5") for item in table.item_id]
        expected = notes["trend_weight"] * expected + own
    np.testing.assert_allclose(table.score, expected, rtol=1e-4)


def test_the_rankers_features_of_one_customer():
    days = {"milk": (0, 10, 20), "tea": (10,)}
    events = [("ann", item, day * SECONDS_A_DAY) for item, some in days.items() for day in some]
    log = log_of([*events, ("bob", "jam", 30 * SECONDS_A_DAY)])
    pairs = Pairs(ItemFigures(Snapshot.of(log, window_days=10)), log.histories.take(slice(0, 1)))
    features = pairs.features(np.zeros(3, np.int64), log.catalog.positions(["milk", "tea", "jam"]))
    expected = {
        "time since the user had it": [1, 2, np.nan],
        "the user's usual gap for it": [1, np.nan, np.nan],
        "share of the user's visits": [1, 1 / 3, 0],
        "medium own count": [0.5**0.5 + 0.5 + 0.5**1.5, 0.5, 0],
        "age of the item": [3, 2, 0],
        "time since the last visit": [1, 1, 1],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(features[name], values, err_msg=name)


def test_each_baseline_beats_the_simpler_one_where_fashion_and_habit_both_count():
    backtest = pr.backtest(log_of(shop_events(n_users=300)), ["pop", "trending", "personal", "ranker"], cuts=2)
    figures = backtest.to_frame()["ndcg@10"]
    assert figures.is_monotonic_increasing and figures.is_unique


def test_the_rankers_trees_survive_saving(tmp_path):
    model = pr.make_model("ranker", trees=20).fit(log_of(shop_events()))
    model.save(tmp_path)
    assert model.notes["training_lists"] > 100
    assert pr.load(tmp_path).recommend().equals(model.recommend())
