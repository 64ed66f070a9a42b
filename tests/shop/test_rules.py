"""Rules for each user, caps, strangers and seen items, against plain loops over whole lists."""

from collections import Counter

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr

USERS = [7, 3, 11]
some_items = st.sets(st.integers(1000, 1149), max_size=140)


def lists_of(table):
    return table.groupby("user_id", sort=False).item_id.agg(list).to_dict()


@given(
    some_items,
    some_items,
    st.dictionaries(st.sampled_from(["brand", "category"]), st.integers(1, 4)),
    st.integers(1, 30),
)
def test_a_list_is_the_first_items_of_the_plain_list_that_pass(model, products, barred, others_barred, cap, k):
    rules, groups = {7: barred, 11: others_barred}, products.set_index("item_id").to_dict("index")
    found = lists_of(model.recommend(USERS, k=k, exclude=rules, cap=cap))
    for user, plain in lists_of(model.recommend(USERS, k=999)).items():
        expected, counts = [], Counter()
        for item in plain:
            own = [(column, groups[item][column]) for column in cap if groups[item][column]]
            if item not in rules.get(user, ()) and all(counts[group] < cap[group[0]] for group in own):
                expected.append(item)
                counts.update(own)
        assert found.get(user, []) == expected[:k]


def test_a_cap_that_no_list_can_fill_gives_the_longest_there_is(model):
    table = model.recommend(k=10, cap={"Category": 1})
    assert set(table.groupby("user_id").size()) == {6}
    assert table.attrs["short_lists"] == model.log.n_users


def test_only_gives_each_user_their_own_items_in_the_order_of_rank(model, events):
    bought = events.query("user_id == 7").item_id.iloc[0]
    unseen = sorted(set(events.item_id) - set(events.query("user_id in @USERS").item_id))
    own = {7: unseen[:40], 3: unseen[50:52]}
    table = model.recommend(USERS, k=5, only={7: [*own[7], bought, "gone"], 3: own[3]}, exclude=[unseen[50]])
    assert lists_of(table) == {7: lists_of(model.rank(own))[7][:5], 3: [unseen[51]]}
    assert table.attrs["short_lists"] == 2


@pytest.mark.parametrize(
    "as_table",
    [
        list,
        dict,
        pd.DataFrame,
        lambda pairs: pd.DataFrame(pairs).to_numpy(),
        lambda pairs: pd.DataFrame(pairs, columns=["who", "what"]),
        lambda pairs: pd.DataFrame(pairs, columns=["Customer ID", "SKU"]).iloc[:, ::-1].astype(float),
        lambda pairs: pd.DataFrame(pairs, columns=["user_id", "item_id"]).set_index("user_id"),
        lambda pairs: pl.DataFrame(pairs, ["user", "item"], orient="row"),
    ],
)
def test_every_form_of_table_applies_each_row_to_its_own_user(markov, as_table):
    plain = lists_of(markov.recommend(USERS, k=4))
    pairs = [(7, plain[7][0]), (3, plain[11][0]), (3, plain[3][0])]
    found = lists_of(markov.recommend(USERS, k=3, exclude=as_table(pairs)))
    assert found == {7: plain[7][1:], 3: plain[3][1:], 11: plain[11][:3]}


def test_a_stock_table_applies_to_everyone_though_its_quantities_look_like_users(markov):
    stock = pd.DataFrame({"item_id": [1001, 1002], "left": [7, 3]})
    assert lists_of(markov.recommend([11], only=stock, seen="kept"))[11] in ([1001, 1002], [1002, 1001])


def test_a_stranger_in_a_batch_gets_the_list_for_an_empty_history(model):
    table = model.recommend([7, 999, 3], k=4, exclude={999: [1000]})
    assert lists_of(table)[999] == model.recommend(history=[], k=4, exclude=[1000]).item_id.tolist()
    assert lists_of(table[~table.stranger]) == lists_of(model.recommend([7, 3], k=4))
    assert (table.attrs["strangers"], table.user_id.dtype) == (1, "int64")
    assert model.recommend([7, "nobody"], k=1).user_id.tolist() == [7, "nobody"]
    with pytest.raises(pr.InputError, match="Unknown user '999'"):
        model.recommend([999])


def test_nobody_gets_an_empty_table(model):
    for options in ({}, {"cap": {"brand": 1}, "reasons": True}, {"only": {7: [1000]}}):
        assert model.recommend([], **options).empty


@pytest.mark.parametrize("name", ["pop", "evidence-zero", "ranker", "srpfn"])
@pytest.mark.parametrize("rebuys", [False, True])
def test_what_was_viewed_stays_eligible_and_what_was_bought_only_if_people_rebuy(name, rebuys):
    steps = [("sofa", "view"), ("lamp", "view"), ("sofa", "purchase"), *[("sofa", "purchase")] * rebuys]
    rows = [(user, item, 1000 * at, kind) for user in "abc" for at, (item, kind) in enumerate(steps)]
    log = pr.read_log(pd.DataFrame(rows, columns=["user", "item", "time", "event_type"]), target="purchase")
    offered = pr.make_model(name).fit(log).recommend(["a"]).item_id
    assert sorted(offered) == ["lamp", "sofa"][: 1 + rebuys]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cap": {"colour": 1}}, "Choose from: .*brand"),
        ({"cap": {"brand": 0}}, "at least 1"),
        ({"cap": {"brand": 1.5}}, "whole number"),
        ({"cap": 2}, "as in"),
        ({"exclude": [(7, 1000, 1)]}, "one user and one item"),
        ({"exclude": pd.DataFrame({"user": [7, None], "item": [1000, 1001]})}, "no user"),
        ({"exclude": {7: [1000]}, "history": [1001]}, "needs users"),
    ],
)
def test_rules_that_cannot_apply_are_refused(markov, options, message):
    with pytest.raises(pr.InputError, match=message):
        markov.recommend(**options)
