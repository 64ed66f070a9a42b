from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, write
from priorrec import InputError, make_model, read_log

IDS = ["007", "7", "NA", "000255478X", "null", "1e3", "1.10", "1.1", "9007199254740993", "9007199254740992"]


@pytest.mark.parametrize(("header", "row"), [("user,item\n", "{0},{0}\n"), ("", '{{"user": "{0}", "item": "{0}"}}\n')])
def test_ids_stay_distinct_and_as_given(header, row):
    log = read_log(write("log", header + "".join(map(row.format, IDS))))
    assert histories(log) == {name: [name] for name in IDS}


@pytest.mark.parametrize("empty", ["", " ", "NA", "NULL"])
def test_rows_without_a_user_never_become_one_giant_user(empty):
    log = read_log(write("log.csv", "user,item\n1,a\n1,b\n2,a\n2,\n" + f"{empty},c\n" * 5))
    assert histories(log) == {"1": ["a", "b"], "2": ["a"]}
    assert log.notes["dropped"] == {"no user or no item": 6}
    assert log.n_items == 2


def test_rows_without_an_item_never_become_the_most_popular_one():
    log = read_log(write("log.csv", "user,item\n1,NULL\n1,a\n2,NULL\n2,a\n2,NULL\n"))
    assert histories(log) == {"1": ["a"], "2": ["a"]}
    assert log.notes["dropped"] == {"no user or no item": 3}


def test_ids_may_have_brackets_and_commas():
    ids = ["[REC]", "{3F2504E0-4F89}", "Fly, The"]
    for items in (ids, ids[:1], ids[1:2], ids[2:]):
        assert histories(read_log(pd.DataFrame({"user": "u", "item": items}))) == {"u": items}


def test_gaps_in_a_frame_are_dropped_and_its_floats_are_whole_ids():
    log = read_log(pd.DataFrame({"user": [1, None, 2], "item": ["a", "b", None]}))
    assert histories(log) == {"1": ["a"]}


def test_headers_of_joined_files_are_not_events():
    assert histories(read_log(write("log.csv", "user,item\n1,a\n" + "\ufeffuser,item\n1,b\n"))) == {"1": ["a", "b"]}


def test_repeats_are_kept_unless_asked():
    frame = pd.DataFrame({"user": "u", "item": list("ABA")})
    assert histories(read_log(frame)) == {"u": list("ABA")}
    assert histories(read_log(frame, repeats="dropped")) == {"u": list("AB")}


@pytest.mark.parametrize("options", [{"min_rating": 3.5}, {"min_user_events": 2}])
def test_a_user_whom_a_filter_removed_is_told_so(options):
    log = read_log(write("log.csv", "user;item;rating\n1;a;5\n1;b;3,5\n2;a;3\n"), **options)
    assert histories(log) == {"1": ["a", "b"]}
    model = make_model("pop").fit(log)
    with pytest.raises(InputError, match="removed by a filter"):
        model.recommend([2])
    with pytest.raises(InputError, match="Unknown user"):
        model.recommend([3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,item\n1,a\n", "no rating"),
        ("user,item,rating\n1,a,good\n", "'good'"),
        ("user,item,rating\n1,a,1\n", "below 4"),
    ],
)
def test_a_rating_filter_that_cannot_work(content, message):
    with pytest.raises(InputError, match=message):
        read_log(write("log.csv", content), min_rating=4)


def one_pass(events, per_user, per_item):
    users, items = Counter(user for user, _ in events), Counter(item for _, item in events)
    return [(user, item) for user, item in events if users[user] >= per_user and items[item] >= per_item]


@given(
    st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("tuvwxyz")), min_size=12, max_size=30),
    st.integers(2, 4),
    st.integers(1, 4),
    st.sampled_from(["iterated", "one-pass"]),
)
def test_k_core_against_brute_force(events, per_user, per_item, core):
    expected = events
    for _ in range(len(events) if core == "iterated" else 1):
        expected = one_pass(expected, per_user, per_item)
    frame, options = pd.DataFrame(events, columns=["user", "item"]), {"min_user_events": per_user, "core": core}
    if not expected:
        with pytest.raises(InputError, match="No events are left"):
            read_log(frame, min_item_events=per_item, **options)
        return
    log = read_log(frame, min_item_events=per_item, **options)
    assert histories(log) == {user: [item for owner, item in expected if owner == user] for user, _ in expected}
    assert log.n_items == len({item for _, item in expected})
    assert sum(log.notes["dropped"].values()) == len(events) - len(expected)


def test_one_pass_and_iterated_differ():
    frame = pd.DataFrame({"user": list("aabbcc"), "item": list("xyxyxz")})
    options = {"min_user_events": 2, "min_item_events": 2}
    assert read_log(frame, **options).n_events == 4
    assert read_log(frame, **options, core="one-pass").n_events == 5
