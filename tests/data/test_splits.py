"""Histories and splits against plain Python lists."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories
from priorrec import InputError, read_log
from priorrec.data.clock import SECOND
from priorrec.data.histories import Histories
from priorrec.data.splits import shuffle_ties, split_log

LISTS = st.lists(st.lists(st.integers(0, 5), max_size=6), min_size=1, max_size=6)


def as_lists(batch):
    return [batch[row].tolist() for row in range(len(batch))]


def log_of(rows):
    return read_log(pd.DataFrame(rows, columns=["user", "item", "time"]))


def named(batch, log):
    return [[log.catalog.ids[item] if item >= 0 else None for item in row] for row in as_lists(batch)]


@given(LISTS, st.integers(1, 4))
def test_histories_behave_like_lists(rows, count):
    batch = Histories.from_lists(rows)
    assert as_lists(batch.tail(count)) == [row[-count:] for row in rows]
    assert as_lists(batch.drop_last(count)) == [row[:-count] for row in rows]
    assert as_lists(batch.take(np.arange(len(rows))[::-1])) == rows[::-1]
    assert batch.padded(count).tolist() == [([-1] * count + row)[-count:] for row in rows]
    assert batch.matrix(6).toarray().tolist() == [[row.count(item) for item in range(6)] for row in rows]
    assert batch.contains(np.arange(len(rows)), np.array(count)).tolist() == [count in row for row in rows]
    assert batch.repeat_share == sum(len(row) - len(set(row)) for row in rows) / max(sum(map(len, rows)), 1)


@given(LISTS)
def test_leave_one_out(rows):
    rows = [[str(item) for item in row] for row in [[0, 1, 2], *rows] if row]
    split = split_log(log_of([(user, item, at) for user, row in enumerate(rows) for at, item in enumerate(row)]))
    fitted = [row[:-2] if len(row) >= 3 else row for row in rows]
    known, scored = {item for row in fitted for item in row}, [row for row in rows if len(row) >= 3]
    assert list(histories(split.train).values()) == fitted
    assert set(split.train.catalog.ids) == known
    assert named(split.test.targets, split.train) == [[row[-1] if row[-1] in known else None] for row in scored]
    assert named(split.test.histories, split.train) == [[item for item in row[:-1] if item in known] for row in scored]


def test_temporal_fits_nothing_from_after_the_cut_off():
    split = split_log(log_of([(time % 4, time % 7, time) for time in range(100)]), "temporal")
    assert split.train.histories.times.max() == 79 * SECOND
    assert (split.test.targets.times / SECOND).tolist() == [92, 93, 90, 91]


def test_next_basket_holds_out_the_whole_last_timestamp():
    split = split_log(log_of([*zip("uuuuvv", "abcdcd", [1, 2, 3, 3, 3, 3], strict=True)]), "next-basket")
    assert histories(split.train) == {"u": ["a"], "v": ["c", "d"]}
    assert [sorted(row) for row in named(split.test.targets, split.train)] == [["c", "d"]]


def test_shuffling_moves_events_only_within_their_timestamp():
    shuffled = [int(item) for item in histories(shuffle_ties(log_of([("u", at, at // 10) for at in range(30)])))["u"]]
    assert shuffled != sorted(shuffled) == list(range(30))
    assert [item // 10 for item in shuffled] == [at // 10 for at in range(30)]


def test_a_log_too_short_to_score_says_what_it_needs():
    with pytest.raises(InputError, match="at least three events"):
        split_log(log_of([("u", "a", 1), ("u", "b", 2)]))
