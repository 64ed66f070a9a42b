"""describe, recommend and evaluate, as a shell runs them."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from data_support import priorrec, write
from priorrec import evaluate, make_model, read_log
from priorrec.models.base import Recommender

ORDERS = "user,item\n" + "".join(
    f"{user},{item}\n"
    for user, items in {"007": "1 2 NA", "7": "1 2 NA 4", "x": "2 1 2", "": "1", "y": "1"}.items()
    for item in items.split()
)


@pytest.fixture(autouse=True)
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("orders.csv", ORDERS)


def recommend(*arguments):
    outcome = priorrec("recommend", *arguments)
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), dtype={"user_id": str, "item_id": str}, keep_default_na=False)


def test_commands_that_use_no_network_do_not_import_torch():
    script = """
import sys
from priorrec.cli import app
for command in ("describe demo", "recommend demo -m counts -k 1", "evaluate demo -m markov", "table", "study"):
    app(command.split(), standalone_mode=False)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_describe():
    figures = json.loads(priorrec("describe", "orders.csv", "--json").out)
    assert [figures[name] for name in ("users", "items", "events")] == [4, 4, 11]
    assert figures["reading"]["dropped"] == {"no user or no item": 1}
    shown = [line.split() for line in priorrec("describe", "demo", "--min-user-events", 5).out.splitlines()]
    assert ["synthetic", "yes"] in shown
    assert ["users", f"{(read_log('demo').histories.lengths >= 5).sum():,}"] in shown


def test_recommend_prints_what_the_library_gives():
    expected = make_model("markov").fit(read_log("demo")).recommend(k=3)
    pd.testing.assert_frame_equal(recommend("demo", "-m", "markov", "-k", 3), expected, check_dtype=False)


def test_recommend_prints_ids_as_given_and_remarks_on_stderr():
    outcome = priorrec("recommend", "orders.csv", "-m", "pop", "-k", 1, "--seen", "removed")
    rows = [line.split(",")[:2] for line in outcome.out.splitlines()]
    assert rows == [["user_id", "item_id"], ["007", "4"], ["x", "NA"], ["y", "2"]]
    assert "Dropped 1 row with no user" in outcome.err
    assert "Seen items are removed" in outcome.err


def test_a_user_alone_in_a_batch_twice_or_as_a_history_gets_the_same_scores():
    everyone = recommend("orders.csv", "-m", "markov")
    alone = everyone[everyone["user_id"] == "007"]["score"].tolist()
    assert recommend("orders.csv", "-m", "markov", "--user", "007,007")["score"].tolist() == alone * 2
    assert recommend("orders.csv", "-m", "markov", "--history", "1,2", "--history", "NA")["score"].tolist() == alone


def test_only_exclude_and_titles():
    write("items.csv", "item,title\n1,=cmd()\n2,Two\n")
    lists = ["--only", write("stock.txt", "1\n2\nother\n"), "--exclude", write("gone.txt", "2\n")]
    frame = recommend("orders.csv", "-m", "pop", "--items", "items.csv", "--titles", *lists)
    assert set(zip(frame["item_id"], frame["title"], strict=True)) == {("1", "'=cmd()")}
    assert len(recommend("orders.csv", "-m", "pop", "--exclude", write("none.txt", ""))) == 16


def test_a_saved_model_needs_no_log():
    everyone = recommend("demo", "-m", "markov", "--titles", "--save", "may")
    pd.testing.assert_frame_equal(recommend("-m", "may", "--titles"), everyone)
    for question in (["--user", "u2"], ["--history", "alder-tent"]):
        pd.testing.assert_frame_equal(recommend("-m", "may", *question), recommend("demo", "-m", "may", *question))
    assert "--min-rating says how to read" in priorrec("recommend", "-m", "may", "--min-rating", 3).err
    assert "also an input" in priorrec("recommend", "-m", "may", "-o", next(Path("may").glob("*.safetensors"))).err
    assert "Missing argument 'LOG'" in priorrec("recommend", "-m", "markov").err


