"""What the commands write, and what they must leave alone."""

import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from data_support import priorrec, write
from priorrec.data.export import csv_text

EVENTS = "user,item\nann,a\nann,b\nbob,a\nbob,c\ncy,b\n"
RECOMMEND = ("recommend", "log.csv", "-m", "pop")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write("log.csv", EVENTS)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(message, *arguments):
    before, outcome = files(), priorrec(*arguments)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1) and message in outcome.err
    assert files() == before


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("recommend log.csv -m pop --save", "model.json"),
        ("recommend log.csv -m pop --save", "notes.txt"),
        ("pretrain mpt --preset smoke --out", "metrics.jsonl"),
        ("pretrain mpt --preset smoke --resume --out", "run.json"),
        ("benchmark log.csv -m pop --redo --out", "default/log.csv/pop.json"),
        ("study shuffles --size smoke --out", "shuffles/demo.smoke.json"),
    ],
)
def test_a_folder_of_another_program_is_left_alone(command, theirs):
    Path("folder", theirs).parent.mkdir(parents=True)
    write(f"folder/{theirs}", '{"format": "layers-model", "loss": 1}\n')
    assert_refused("already holds other files", *command.split(), "folder")


def test_an_empty_folder_and_then_our_own_are_written():
    Path("folder").mkdir()
    write("folder/.DS_Store", "")
    for model in ("pop", "markov"):
        assert priorrec("recommend", "log.csv", "-m", model, "--save", "folder", "-o", "folder/top.csv").status == 0
    assert pr.load("folder").name == "markov"


@pytest.mark.parametrize(
    "arguments",
    ["~/log.csv -o log.csv", "log.csv -o ~/log.csv", "log.csv --only ~/a.txt -o a.txt", "log.csv -o link.csv"],
)
def test_an_input_is_never_replaced_however_it_is_spelled(arguments):
    write("a.txt", "a\n")
    Path("link.csv").symlink_to("log.csv")
    assert_refused("also an input", "recommend", "-m", "pop", *arguments.split())


def test_a_tilde_is_the_home_folder_in_every_path():
    assert priorrec(*RECOMMEND, "--save", "~/may", "-o", "~/top.csv").status == 0
    assert priorrec("recommend", "-m", "~/may").out == Path("top.csv").read_text()
    assert priorrec("benchmark", "demo", "-m", "pop", "--out", "~/cells").status == 0
    assert priorrec("table", "~/cells", "-o", "~/table.md").status == 0
    assert sorted(os.listdir()) == ["cells", "log.csv", "may", "table.md", "top.csv"]


def test_a_name_that_is_also_a_saved_model_is_asked_about():
    saved = priorrec(*RECOMMEND, "--save", "markov").out
    assert_refused("./markov for the folder, or new:markov", "recommend", "log.csv", "-m", "markov")
    assert priorrec("recommend", "log.csv", "-m", "./markov").out == saved
    assert pr.make_model("new:markov").name == "markov"


@pytest.mark.parametrize("name", ["a.pq", "a.PARQUET", "a.tsv.bz2", "a.csv.xz", "a.csv.zst", "a.gz", "a.2025-05"])
def test_the_name_decides_the_format(name):
    assert priorrec(*RECOMMEND, "-o", name).status == 0
    if name in ("a.pq", "a.PARQUET"):
        found = pd.read_parquet(name)
    else:
        found = pd.read_csv(pa.input_stream(name) if ".zst" in name else name, sep="\t" if ".tsv" in name else ",")
    pd.testing.assert_frame_equal(found, pd.read_csv(io.StringIO(priorrec(*RECOMMEND).out)), check_dtype=False)


@pytest.mark.parametrize("name", ["top.pdf", "top.parquet.gz", "top.csv.tar.gz", "top.json", "top.csv.7z"])
def test_any_other_name_is_refused_before_the_fit(name, monkeypatch):
    monkeypatch.delattr(pr.Recommender, "fit")
    assert_refused("End the name in", *RECOMMEND, "-o", name)


@pytest.mark.parametrize("arguments", ["-o table.pdf", "-o table.csv --format latex"])
def test_a_table_is_not_written_under_the_name_of_another_format(arguments):
    assert_refused("End the name in", "table", *arguments.split())


@given(st.lists(st.text('x=+(,;"\r\n\t ', min_size=1), min_size=1))
def test_an_id_stays_one_cell_and_no_formula(ids):
    ids = [*ids, "x\r=1+1"]
    rows = list(csv.reader(io.StringIO(csv_text(pd.DataFrame({"item_id": ids, "rank": 1})), newline="")))[1:]
    assert [row[0].removeprefix("'") for row in rows] == ids
    assert not any(row[0].lstrip().startswith("=") for row in rows)


@pytest.mark.parametrize("command", ["recommend odd.csv -m pop", "describe odd.csv", "recommend odd.csv --user-col x"])
def test_escapes_do_not_reach_a_terminal(command):
    pty = pytest.importorskip("pty")
    write("odd.csv", "user,item,\x1b[2J\nann,\x1b]0;a\x07,1\nbob,\x1b[31mb,1\n")
    Path("odd.csv").rename("odd\x1b[2J.csv")
    screen, terminal = pty.openpty()
    arguments = command.replace("odd", "odd\x1b[2J").split()
    subprocess.run([sys.executable, "-m", "priorrec", *arguments], stdout=terminal, stderr=terminal)
    shown = os.read(screen, 1 << 16)
    for end in (screen, terminal):
        os.close(end)
    assert b"\\x1b" in shown and b"\x1b" not in shown
