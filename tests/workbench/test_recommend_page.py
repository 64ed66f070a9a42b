"""The Recommend page and the user's files, without a front end."""

import json

import pandas as pd
import pytest

import priorrec as pr
import priorrec_workbench as wb
from board_support import control, errors, move, text_of, tile, upload, view_with
from priorrec_workbench.pages import view_of
from priorrec_workbench.style import model_colour

ODD = b"who,what,size\na,x,1\na,y,2\nb,x,1\n"


def recommending(**settings):
    return view_with(wb.LogPanel, wb.RecommendPanel, **{"model": "counts"} | settings)


def uploads(work):
    return sorted(path.name for path in work.glob("uploads/*/*"))


def test_lists_are_the_librarys_for_a_user_and_for_a_built_history():
    view, model = recommending(), pr.make_model("counts").fit(pr.read_log("demo"))
    move(view, "user", " u7 ")
    assert view.recommendations.equals(model.recommend(["u7"]))
    assert view.tables["recommendations"]["Score"].tolist() == model.recommend(["u7"]).score.tolist()
    move(view, "whom", "history")
    for item in ("alder-tamper", "brisk-turntable", "alder-turntable"):
        move(view, "search", item.replace("-", " ").upper())
        assert list(control(view, "add").by_label.values()) == ["", item]
        move(view, "add", item)
    view.press("undo")
    assert view.recommendations.equals(model.recommend(history=["alder-tamper", "brisk-turntable"]))
    assert recommending().recommendations.equals(view.recommendations)


@pytest.mark.parametrize("name", ["counts", "ease"])
def test_the_only_item_of_a_history_is_every_reason(name):
    view = recommending(model=name, whom="history", built=["alder-tamper"])
    assert set(view.tables["recommendations"]["Because of"]) == {"Alder tamper"} and view.figures[0].data[0].x[0] > 0


def test_the_horizon_is_asked_of_one_fit_and_the_page_says_which_was_answered():
    class Clock(type(pr.make_model("pop"))):
        horizons = ("next", "later")

    model = Clock().fit(pr.read_log("demo"))
    view = view_with(wb.RecommendPanel(model=model))
    for horizon, words in (("next", "the event that follows"), ("later", "the weeks after")):
        move(view, "horizon", horizon)
        assert view.model is model and view.recommendations.attrs["horizon"] == horizon and words in text_of(view)


def test_business_rules_and_the_target_reach_the_list_and_the_export(work):
    view = recommending(rules=True, cap_by="brand", cap=1, predict="view", k=5)
    assert view.log.target == ("view",) and view.tables["recommendations"]["brand"].is_unique
    first = view.recommendations.item_id[0]
    upload(view, "exclude_upload", "barred.csv", f"user_id,item_id\nu1,{first}\n".encode())
    view.press("export")
    lists = pd.read_csv(work / "exports" / "recommendations-1.csv")
    assert first not in {*view.recommendations.item_id, *lists.query("user_id == 'u1'").item_id}
    assert first in set(lists.item_id) and lists.groupby("user_id").size().max() == 4
    move(view, "only", "no-such-item")
    assert "no-such-item" in errors(view)["only"]
    move(view, "only", first)
    assert view.recommendations.empty and "ruled out by your business rules" in text_of(view)
    assert "older settings" in control(view, "export").hint


def test_an_empty_list_gives_its_reason():
    frame = pd.DataFrame({"user": [1, 1, 2], "item": [5, 6, 5]})
    view = recommending(log=frame, model="pop")
    assert view.recommendations.empty and "all 2 items are already in the history" in text_of(view)


@pytest.mark.parametrize("question", ["bought_together", "similar_items", "best_users"])
def test_an_items_page_is_the_librarys(question):
    view = view_with(wb.ItemPanel, model="counts", question=question, item="alder-tamper")
    wanted = getattr(pr.make_model("counts").fit(pr.read_log("demo")), question)(["alder-tamper"], k=5)
    assert len(wanted) == 5 and view.related.equals(wanted)


def test_changing_the_log_starts_a_built_history_afresh(shop):
    view = recommending(whom="history", built=["alder-tamper"])
    move(view, "path", str(shop))
    assert errors(view) == {} and view.built == [] and "Find an item" in text_of(view)


def test_a_problem_is_shown_once_beside_its_control_and_goes_when_put_right():
    view = recommending(model="pop")
    move(view, "user", "nobody")
    assert list(errors(view)) == ["user"] and "nobody" in errors(view)["user"]
    move(view, "path", "no/such/file.csv")
    assert "no/such/file.csv" in errors(view)["path"]

    upload(view, "upload", "odd.csv", ODD)
    (message,) = errors(view).values()
    assert "odd.csv" in message and "uploads" not in message and "--user-col" not in message
    move(view, "user_col", "who")
    move(view, "item_col", "what")
    assert errors(view) == {} and "User, from who" in text_of(view)
    assert (tile(view, "Users")[0], tile(view, "Events")[0]) == ("2", "3")


