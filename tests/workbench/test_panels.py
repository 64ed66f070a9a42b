"""The panels without a front end."""

import html
import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import priorrec as pr
from board_support import errors, figures, press, text_of, tile
from priorrec.models.srpfn.view import prompt_layout
from priorrec.priors.reference import real_statistics
from priorrec.studies.frames import benchmark_frame, study_summaries
from priorrec_workbench import prior_settings
from priorrec_workbench.board import Board
from priorrec_workbench.controls import Slider
from priorrec_workbench.pages import PAGES, board_of
from priorrec_workbench.panels.pretrain import MODEL_TITLES
from priorrec_workbench.style import model_colour
from priorrec_workbench.workspace import keep_upload


@pytest.mark.parametrize("page", PAGES)
def test_a_page_draws_at_once_with_named_axes_and_its_python_runs(page, work):
    board = board_of(page).open()
    assert errors(board) == []
    assert figures(board)
    for figure in figures(board):
        assert figure.layout.yaxis.visible is False or figure.layout.yaxis.title.text or figure.layout.xaxis.title.text
    for code in re.findall(r'in Python</summary><div class="wb-listing">(.*?)</div>', text_of(board, tags=True)):
        exec(html.unescape(code.replace("<br>", "\n")), {})
    assert not work.exists()


@pytest.mark.parametrize("page", ["recommend", "graphs", "attention"])
def test_sliders_work_at_both_ends(page):
    board = board_of(page).open()
    sliders = [control for card in board.cards for control in card.controls if isinstance(control, Slider)]
    for end in (0, -1):
        for slider in sliders:
            board.change(slider.key, slider.values[end])
        assert errors(board) == []


def test_recommendations_are_the_librarys_for_a_user_and_for_a_built_history():
    board, model = board_of("recommend").open(), pr.EvidencePFN().fit(pr.read_log("demo"))

    def shown():
        return [title.lower() for title in re.findall(r'<td class="wb-strong">(.*?)<', text_of(board, tags=True))]

    board.change("user", " u7 ")
    assert shown() == model.recommend(["u7"]).item_id.str.replace("-", " ").tolist()
    board.change("whom", "history")
    for item in ("alder-tamper", "brisk-turntable", "alder-turntable"):
        board.change("search", item.replace("-", " ").upper())
        board.change("add", item)
    press(board, "undo")
    wanted = model.recommend(history=["alder-tamper", "brisk-turntable"])
    assert shown() == wanted.item_id.str.replace("-", " ").tolist()


def test_the_later_horizon_reaches_the_model_and_the_python_view():
    board = board_of("recommend").open()
    board.change("horizon", "later")
    wanted = pr.EvidencePFN(horizon="later").fit(pr.read_log("demo")).recommend(["u1"])
    assert f"{wanted.score[0]:.2f}" in text_of(board) and "horizon='later'" in text_of(board)


def test_a_problem_is_shown_once_and_goes_when_put_right():
    board = board_of("recommend", model="pop").open()
    board.change("user", "nobody")
    assert len(errors(board)) == 1 and "nobody" in errors(board)[0]
    board.change("path", "no/such/file.csv")
    assert "no/such/file.csv" in errors(board)[0]

    board.change("upload", keep_upload("odd.csv", b"who,what,size\na,x,1\na,y,2\nb,x,1\n"))
    (message,) = errors(board)
    assert "odd.csv" in message and "priorrec-uploads" not in message and "--user-col" not in message
    board.change("user_col", "who")
    board.change("item_col", "what")
    assert errors(board) == []
    assert (tile(board, "Users"), tile(board, "Events")) == ("2", "3")
    assert "User, from who" in text_of(board)

    board.change("items", keep_upload("titles.bin", b"\x00\x01\x02"))
    assert len(errors(board)) == 1
    press(board, "no_items")
    assert errors(board) == []


def test_an_upload_is_offered_on_every_page_and_its_text_stays_text(shop, hostile_title):
    board_of("recommend", model="pop").open().change("upload", keep_upload("orders.csv", shop.read_bytes()))
    for page in ("recommend", "prior", "graphs", "attention"):
        board = board_of(page, log="orders.csv (uploaded)", user="c1").open()
        assert board.settings["log"] == "orders.csv (uploaded)"
        assert errors(board) == []
        drawn = text_of(board, tags=True) + json.dumps([json.loads(figure.to_json()) for figure in figures(board)])
        assert "<img" not in drawn
        assert ("&lt;img src=x" in drawn) == (page != "prior")


def test_exports_never_overwrite_and_titles_cannot_become_formulas(shop, work):
    board = board_of("recommend", model="markov", text=False).open()
    board.change("path", str(shop))
    board.change("items", keep_upload("titles.csv", b"product_id,title\nitem-5,=1+1\nitem-6,Six\n"))
    for k in (1, 3):
        board.change("k", k)
        press(board, "export")
    first, second = (pd.read_csv(work / "exports" / f"recommendations-{number}.csv") for number in (1, 2))
    assert (len(first), len(second)) == (200, 600)
    assert set(first["title"][first["item_id"] == "item-5"]) == {"'=1+1"}


