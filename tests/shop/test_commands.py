"""Each of a shop's calls from the command line gives what Python gives."""

import io

import pandas as pd
import pytest

from data_support import priorrec, write
from priorrec.models.base import Recommender

LOG = "log.csv --items products.csv --no-text"
OWN = {7: [1001, 1002], 3: [1050]}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, events, products, markov):
    monkeypatch.chdir(tmp_path)
    events.to_csv("log.csv", index=False)
    products.to_csv("products.csv", index=False)
    write("own.csv", "user_id,item_id\n7,1001\n7,1002\n3,1050\n")
    write("bare.csv", "7,1001\n7,1002\n3,1050\n")
    write("users.txt", "7\n999\n3\n7\n")
    write("stock.txt", "1001\n1002\n")
    markov.save("saved")


@pytest.mark.parametrize("source", [f"{LOG} -m markov", "-m saved"])
@pytest.mark.parametrize(
    ("command", "call", "remark"),
    [
        ("recommend --only own.csv", lambda model: model.recommend(only=OWN), "Short or empty lists: 200"),
        ("recommend --only bare.csv", lambda model: model.recommend(only=OWN), "its own user; 2 of its 2"),
        ("recommend --exclude own.csv -k 150", lambda model: model.recommend(exclude=OWN, k=150), "its own user"),
        ("recommend --users users.txt", lambda model: model.recommend([7, 999, 3]), "Strangers: 1"),
        ("recommend --cap brand=1 --reasons", lambda model: model.recommend(cap={"brand": 1}, reasons=True), "either"),
        ("rank --pairs own.csv", lambda model: model.rank(OWN), "Horizon"),
        ("similar --within category -k 2", lambda model: model.similar_items(k=2, within="category"), "Horizon"),
        ("similar --item 1000,5 --only stock.txt", lambda model: model.similar_items([1000], only=OWN[7]), "items: 1"),
        ("best-users --item 1040", lambda model: model.best_users(1040), "Seen items are removed"),
    ],
)
def test_a_command_prints_what_the_library_gives(markov, source, command, call, remark):
    outcome = priorrec(*command.split(), *source.split())
    assert remark in outcome.err
    printed = pd.read_csv(io.StringIO(outcome.out), dtype={"reason_id": "Int64"})
    pd.testing.assert_frame_equal(printed, call(markov), check_dtype=False)


@pytest.mark.parametrize("source", [LOG, "-m saved"])
def test_together_counts_a_log_or_a_saved_models(markov, source):
    outcome = priorrec("together", *source.split(), "--basket", "user", "-o", "pairs.csv")
    assert "one user; there are 200" in outcome.err
    pd.testing.assert_frame_equal(pd.read_csv("pairs.csv"), markov.bought_together(basket="user"))


def test_a_log_that_lacks_stored_events_is_remarked_on():
    today = write("today.csv", "user_id,item_id,timestamp\n7,1001,9000000\n")
    assert "priorrec update" in priorrec("recommend", today, "-m", "saved").err
    assert "priorrec update" not in priorrec("recommend", "log.csv", "-m", "saved").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"recommend {LOG} --cap brand", "COLUMN=N"),
        (f"recommend {LOG} --cap colour=1", "Choose from"),
        ("recommend log.csv --cap brand=1", "--items"),
        ("recommend log.csv --users users.txt -o users.txt", "also an input"),
        ("recommend log.csv --only stock.txt --exclude stock.txt", "No item"),
        ("rank log.csv --pairs own.csv -o own.csv", "also an input"),
        ("rank log.csv --pairs stock.txt", "needs a user"),
        ("rank log.csv --pairs own.csv --horizon soon", "Choose from"),
        ("similar log.csv --item 5", "Unknown item"),
        ("similar log.csv --only own.csv", "needs users"),
        ("similar log.csv -m saved", "Leave LOG out"),
        ("together log.csv -m saved", "either LOG or"),
        ("together log.csv --basket week", "Choose from"),
        ("best-users log.csv --item 1000 --user 999", "Unknown user"),
    ],
)
def test_a_wrong_question_is_refused_in_one_line_before_the_fit(command, message, monkeypatch):
    monkeypatch.delattr(Recommender, "fit")
    outcome = priorrec(*command.split())
    assert outcome.status != 0 and message in outcome.err and outcome.err.count("\n") == 1
