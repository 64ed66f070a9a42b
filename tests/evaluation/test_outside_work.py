"""Splits that leave for another tool or come from one, and that tool's predictions."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import priorrec as pr
from data_support import priorrec, write

MODELS = ["pop", "markov", "trending"]
PROTOCOLS = [
    {},
    {"negatives": 20, "seed": 3},
    {"split": "temporal"},
    {"split": "next-basket", "fit_on": "train+valid"},
    {"events": "valid", "ties": "shuffle", "cold_share": 0.3},
]
TRAIN = "user_id,item_id\n" + "".join(f"{user},i{item}\n" for user in "abc" for item in range(12))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", params=["plain", "typed"])
def log(request):
    frame = pr.BehaviourPrior(n_items=120, n_users=250, extra_length=8, repeat_share=0.1).sample().log.to_frame()
    if request.param == "typed":
        frame["event_type"] = np.random.default_rng(0).choice(["view", "purchase"], len(frame))
    return pr.read_log(frame)


def figures(evaluation):
    return evaluation.to_frame().filter(like="@")


def small_split(**parts):
    return pr.read_split(write("train.csv", TRAIN), write("test.csv", "user_id,item_id\na,i2\nb,i0\nc,i5\n"), **parts)


def listed(**lists):
    rows = [(user, item, rank) for user, items in lists.items() for rank, item in enumerate(items, 1)]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "rank"])


@pytest.mark.parametrize("options", PROTOCOLS, ids=str)
def test_an_exported_split_brought_back_gives_the_same_figures(log, options):
    pr.export_split(log, "out", layout="parquet" if "negatives" in options else "csv", **options)
    files = {path.stem: path for path in Path("out").iterdir() if path.stem != "split"}
    ours, brought = pr.evaluate(log, MODELS, **options), pr.evaluate(pr.read_split(**files), MODELS)
    pd.testing.assert_frame_equal(figures(brought), figures(ours))
    for name in ("horizon", "users_scored", "unknown_targets", "negatives"):
        assert brought.protocol[name] == ours.protocol[name]


@pytest.mark.parametrize("negatives", [None, 20])
def test_a_file_of_counts_scores_as_our_popularity_model_with_all_its_ties(negatives):
    log = pr.read_log(pr.BehaviourPrior(n_items=60, n_users=80).sample().log.to_frame())
    pr.export_split(log, "out", negatives=negatives)
    counts = pd.read_csv("out/train.csv")["item_id"].value_counts().rename("score").reset_index()
    pd.read_csv("out/test.csv")[["user_id"]].merge(counts, how="cross").to_csv("theirs.csv", index=False)
    pop, theirs = pr.evaluate(log, ["pop", pr.Predictions("theirs.csv")], negatives=negatives).results
    assert theirs["model"] == "theirs.csv" and theirs["metrics"] == pytest.approx(pop["metrics"])
    assert theirs["difference"]["ci95"]["ndcg@10"] == pytest.approx([0, 0], abs=1e-6)


def test_top_ten_lists_by_hand():
    ten = [f"i{item}" for item in range(9)]
    lists = listed(a=["never met", *ten], b=[*ten, "i11"], stranger=ten)
    evaluation = pr.evaluate(small_split(), {"theirs": pr.Predictions(lists)}, seen="kept")
    metrics = evaluation.results[0]["metrics"]
    assert metrics["ndcg@10"] == pytest.approx((1 / math.log2(5) + 1 + 0) / 3) and metrics["hr@20"] is None
    assert "theirs: 1 test users have no list" in repr(evaluation) and "given split" in repr(evaluation)
    json.dumps(evaluation.to_dict(), allow_nan=False)


def test_recbole_rows_hold_only_what_came_before_their_part():
    times = {"a": 1, "b": 2, "c": 2, "d": 3, "e": 4, "f": 4}
    log = pr.read_log(pd.DataFrame({"user_id": "u", "item_id": list(times), "timestamp": list(times.values())}))
    pr.export_split(log, "shop", layout="recbole", split="next-basket")
    train, test = (Path(f"shop/shop.{part}.inter").read_text().splitlines() for part in ("train", "test"))
    assert train == [
        "user_id:token\titem_id_list:token_seq\titem_id:token\ttimestamp:float",
        "u\ta\tb\t2",
        "u\ta b\tc\t2",
    ]
    assert test[1:] == ["u\ta b c d\te\t4", "u\ta b c d\tf\t4"]
    with pytest.raises(pr.InputError, match="would count as targets"):
        pr.read_split("shop/shop.train.inter", "shop/shop.test.inter")


def test_the_commands_go_out_and_come_back():
    assert priorrec("split", "demo", "--no-text", "--negatives", 9, "--out", "out").status == 0
    assert "already holds other files" in priorrec("split", "demo", "--out", "out").err
    answers = [pd.read_csv(f"out/{name}.csv").assign(score=score) for name, score in (("test", 1), ("negatives", 0))]
    pd.concat(answers).to_csv("oracle.csv", index=False)
    own = ["--valid", "out/valid.csv", "--test", "out/test.csv", "--negatives-file", "out/negatives.csv"]
    ran = priorrec("evaluate", "out/train.csv", *own, "-m", "pop", "--predictions", "oracle.csv", "--json")
    report = json.loads(ran.out)
    known = 1 - report["protocol"]["unknown_targets"] / report["protocol"]["users_scored"]
    assert report["results"][1]["metrics"]["hr@1"] == pytest.approx(known)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pr.Predictions(listed(a=["i1", "i1"])), "twice"),
        (lambda: pr.Predictions(listed(a=["i1"]).drop(columns="rank")), "no column named rank or score"),
        (lambda: pr.Predictions(listed(a=["i1"]).assign(rank="first")), "not a number"),
        (lambda: pr.evaluate(small_split(), pr.Predictions(listed(z=["i1"]))), "Check its ids"),
        (lambda: pr.evaluate(small_split(), pr.Predictions(listed(a=["i1"]))), "1 items at most"),
        (lambda: pr.evaluate(small_split(), "pop", split="temporal"), "this split is given"),
        (lambda: pr.evaluate(small_split(negatives=listed(a=["i1"])), "pop"), "from 0 to 1 negatives"),
        (lambda: pr.evaluate(small_split(negatives=listed(a=["i2"], b=["i2"], c=["i2"])), "pop"), "their own user"),
        (
            lambda: pr.evaluate(
                small_split(negatives=listed(a=["i1"], b=["i1"], c=["i1"])), pr.Predictions(listed(a=["i2"]))
            ),
            "no score for 3",
        ),
        (lambda: small_split(min_item_events=5), "each part of the split by itself"),
        (lambda: pr.export_split(pr.read_log(listed(a=["x y", "b", "c", "d"])), "out", layout="recbole"), "id 'x y'"),
    ],
)
def test_what_cannot_be_compared_fairly_is_refused(make, cause):
    with pytest.raises(pr.InputError, match=cause):
        make()


def test_the_training_file_settles_whether_the_day_comes_first():
    rows = "user_id,item_id,date\n"
    train = write("train.csv", rows + "a,x,13/01/2024\na,y,02/02/2024\n")
    given = pr.read_split(train, write("test.csv", rows + "a,z,01/03/2024\na,x,02/03/2024\n"))
    assert pd.Timestamp(given.test.histories.times[0], unit="us") == pd.Timestamp("2024-03-01")
