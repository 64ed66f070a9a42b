from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorrec import read_log
from priorrec.data.histories import Histories
from priorrec.data.splits import Holdout, split_log
from priorrec.studies.variations import SHUFFLE_WINDOW, cut_log, shuffle_histories, thin_training
from small_logs import log_of, ring_events


def shuffled(rows, shuffle, seed=0):
    holdout = Holdout(Histories.from_lists(rows), Histories.from_lists([[0]] * len(rows)))
    histories = shuffle_histories(holdout, shuffle, seed).histories
    return [histories[row].tolist() for row in range(len(rows))]


@given(st.lists(st.lists(st.integers(0, 99), max_size=70), min_size=1, max_size=5), st.integers(0, 9))
def test_shuffles_move_items_only_within_a_history_s_window(rows, seed):
    assert shuffled(rows, "none", seed) == rows
    for row, partly, wholly in zip(
        rows, *(shuffled(rows, how, seed) for how in ("all but the last", "all")), strict=True
    ):
        assert sorted(partly) == sorted(wholly) == sorted(row)
        assert partly[-1:] == row[-1:]
        assert partly[:-SHUFFLE_WINDOW] == wholly[:-SHUFFLE_WINDOW] == row[:-SHUFFLE_WINDOW]


@pytest.mark.parametrize(("shuffle", "row"), [("all", [0, 1, 2]), ("all but the last", [0, 1, 2, 3])])
def test_every_order_is_equally_likely(shuffle, row):
    orders = Counter(map(tuple, shuffled([row] * 6000, shuffle)))
    assert len(orders) == 6
    assert all(count == pytest.approx(1000, abs=120) for count in orders.values())


def test_a_cut_gives_disjoint_logs_of_whole_histories():
    log = read_log("demo")
    pieces = cut_log(log, 300, 1000, seed=0)
    assert [piece.n_users for piece in pieces] == [300] * 4
    assert len({user for piece in pieces for user in piece.user_ids}) == 1200
    events = log.to_frame()
    expected = events[events["user_id"].isin(pieces[1].user_ids)].reset_index(drop=True)
    assert pieces[1].to_frame().equals(expected)
    assert cut_log(log, 10**6, 1000, seed=0) == [log]


def test_thinning_hides_users_from_the_fit_and_its_validation_but_scores_them_all():
    split = split_log(log_of(ring_events(n_users=2000)))
    small, large = thin_training(split, 0.1, seed=0), thin_training(split, 0.3, seed=0)
    assert (small.train.n_users, len(small.valid), large.train.n_users) == (200, 200, 600)
    assert set(small.train.user_ids) < set(large.train.user_ids)
    assert np.array_equal(small.test.histories.items, split.test.histories.items)
    assert np.array_equal(small.test.targets.items, split.test.targets.items)
    known = np.flatnonzero(small.test.histories.users >= 0)
    assert len(known) == 200
    for row in known:
        own = small.train.histories[small.test.histories.users[row]]
        assert np.array_equal(own, small.test.histories[row][:-1])
