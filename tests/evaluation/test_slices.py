"""Slices, coverage and popularity bias, on logs small enough to work out by hand."""

import numpy as np
import pytest

import priorrec as pr
from priorrec.evaluation.slices import head_and_tail
from small_logs import log_of, log_of_lists, ring_events

# Users of one event are fitted and not scored. These give the items a to j 100, 90, ... 10 events.
LADDER = [item for rank, item in enumerate("abcdefghij") for _ in range(100 - 10 * rank)]


def test_head_and_tail_are_the_top_and_bottom_thirty_percent_of_items():
    log = log_of_lists(*LADDER)
    head, tail = head_and_tail(log)
    assert set(log.catalog.ids[head]) == set("abc")
    assert set(log.catalog.ids[tail]) == set("hij")


def test_each_slice_holds_its_own_users():
    scored = ["dea", "defj", "defghz", "defghidefghie"]
    (result,) = pr.evaluate(log_of_lists(*LADDER, *scored), "pop", seen="kept").results
    assert {name: (figures["users"], figures["mrr@10"]) for name, figures in result["slices"].items()} == {
        "cold users": (1, 1),
        "head targets": (1, 1),
        "tail targets": (2, pytest.approx((1 / 10 + 0) / 2)),
        "history 1-4": (2, pytest.approx((1 + 1 / 10) / 2)),
        "history 5-9": (1, 0),
        "history 10-19": (1, pytest.approx(1 / 5)),
        "repeat targets": (1, pytest.approx(1 / 5)),
        "new targets": (3, pytest.approx((1 + 1 / 10 + 0) / 3)),
    }


def test_a_share_of_the_users_can_be_made_cold():
    log = log_of_lists(*["abcdef"] * 50)
    assert "cold users" not in pr.evaluate(log, "pop").results[0]["slices"]
    assert pr.evaluate(log, "pop", cold_share=0.2).results[0]["slices"]["cold users"]["users"] == 10


def test_list_figures_describe_what_recommend_returns():
    log = log_of(ring_events(n_users=12, n_items=200))
    split = pr.Protocol().apply(log)
    queries = log.with_histories(log.histories.drop_last())
    listed = pr.make_model("markov").fit(split.train).recommend(history=queries).item_id
    events = split.train.to_frame().item_id
    counts = events.value_counts()
    head = split.train.catalog.ids[head_and_tail(split.train)[0]]
    assert pr.evaluate(log, "markov").results[0]["lists"] == pytest.approx(
        {
            "coverage@10": listed.nunique() / len(counts),
            "popularity_bias@10": counts[listed].mean() / counts[events].mean(),
            "head_share@10": listed.isin(head).mean(),
        }
    )


def test_the_history_bands_add_up_to_the_whole():
    evaluation = pr.evaluate(log_of(ring_events()), ["pop", "markov"])
    bands = evaluation.slice_table("hr@10").filter(like="history", axis=0)
    assert bands.users.sum() == evaluation.protocol["users_scored"]
    assert np.average(bands.markov, weights=bands.users) == pytest.approx(evaluation.to_frame()["hr@10"]["markov"])
    with pytest.raises(pr.InputError, match="Unknown metric"):
        evaluation.slice_table("auc")