def test_compare_shows_the_evaluators_figures_in_the_models_colours():
    board = board_of("recommend", model="pop", rivals=["pop", "markov"]).open()
    press(board, "compare")
    bars, wanted = figures(board)[-1].data[0], pr.evaluate(pr.read_log("demo"), ["markov", "pop"]).to_frame()
    assert list(bars.x) == wanted["ndcg@10"].tolist()
    assert list(bars.marker.color) == [model_colour("markov"), model_colour("pop")]
    assert len({model_colour(name) for name in pr.model_names()}) == len(pr.model_names())


def test_match_moves_the_sliders_to_a_stored_target():
    board, target = board_of("prior", log="luxury_beauty").open(), real_statistics()["luxury_beauty"]
    assert abs(float(tile(board, "Head fraction")) - target.head_fraction) > 0.04
    press(board, "match")
    assert float(tile(board, "Head fraction")) == pytest.approx(target.head_fraction, abs=0.04)


@pytest.mark.parametrize(
    ("name", "models"), [("hdcsbm", "evidence srpfn"), ("behaviour", "evidence"), ("markov", "evidence mpt")]
)
def test_every_setting_of_a_prior_has_a_control_and_reaches_pretraining(name, models):
    board = board_of("prior", prior=name, all=True).open()
    sliders = {each.key.partition("-")[2]: each for each in board.cards[0].controls if each.key.startswith(f"{name}-")}
    prior = prior_settings.prior_from(board.settings)
    assert set(sliders) == {name for name, value in prior.to_dict().items() if not isinstance(value, dict | None)}
    for setting, slider in sliders.items():
        for value in getattr(slider, "values", ()):
            prior.replace(**{setting: value})
    leading = next(iter(prior_settings.LEADING[name]))
    board.change(f"{name}-{leading}", 0.35)
    press(board, "keep")
    for model in MODEL_TITLES:
        launch = board_of("pretrain", model=model, prior="saved").open()
        assert errors(launch) == []
        assert bool(re.search(rf'{leading}\\?": 0.35', text_of(launch))) == (model in models.split())


def test_the_threshold_keeps_the_edges_that_enough_users_share(shop):
    board = board_of("graphs").open()
    board.change("path", str(shop))
    baskets = pd.read_csv(shop).pipe(lambda rows: pd.crosstab(rows["customer_id"], rows["product_id"])).to_numpy()
    for threshold in (1, 20):
        board.change("threshold", threshold)
        assert figures(board)[1].layout.shapes[0].path.count("L") == np.count_nonzero(
            np.triu(baskets.T @ baskets, 1) >= threshold
        )


def test_the_mask_is_drawn_as_the_model_has_it():
    cells = figures(board_of("attention", k=3, history_length=2, candidates=5).open())[0].data[0]
    assert ((cells.z > 0) == prompt_layout(3, 2, 5).mask).all()
    assert (np.char.startswith(np.array(cells.text, str), "Open") == (cells.z > 0)).all()


@pytest.mark.parametrize("network", ["chain", "sasrec"])
def test_attention_is_causal_and_sums_to_one(network, shop):
    board = board_of("attention").open()
    board.change("path", str(shop))
    board.change("network", network)
    if network == "sasrec":
        assert "Press Fit" in text_of(board)
        press(board, "fit")
    weights = figures(board)[-1].data[0].z
    assert np.allclose(np.nansum(weights, axis=1), 1, atol=1e-4)
    assert (np.isnan(weights) != np.tri(len(weights), dtype=bool)).all()


def test_srpfns_attention_names_titles_and_lies_within_its_mask():
    cells = figures(board_of("attention").open())[-1].data[0]
    assert np.allclose(np.nansum(cells.z, axis=1), 1, atol=1e-4) and np.isnan(cells.z[0, 1:]).all()
    assert {name.partition(". ")[2] for name in cells.x} & set(pr.read_log("demo").catalog.titles)


def test_the_bayes_page_orders_its_losses_and_fills_in_its_matrices():
    board = board_of("bayes_limit", length=64, context=4).open()
    assert float(tile(board, "Oracle")) < float(tile(board, "Bayes limit")) < float(tile(board, "MPT"))
    early = np.isnan(figures(board)[2].data[0].z).sum()
    board.change("context", 512)
    assert np.isnan(figures(board)[2].data[0].z).sum() < early


def test_every_stored_result_can_be_drawn():
    board, stored = board_of("ablations").open(), benchmark_frame().query("metric == 'ndcg@10'")
    for (protocol, log), rows in stored.groupby(["protocol", "log"]):
        alone = Board([board.cards[0].panel], {"protocol": protocol, "benchmark_log": log}).open()
        assert set(rows["value"]) <= set(figures(alone)[0].data[0].x)
    for study in study_summaries().itertuples():
        alone = Board([board.cards[1].panel], {"study": study.study, "study_size": study.size}).open()
        assert study.question in text_of(alone)
        assert errors(alone) == [] and isinstance(figures(alone)[0], go.Figure)


def test_umap_keeps_two_groups_apart():
    # In a process of its own, uncompiled: compiling UMAP takes far longer than mapping these few points.
    code = """
import numpy as np
from priorrec_workbench.graph_layout import umap_places
vectors = np.repeat(np.eye(2, 4), 6, axis=0) + np.random.default_rng(0).normal(0, 0.05, (12, 4))
print(umap_places(vectors).tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    places = np.array(json.loads(printed))
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.diag([np.inf] * 12)
    assert (distances.argmin(axis=1) // 6 == np.arange(12) // 6).all()
