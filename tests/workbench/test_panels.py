"""What every page promises, and the pages that only draw, without a front end."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import priorrec as pr
import priorrec_workbench as wb
from board_support import control, errors, move, text_of, tile, view_with
from priorrec.models.srpfn.view import prompt_layout
from priorrec.studies.frames import benchmark_frame, study_summaries
from priorrec.studies.verdicts.claims import all_claims
from priorrec_workbench import wire
from priorrec_workbench.controls import Slider
from priorrec_workbench.pages import PAGES, view_of
from priorrec_workbench.style import wrapped


@pytest.mark.parametrize("page", PAGES)
def test_a_page_draws_at_once_with_named_axes_and_its_python_runs(page, work):
    view = view_of(page, **({"length": 64} if page == "bayes_limit" else {}))
    assert errors(view) == {} and view.figures
    for figure in view.figures:
        assert figure.layout.yaxis.visible is False or figure.layout.yaxis.title.text or figure.layout.xaxis.title.text
    json.dumps([[wire.card(card, {}, None, None, []), wire.drawing(card)] for card in view.board.sheet.cards])
    for code in re.findall(r'in Python</summary><div class="wb-listing">(.*?)</div>', text_of(view, tags=True)):
        exec(html.unescape(code.replace("<br>", "\n")), {})
    assert not work.exists()


@pytest.mark.parametrize(
    ("page", "settings"), [("recommend", {"model": "ease"}), ("graphs", {}), ("attention", {"small": True})]
)
def test_sliders_work_at_both_ends(page, settings):
    view = view_of(page, **settings)
    sliders = [control(view, key) for key in view.settings if isinstance(control(view, key), Slider)]
    for end in (0, -1):
        view.set({slider.key: slider.values[end] for slider in sliders})
        assert errors(view) == {}


def test_the_threshold_keeps_the_edges_that_enough_users_share(shop):
    view = view_with(wb.GraphPanel, log=shop)
    baskets = pd.read_csv(shop).pipe(lambda rows: pd.crosstab(rows["customer_id"], rows["product_id"])).to_numpy()
    for threshold in (1, 20):
        move(view, "threshold", threshold)
        edges = np.count_nonzero(np.triu(baskets.T @ baskets, 1) >= threshold)
        assert view.figures[1].layout.shapes[0].path.count("L") == edges


def test_an_item_has_one_named_community_in_the_graph_and_the_map():
    _, *figures = view_of("graphs").figures
    graph, chart = (
        {text: (trace.marker.color, trace.meta[0]) for trace in figure.data for text in trace.text}
        for figure in figures
    )
    assert len(graph) == 200 and graph.items() <= chart.items()
    assert all(figure.layout.showlegend and "meta" in figure.data[0].hovertemplate for figure in figures)


def test_a_long_title_is_whole_on_hover():
    title = "Stainless <steel> " * 12 + "end"
    lines = wrapped(title).split("<br>")
    assert html.unescape(" ".join(lines)) == title and max(len(html.unescape(line)) for line in lines) <= 36


def test_the_mask_is_drawn_as_the_model_has_it():
    cells = view_with(wb.MaskPanel, k=3, history_length=2, candidates=5).figures[0].data[0]
    assert ((cells.z > 0) == prompt_layout(3, 2, 5).mask).all()
    assert (np.char.startswith(np.array(cells.text, str), "Open") == (cells.z > 0)).all()


@pytest.mark.parametrize("network", ["chain", "sasrec"])
def test_attention_is_causal_and_sums_to_one(network, shop):
    view = view_with(wb.AttentionPanel, log=shop, network=network) if network == "sasrec" else None
    if view:
        assert "Press Fit" in text_of(view) and view.weights is None
        view.press("fit")
    weights = (view or view_with(wb.AttentionPanel, network=network)).figures[0].data[0].z
    assert np.allclose(np.nansum(weights, axis=1), 1, atol=1e-4)
    assert (np.isnan(weights) != np.tri(len(weights), dtype=bool)).all()


def test_srpfns_attention_is_of_the_users_own_prompt_with_its_parts_named():
    view = view_with(wb.AttentionPanel, user="u3")
    (figure,) = view.figures
    assert view.prompt.users == view.model.prompt(user="u3").users and view.prompt.users.count("u3") == 1
    assert np.allclose(np.nansum(figure.data[0].z, axis=1), 1, atol=1e-4)
    assert {"<b>Ex. 1 answer</b>", "Query history", "Query candidates"} <= set(figure.layout.yaxis.ticktext)
    assert sum(", answer:" in name for name in figure.data[0].x) == 4
    view.set(head=0)
    assert view.figures[0].layout.uirevision == figure.layout.uirevision
    view.set(model=view.model, small=True)
    ticks = view.figures[0].layout.yaxis.ticktext
    assert len(ticks) == len(view.prompt.labels) < 40 and set(ticks) & set(pr.read_log("demo").catalog.titles)


def test_the_bayes_page_orders_its_losses_and_fills_in_its_matrices():
    view = view_of("bayes_limit", length=256, context=4)
    assert float(tile(view, "Oracle")[0]) < float(tile(view, "Bayes limit")[0]) < float(tile(view, "MPT")[0])
    assert len(view.losses.model) == 16
    assert tile(view, "Bayes gap")[1] == f"standard error {view.losses.summary()['gap_error']:.3f}"
    early = np.isnan(view.matrices["model"]).sum()
    move(view, "context", 256)
    assert np.isnan(view.matrices["model"]).sum() < early


def test_every_stored_result_can_be_drawn():
    view, stored = view_with(wb.BenchmarkPanel), benchmark_frame().query("metric == 'ndcg@10'")
    for (protocol, log), rows in stored.groupby(["protocol", "log"]):
        view.set(protocol=protocol, benchmark_log=log)
        assert set(rows["value"]) <= set(view.figures[0].data[0].x)
        assert all(changed in text_of(view) for changed in rows["changed"])
    view = view_with(wb.StudyPanel)
    for study in study_summaries().itertuples():
        view.set(study=study.study, study_size=study.size)
        assert study.question in text_of(view) and errors(view) == {} and view.figures


def test_every_claim_can_be_drawn():
    view = view_with(wb.VerdictPanel)
    for paper, claims in all_claims().items():
        view.set(paper=paper)
        assert list(view.verdicts["Claim"]) == [claim.text for claim in claims]
        assert int(tile(view, "Reproduced")[0]) == list(view.verdicts["Verdict"]).count("reproduced")
        for claim in claims:
            view.set(claim=claim.text)
            assert f"{claim.text} ({claim.where})" in text_of(view) and errors(view) == {}
            assert len(view.tables.get("cases", ())) == len(claim.cases)