def test_a_saved_model_answers_a_newer_log_without_a_fit(monkeypatch):
    expected = recommend("orders.csv", "-m", "markov", "--history", "1,2", "--save", "models/may")
    monkeypatch.delattr(Recommender, "fit")
    frame = recommend(write("june.csv", "user,item\nnew,1\nnew,unheard-of\nnew,2\n"), "-m", "models/may")
    pd.testing.assert_frame_equal(frame, expected)
    assert "knows none" in priorrec("recommend", "demo", "-m", "models/may").err
    next(Path("models/may").glob("*.safetensors")).write_bytes(b"x")
    assert "damaged" in priorrec("recommend", "june.csv", "-m", "models/may").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv", "no file or data set 'missing.csv'"),
        (". -o new.csv", "is a folder"),
        ("orders.csv --items missing.csv", "no file missing.csv"),
        ("orders.csv --user-col who", "no column 'who'"),
        ("orders.csv --time-col user", "Cannot read the time 'x'"),
        ("orders.csv -k 0", "at least 1"),
        ("orders.csv --user 8", "Unknown user '8'"),
        ("orders.csv --user y --min-user-events 2", "removed by a filter"),
        ("orders.csv --history 1,9", "Unknown item '9'"),
        ("orders.csv --history 1 --user 7", "one of them"),
        ("orders.csv --seen sometimes", "Choose from: auto"),
        ("orders.csv --core soft", "Choose from: iterated"),
        ("orders.csv --exclude orders.csv", "no user in column"),
        ("orders.csv -m best", "Unknown model 'best'"),
        ("orders.csv --set colour=red", "Unknown setting 'colour'"),
        ("orders.csv -o ./orders.csv", "also an input"),
        ("orders.csv -o nowhere/out.csv", "Cannot write"),
        ("orders.csv -o out.xlsx", "End the name in .parquet"),
        ("orders.csv --save orders.csv/model", "Cannot write"),
        ("demo -k 400", "needs about .* GB.* -k 22"),
    ],
)
def test_bad_input_gets_one_line_before_any_fit_and_loses_nothing(arguments, message, monkeypatch):
    monkeypatch.delattr(Recommender, "fit")
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.01")
    write("out.csv", "earlier")
    outcome = priorrec("recommend", "-m", "pop", "-o", "out.csv", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert re.search(message, outcome.err)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"orders.csv": ORDERS, "out.csv": "earlier"}


def test_an_output_file_survives_a_write_that_fails(monkeypatch):
    def fill_disk(frame, file, **settings):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    write("out.csv", "earlier")
    with monkeypatch.context() as patch:
        patch.setattr(pd.DataFrame, "to_csv", fill_disk)
        assert "No space" in priorrec("recommend", "orders.csv", "-m", "pop", "-o", "out.csv").err
    assert sorted(path.read_text() for path in Path().iterdir()) == ["earlier", ORDERS]
    priorrec("recommend", "orders.csv", "-m", "pop", "-o", "out.csv")
    assert Path("out.csv").read_text() == priorrec("recommend", "orders.csv", "-m", "pop").out


def test_evaluate_passes_on_every_protocol_option():
    protocol = {"split": "temporal", "fit_on": "train+valid", "negatives": 19, "seen": "kept", "ties": "shuffle"}
    protocol |= {"events": "valid", "cold_share": 0.25, "seed": 3}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in protocol.items()]
    printed = json.loads(priorrec("evaluate", "demo", "-m", "pop", "--seeds", 2, "--json", *flags).out)
    assert protocol.items() <= printed["protocol"].items()
    assert printed["results"][0]["seeds"] == 2
    assert printed["results"][0]["metrics"] == evaluate(read_log("demo"), "pop", **protocol).results[0]["metrics"]


def test_evaluate_counts_repeat_targets_and_gives_a_setting_to_the_models_that_have_it():
    outcome = priorrec("evaluate", "orders.csv", "-m", "pop", "-m", "ease", "--set", "max_items=77", "--json")
    printed = json.loads(outcome.out)
    assert printed["protocol"]["repeat_targets"] == 1
    assert printed["results"][1]["config"]["max_items"] == 77
    assert "Dropped 1 row" in outcome.err


def test_evaluate_prints_a_row_for_each_model_and_the_slices():
    printed = priorrec("evaluate", "demo", "-m", "pop", "-m", "markov", "--slices").out
    expected = evaluate(read_log("demo"), "markov").results[0]
    assert re.search(rf"markov .*{expected['metrics']['ndcg@10']:.4f}", printed)
    assert str(round(expected["slices"]["tail targets"]["ndcg@10"], 4)) in printed
    assert "coverage@10" in printed


def test_help_and_reading_import_no_heavy_library():
    script = """
import sys, priorrec.cli
assert not {"numpy", "pandas"} & set(sys.modules)
priorrec.read_log("orders.csv")
assert not {"torch", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
