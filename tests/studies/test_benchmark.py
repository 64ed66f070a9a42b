import json
from dataclasses import replace

import pytest

from priorrec import InputError, evaluate, make_model, read_log
from priorrec.studies.benchmark import run_benchmark
from priorrec.studies.frames import benchmark_frame, slice_frame
from priorrec.studies.tables.document import export_results


@pytest.fixture(scope="module")
def demo():
    return read_log("demo")


def part_of(log, users):
    return log.with_histories(log.histories.take(slice(0, users)))


def test_a_cell_holds_what_the_evaluator_gives_and_where_it_came_from(demo, tmp_path):
    (path,) = run_benchmark([demo], ["markov"], tmp_path, ["negatives-19"])
    cell = json.loads(path.read_text())
    direct = evaluate(demo.without_text(), "markov", negatives=19, fit_on="train+valid")
    assert cell["metrics"] == pytest.approx(direct.results[0]["metrics"], rel=1e-4)
    assert (cell["version"], cell["data"]["sha256"], cell["protocol"]) == (1, demo.sha256, direct.protocol)
    assert cell["hardware"]["cpu"] and cell["versions"]["numpy"] and set(cell["seconds"]) == {"fit", "score"}
    assert str(tmp_path) not in path.read_text()
    row = benchmark_frame(tmp_path).set_index("metric").loc["hr@1"]
    assert row["protocol"] == "negatives-19" and row["low"] < row["value"] == cell["metrics"]["hr@1"] < row["high"]
    bands = slice_frame(tmp_path).query("metric == 'hr@1' and slice.str.startswith('history')")
    assert (bands["value"] * bands["users"]).sum() / row["users"] == pytest.approx(row["value"], abs=1e-4)


def test_stored_cells_are_skipped_unless_redone(demo, tmp_path):
    (first,) = run_benchmark([demo], ["pop"], tmp_path)
    written = first.stat().st_ino
    assert len(run_benchmark([demo], ["pop", "markov"], tmp_path)) == 2
    assert first.stat().st_ino == written
    run_benchmark([demo], ["pop"], tmp_path, redo=True)
    assert first.stat().st_ino != written


@pytest.mark.parametrize("changed", ["events", "config", "seeds"])
def test_a_cell_from_another_run_is_neither_trusted_nor_overwritten(demo, tmp_path, changed):
    (path,) = run_benchmark([demo], ["pop"], tmp_path)
    before = path.read_bytes()
    log = part_of(demo, 500) if changed == "events" else demo
    model = make_model("pop", seed=int(changed == "config"))
    with pytest.raises(InputError, match=f"{changed}.*--redo"):
        run_benchmark([log], [model], tmp_path, seeds=1 + (changed == "seeds"))
    assert path.read_bytes() == before


def test_a_cell_from_before_a_setting_existed_stands_for_its_default(demo, tmp_path):
    (path,) = run_benchmark([demo], ["pop"], tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"config": {}}))
    assert run_benchmark([demo], ["pop"], tmp_path) == [path]
    with pytest.raises(InputError, match="config"):
        run_benchmark([demo], [make_model("pop", seed=1)], tmp_path)


def test_a_model_with_changed_settings_does_not_pass_for_the_default(demo, tmp_path):
    run_benchmark([part_of(demo, 200)], [make_model("ease", ridge=7), "evidence-zero"], tmp_path, text="without")
    changed = benchmark_frame(tmp_path).groupby("label")["changed"].first().to_dict()
    assert changed == {"ease": "ridge=7.0", "evidence-zero": ""}
    rows = [line for line in export_results(tmp_path, metrics=["hr@1"]).splitlines() if line.startswith("|")]
    assert [row.split()[1] for row in rows if "¶" in row] == ["ease"]
    assert "| default | demo | ease | ridge=7.0 |" in rows


def test_each_text_encoder_has_its_own_cell(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("priorrec.data.text.embed_texts", lambda texts, encoder: demo.catalog.vectors)
    for encoder in ({}, {"encoder": "shop/larger"}):
        log = replace(demo, catalog=replace(demo.catalog, vectors=None, **encoder))
        run_benchmark([part_of(log, 200)], ["evidence-zero"], tmp_path, text="with")
    assert set(benchmark_frame(tmp_path)["label"]) == {"evidence-zero + text", "evidence-zero + text (larger)"}


def test_only_models_that_read_text_get_a_second_cell(demo, tmp_path):
    paths = run_benchmark([part_of(demo, 200)], ["pop", "evidence-zero"], tmp_path)
    assert [path.name for path in paths] == ["pop.json", "evidence-zero.json", "evidence-zero+text.json"]
    values = benchmark_frame(tmp_path).query("metric == 'ndcg@10'").set_index("label")["value"]
    assert values["evidence-zero"] != values["evidence-zero + text"]


def test_a_failing_cell_does_not_stop_the_others(demo, tmp_path):
    untimed = read_log(demo.to_frame().drop(columns="timestamp"))
    with pytest.raises(InputError, match=r"1 of 2 cells failed.*needs timestamps"):
        run_benchmark([untimed, demo], ["pop"], tmp_path, ["temporal"])
    assert set(benchmark_frame(tmp_path)["log"]) == {"demo"}


def test_two_logs_of_one_name_are_refused(demo, tmp_path):
    with pytest.raises(InputError, match="named 'demo'"):
        run_benchmark([demo, part_of(demo, 500)], ["pop"], tmp_path)
