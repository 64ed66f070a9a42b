"""New events join a log, against reading them all at once."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, write
from priorrec import InputError, read_log
from priorrec.data.new_events import with_new_events

COLUMNS = ["user", "item", "time", "event_type"]
ROWS = st.lists(
    st.tuples(st.sampled_from("uvw"), st.sampled_from("abcd"), st.integers(1, 4), st.sampled_from(["view", "buy"])),
    min_size=1,
    max_size=10,
)


def frame(rows):
    return pd.DataFrame(rows, columns=COLUMNS[: len(rows[0])])


def events(log):
    return log.to_frame().sort_values("user_id", kind="stable").to_numpy().tolist()


@given(ROWS, ROWS)
def test_an_update_gives_the_events_of_one_reading_and_moves_nothing(first, second):
    old, whole = read_log(frame(first)), read_log(frame(first + second))
    log = with_new_events(old, frame(second))
    assert events(log) == events(whole) == events(with_new_events(log, frame(second)))
    assert log.catalog.ids[: old.n_items].tolist() == old.catalog.ids.tolist()
    assert log.user_ids[: old.n_users].tolist() == old.user_ids.tolist()
    assert log.event_types[: len(old.event_types)] == old.event_types
    assert log.notes["update"]["events"] == whole.n_events - old.n_events
    assert log.histories.targets().lengths.sum() == log.to_frame()["event_type"].isin(log.target).sum()


def test_a_new_type_is_a_target_only_if_it_is_as_strong_as_one():
    log = with_new_events(
        read_log(frame([("u", "a", 1, "buy")])), frame([("u", "b", 2, "view"), ("u", "c", 3, "order")])
    )
    assert log.histories.is_target.tolist() == [True, False, True]


@pytest.mark.parametrize(("new", "expected"), [("d", "abcd"), ("a", "abca"), ("bcd", "abcd"), ("abcc", "abcc")])
def test_without_times_only_rows_that_go_over_the_end_again_are_held(new, expected):
    old = read_log(frame([("u", item) for item in "abc"]))
    log = with_new_events(old, frame([*(("u", item) for item in new), ("v", "a")]))
    assert histories(log) == {"u": list(expected), "v": ["a"]}


def test_a_days_file_is_read_as_the_log_was():
    header = "Kunde;session_id;Ware;Datum;rating\n"
    write("log.csv", header + "k;s;a;13/03/2024;5\nk;s;b;01/04/2024;5\n")
    old = read_log("log.csv", user_col="Kunde", item_col="Ware", min_rating=4)
    log = with_new_events(old, write("day.csv", header + "k;t;c;02/04/2024;5\nk;t;d;02/04/2024;1\n"))
    assert histories(log) == {"k": list("abc")}
    assert histories(with_new_events(log, write("quiet.csv", header))) == histories(log)
    assert histories(with_new_events(log, frame([("k", "e", 1_800_000_000)]).assign(rating=4))) == {"k": list("abce")}


def test_an_item_table_describes_new_items_and_keeps_the_old_ones():
    old = read_log(frame([(1, 10, 1)]), pd.DataFrame({"item": [10], "title": "Pot", "brand": "A"}))
    log = with_new_events(
        old, write("day.csv", "user,item,time\n2,20,2\n"), {"item": [20, 30], "title": ["Jug", "Cup"]}
    )
    assert log.catalog.given_ids.tolist() == [10, 20, 30] and log.given_user_ids.tolist() == [1, 2]
    assert log.catalog.titles.tolist() == ["Pot", "Jug", "Cup"]
    assert log.catalog.attributes["brand"].tolist() == ["A", "", ""]


@pytest.mark.parametrize(
    ("width", "new", "options", "message"),
    [
        (3, [("u", "c")], {}, "new events have none"),
        (4, [("u", "c", 3)], {}, "has event types"),
        (3, [("u", "c", 3, "view"), ("u", "d", 4, "buy")], {}, "has no event types"),
        (3, [("u", "c", 3)], {"min_item_events": 2}, "settled when the model was fitted"),
        (3, [("", "c", 3)], {}, "no events left"),
    ],
)
def test_events_that_cannot_join_are_refused(width, new, options, message):
    old = read_log(frame([row[:width] for row in [("u", "a", 1, "view"), ("u", "b", 2, "buy")]]))
    with pytest.raises(InputError, match=message):
        with_new_events(old, frame(new), **options)
