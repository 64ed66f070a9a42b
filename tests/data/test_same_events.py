"""The same events give the same log and the same lists, however the rows were ordered or doubled."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories
from priorrec import make_model, read_log
from small_logs import ring_events

KINDS = ["view", "cart", "purchase"]
RING = pd.DataFrame(ring_events(40, 20), columns=["user", "item", "time"])


@pytest.mark.parametrize("name", ["markov", "ease", "svd"])
def test_shuffled_and_doubled_rows_give_the_same_lists(name):
    clean, messy = read_log(RING), read_log(pd.concat([RING, RING[::7]]).sample(frac=1, random_state=0))
    assert messy.sha256 == clean.sha256
    assert messy.notes["dropped"] == {"the user, item and time of another row": len(RING[::7])}
    pd.testing.assert_frame_equal(*(make_model(name).fit(log).recommend() for log in (messy, clean)))


def test_users_are_in_the_order_that_people_sort_them():
    users = ["2", "007", "7", "10", "ann", "bo", "u2", "u10"]
    assert read_log(pd.DataFrame({"user": users[::-1], "item": "a"})).user_ids.tolist() == users


@given(st.lists(st.tuples(st.sampled_from("uv"), st.sampled_from("abc"), st.integers(1, 3), st.sampled_from(KINDS))))
def test_merging_against_brute_force(rows):
    rows, strongest = [("u", "a", 1, "view"), *rows], {}
    for *event, kind in rows:
        strongest[*event] = max(kind, strongest.get((*event,), kind), key=KINDS.index)
    expected = sorted(([*event, kind] for event, kind in strongest.items()), key=lambda row: (row[0], row[2]))
    log = read_log(pd.DataFrame(rows, columns=["user", "item", "time", "event_type"]))
    assert log.to_frame().to_numpy().tolist() == expected
    assert sum(log.notes["dropped"].values()) == len(rows) - len(expected)


def test_repeats_stay_without_times_or_when_asked():
    frame = pd.DataFrame({"user": "u", "item": list("aab"), "time": 5})
    assert histories(read_log(frame)) == {"u": list("ab")}
    assert histories(read_log(frame, doubles="kept")) == histories(read_log(frame, time_col="none")) == {"u": [*"aab"]}


def test_titles_from_the_log_itself_do_not_follow_the_order_of_its_rows():
    frame = pd.DataFrame({"user": range(3), "item": "a", "description": ["wet", "Mug", "Mug"]})
    assert [read_log(rows, rows).catalog.titles[0] for rows in (frame, frame[::-1])] == ["Mug", "Mug"]