def test_a_bad_or_a_different_file_never_replaces_a_good_one(shop, work):
    view = recommending()
    upload(view, "upload", "orders.csv", shop.read_bytes())
    upload(view, "items", "titles.csv", b"product_id,title\nitem-5,Five\n")
    for key, name, content in (
        ("upload", "orders.csv", b""),
        ("upload", "orders.csv", b"customer_id,product_id\n"),
        ("items", "titles.csv", b"\x00\x01\x02"),
    ):
        upload(view, key, name, content)
        assert list(errors(view)) == [key] and view.log.n_users == 200 and "Five" in view.log.catalog.titles
    upload(view, "upload", "orders.csv", ODD)
    upload(view, "upload", "orders.csv", shop.read_bytes())
    assert view["log"] == "orders.csv (uploaded)" and uploads(work) == ["orders.csv", "orders.csv", "titles.csv"]
    view.press("forget")
    assert uploads(work) == ["orders.csv"] and view["log"] == "demo"
    assert list(control(view, "log").by_label) == ["demo", "orders.csv (uploaded, 2)"]


def test_removing_a_path_from_the_list_leaves_the_file(shop):
    view = recommending(log=shop)
    assert view.log.n_users == 200
    view.press("forget")
    assert shop.exists() and view.log.name == "demo"


def test_the_log_and_its_corrections_follow_to_every_page_and_its_text_stays_text(shop):
    already_open = view_with(wb.GraphPanel)
    view = recommending(text=False)
    upload(view, "upload", "orders.csv", shop.read_bytes().replace(b"customer_id,product_id", b"who,what"))
    move(view, "user_col", "who")
    move(view, "item_col", "what")
    already_open.board.refresh()
    assert already_open.log.sha256 == view.log.sha256
    for other in (recommending(), view_of("prior"), view_of("graphs"), view_of("attention", user="c0")):
        assert other["log"] == "orders.csv (uploaded)" and errors(other) == {}
        drawn = text_of(other, tags=True) + json.dumps([json.loads(figure.to_json()) for figure in other.figures])
        assert "<img" not in drawn and ("&lt;img" in drawn) != ("target" in other.settings)


def test_exports_never_overwrite_and_titles_cannot_become_formulas(shop, work):
    view = recommending(model="markov", log=shop, text=False)
    upload(view, "items", "titles.csv", b"product_id,title\nitem-5,=1+1\nitem-6,Six\n")
    for k in (1, 3):
        view.set(k=k)
        view.press("export")
    first, second = (pd.read_csv(work / "exports" / f"recommendations-{number}.csv") for number in (1, 2))
    assert (len(first), len(second)) == (200, 600)
    assert set(first["title"][first["item_id"] == "item-5"]) == {"'=1+1"}


def test_a_saved_model_has_a_name_and_is_offered_wherever_one_is_chosen(shop):
    view = recommending(model="markov", log=shop, model_name="ring")
    wanted = view.recommendations
    view.press("save_model")
    other = view_of("recommend", log="demo", model="ring (saved)", rivals=["ring (saved)"])
    assert other.recommendations.equals(wanted) and "fitted on orders.csv" in text_of(other)
    for name, cause in (("ring", "already saved"), ("../out", "cannot be a name")):
        with pytest.raises(pr.InputError, match=cause):
            recommending(model="pop", model_name=name).press("save_model")
    view.press("drop_model")
    assert "ring (saved)" not in control(recommending(), "model").by_label


def test_compare_follows_the_metric_tests_the_best_and_marks_an_old_result(shop):
    twin = pr.make_model("markov", label="twin")
    view = view_with(wb.ComparePanel, log=shop, rivals=["pop", "markov"], metric="hr@1")
    view.press("compare")
    wanted, table = pr.evaluate(pr.read_log(shop), ["markov", "pop"]), view.tables["comparison"]
    assert list(view.figures[0].data[0].x) == wanted.to_frame()["hr@1"].tolist()
    assert list(view.figures[0].data[0].marker.color) == [model_colour("markov"), model_colour("pop")]
    difference = wanted.results[1]["difference"]
    assert table["HR@1 less markov's"][1] == difference["metrics"]["hr@1"] < 0
    assert table["Its 95% interval"][1] == "{:+.4f} to {:+.4f}".format(*difference["ci95"]["hr@1"])
    assert "markov has the best HR@1, 1.0000, and its lead is real" in text_of(view)
    view.set(rivals=["pop", "markov", twin])
    assert "older settings" in text_of(view) and view.evaluation is None
    view.press("compare")
    assert "cannot be told apart from twin" in text_of(view)
    assert len({model_colour(name) for name in pr.model_names()}) == len(pr.model_names())


def test_the_backtest_is_the_librarys_and_says_what_it_needs():
    view = view_with(wb.BacktestPanel, window="soon", cuts=2)
    assert list(errors(view)) == ["window"] and {"evidence", "trending"} <= set(view.backtest_models)
    view.set(window="14d", backtest_models=["pop", "markov"])
    view.press("backtest")
    wanted = pr.backtest(pr.read_log("demo"), ["pop", "markov"], "14d", 2)
    assert view.tables["windows"].equals(wanted.cut_table().reset_index())
    assert "Coverage" in view.tables["backtest"] and len(view.figures[1].data[0].y) == 2
    view.set(log=pd.DataFrame({"user": [1, 1], "item": [5, 6]}))
    assert "needs times" in text_of(view)
