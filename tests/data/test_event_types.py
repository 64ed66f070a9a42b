"""Types of event, what is predicted, and rows that show no interest."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, priorrec, write
from priorrec import InputError, load, make_model, read_log
from priorrec.data.reading import reading_remarks
from priorrec.data.splits import hold_out_last, split_log


def typed(kinds, column="event_type", **options):
    """One user, whose items are the row numbers."""
    steps = range(len(kinds))
    return read_log(pd.DataFrame({"user": "u", "item": steps, "time": steps, column: kinds}), **options)


@pytest.mark.parametrize(
    ("column", "weakest_first"),
    [
        ("event_type", ["view", "watch", "like", "cart", "purchase"]),
        ("event", ["view", "addtocart", "transaction"]),
        ("type", ["clicks", "carts", "orders"]),
        ("behavior_type", ["pv", "fav", "cart", "buy"]),
        ("event_name", ["view_cart", "add_to_wishlist", "add_to_cart", "begin_checkout", "purchase"]),
        ("Action", ["product viewed", "review", "checkout started", "order completed"]),
    ],
)
def test_types_are_ordered_by_strength_and_purchases_are_the_target(column, weakest_first):
    log = typed([name.upper() for name in reversed(weakest_first)], column)
    assert log.event_types == tuple(weakest_first) and log.target == (weakest_first[-1],)
    assert log.histories.is_target.tolist() == [True] + [False] * (len(weakest_first) - 1)
    assert f"Predicting {weakest_first[-1]} (" in reading_remarks(log)[-1]


def test_a_column_that_may_be_about_the_item_needs_the_usual_words():
    assert typed(["Movie", "Series"], "type").event_types == ()
    assert typed(["Movie", "Series"], "type", type_col="type").event_types == ("movie", "series")
    assert typed(["view", "purchase"], type_col="none").histories.types is None


@pytest.mark.parametrize(
    ("counts", "target"),
    [
        ({"view": 50, "like": 5, "comment": 5}, ("view", "comment", "like")),
        ({"view": 300, "cart": 10, "purchase": 1}, ("cart", "purchase")),
        ({"view": 300, "purchase": 1}, ("view", "purchase")),
        ({"view": 60_000, "purchase": 500}, ("purchase",)),
    ],
)
def test_the_default_widens_when_purchases_are_rare_or_absent(counts, target):
    assert typed([name for name, count in counts.items() for _ in range(count)]).target == target


def test_a_target_by_name():
    kinds = ["clicks", "carts", "orders"]
    assert typed(kinds, target="purchase").target == ("orders",)
    assert typed(kinds, target="Carts, orders").target == typed(kinds, target=["orders", "cart"]).target
    assert typed(kinds, target="all").histories.is_target is None
    assert typed(kinds, target="all").sha256 != typed(kinds).sha256
    with pytest.raises(InputError, match=r"no events of type 'like'.*clicks, carts, orders or all"):
        typed(kinds, target="like")
    with pytest.raises(InputError, match="no event types"):
        typed(kinds, type_col="none", target="orders")
    typed(kinds).to_frame().to_csv("log.csv")
    assert "Predicting carts (33.3% of events)" in priorrec("describe", "log.csv", "--target", "carts").err


@pytest.mark.parametrize(
    "kind", ["remove_from_cart", "RemoveFromCart", "Product Removed", "dislike", "unlike", "return", "Order Refunded",
             "thumbs_down", "order_cancelled", "impression", "view_item_list", "skip"],
)  # fmt: skip
def test_a_type_that_shows_no_interest_is_dropped_and_never_a_default_target(kind):
    log = typed(["view", kind, "like"])
    assert histories(log) == {"u": ["0", "2"]} and list(log.notes["dropped"].values()) == [1]
    assert log.event_types == ("view", "like")
    assert typed(["view", kind, "like"], no_interest="kept").histories.is_target.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Financial Status", ["paid", "voided", "partially_refunded"]),
        ("order_status", ["delivered", "Canceled", "shipped"]),
        ("status", ["wc-completed", "wc-refunded", None]),
        ("return_status", ["Not Returned", "Returned", ""]),
        ("cancelled_at", [None, "2024-03-02 11:00", "0000-00-00 00:00:00"]),
        ("is_returned", [False, True, False]),
        ("refunded", ["no", "yes", "no"]),
        ("click", [1, 0, 1]),
        ("is_click", ["TRUE", "FALSE", "TRUE"]),
        ("label", [1.0, -1.0, 1.0]),
        ("clicks", [3, 0, 1]),
        ("state", ["Not cancelled", "Cancelled (by customer)", "return rejected"]),
        ("amount", ["$5.00", "-$5.00", "-0.00"]),
        ("quantity", [1, -1, 2.5]),
    ],
)
def test_a_column_that_shows_no_interest(column, values):
    log = typed(values, column)
    assert histories(log) == {"u": ["0", "2"]} and list(log.notes["dropped"].values()) == [1]
    assert typed(values, column, no_interest="kept").n_events == 3


def test_flags_give_types_and_a_purchase_needs_no_click():
    log = read_log(write("log.csv", "user,item,click,purchase\nu,a,1,0\nu,b,0,0\nu,c,0,1\n"))
    assert log.to_frame().to_numpy().tolist() == [["u", "a", "click"], ["u", "c", "purchase"]]


def test_the_status_on_an_orders_first_line_holds_for_all_its_lines():
    lines = ["#1,a,voided,mug", "#1,a,,pot", "#2,a,paid,jug", "#2,a,,cup"]
    for rows in (lines, lines[::-1]):
        log = read_log(write("log.csv", "\n".join(["Name,Email,Financial Status,Lineitem name", *rows])))
        assert sorted(log.catalog.ids) == ["cup", "jug"]


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), max_size=5))
def test_only_targets_are_held_out_and_nothing_after_them_is_known(rows):
    rows = [[False, True, True], *rows]
    events = [(u, at, at, "buy" if buy else "view") for u, row in enumerate(rows) for at, buy in enumerate(row)]
    log = read_log(pd.DataFrame(events, columns=["user", "item", "time", "event_type"]))
    bought = [[at for at, buy in enumerate(row) if buy] for row in rows]
    for name, earliest in (("leave-one-out", 2), ("next-basket", 1)):
        split = split_log(log, name)
        scored = {user: places for user, places in enumerate(bought) if places and places[-1] >= earliest}
        assert split.test.histories.users.tolist() == list(scored)
        fitted = [min([at for at in scored.get(u, [])[-2:] if at] or [len(row)]) for u, row in enumerate(rows)]
        assert split.train.histories.lengths.tolist() == fitted
        known = split.train.catalog.positions([places[-1] for places in scored.values()])
        assert split.test.targets.items.tolist() == known.tolist()
    _, holdout = hold_out_last(log)
    assert holdout.targets.is_target.all()
    assert holdout.histories.lengths.tolist() == [places[-1] for places in bought if places and places[-1]]


def test_the_temporal_split_asks_for_the_first_target_after_the_cut():
    split = split_log(typed(["view"] * 97 + ["purchase", "view", "purchase"]), "temporal")
    assert split.test.targets.times.tolist() == [97 * 10**6] and split.valid is None


def test_a_saved_model_keeps_types_and_reads_a_newer_log_in_its_own_terms():
    make_model("pop").fit(typed(["view", "cart", "purchase"], target="cart")).save("model")
    log = load("model").log
    assert log.sha256 == typed(["view", "cart", "purchase"], target="cart").sha256
    newer = typed(["purchase", "add_to_basket", "click"])
    moved = log.translate(newer.histories, newer)
    assert (moved.types.tolist(), moved.is_target.tolist()) == ([2, 1, 0], [False, True, False])
