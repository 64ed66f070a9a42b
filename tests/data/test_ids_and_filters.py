from collections import Counter
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, write
from priorrec import InputError, load, make_model, read_log
from priorrec.data.catalog import Catalog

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


@pytest.mark.parametrize("empty", ["NULL", "\\N", "null", "None", "nan", "<NA>"])
def test_a_databases_null_is_empty_however_rare(empty):
    log = read_log(write("log.csv", f"user,item\n1,10\n1,20\n1,10\n{empty},10\n1,{empty}\n"))
    assert histories(log) == {"1": ["10", "20", "10"]}
    assert log.notes["dropped"] == {"no user or no item": 2}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["7.00", "8.00", "NULL"], ["7", "8"]),
        (["7,000", "8,000"], ["7", "8"]),
        (["7", "7.0", "-8.00"], ["7", "7", "-8"]),
        (["999", "1,000", "12,345,678"], ["999", "1000", "12345678"]),
        (["1", "1.000"], ["1", "1.000"]),
        (["7.00", "7.50"], ["7.00", "7.50"]),
        ([Decimal("7.00"), Decimal("0.00")], ["7", "0"]),
        (["caf\u00e9 noir", "cafe\u0301 noir", "caf\u00e9\u00a0noir\u00a0"], ["caf\u00e9 noir"] * 3),
    ],
)
def test_spellings_of_one_id(items, expected):
    assert histories(read_log(pd.DataFrame({"user": "u", "item": items}))) == {"u": expected}


def test_an_id_is_found_in_any_spelling_whichever_was_stored():
    spellings = ["caf\u00e9 noir", "cafe\u0301\u00a0noir"]
    for stored in spellings:
        assert Catalog(np.array(["x", stored], object)).positions([*spellings, "cafe noir"]).tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([3, 1, 2]),
        pd.Series([3, 1, 2], dtype="int32"),
        pd.Series([2**64 - 1, 1, 2], dtype="uint64"),
        pd.Series([3.0, 1.0, 2.5]),
        pd.Series(["3", "01", "2"]),
        pd.Series([Decimal("3.00"), Decimal("1.00"), Decimal("2.00")]),
        pd.Series([UUID(int=number) for number in (3, 1, 2)]),
        pd.Series([b"c", b"a", b"b"]),
    ],
)
def test_ids_come_back_in_the_type_that_they_came_in(ids):
    model = make_model("pop").fit(read_log(pd.DataFrame({"user": ids, "item": ids})))
    model.save("model")
    for fitted in (model, load("model")):
        for frame in (fitted.recommend(ids, seen="kept"), fitted.log.to_frame()):
            assert frame["user_id"].dtype == frame["item_id"].dtype == ids.dtype
            assert set(frame["user_id"]) == set(frame["item_id"]) == set(ids)
        assert set(fitted.similar_items(ids[0])["item_id"]) == set(ids[1:])


def test_an_item_file_may_add_ids_of_another_kind():
    events = pd.DataFrame({"user": [1], "item": pd.Series([7], dtype="int8")})
    for extra in (1000, "x7", "007"):
        catalog = read_log(events, pd.DataFrame({"item": ["7", str(extra)], "title": "Mug"})).catalog
        assert set(catalog.given_ids) == {7, extra}
