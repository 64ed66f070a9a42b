"""Every model takes in new events, in memory or after loading, and is never left half changed."""

import copy
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import priorrec as pr
from data_support import priorrec, write
from small_logs import ring_events

COLUMNS = ["user_id", "item_id", "timestamp"]
RING = pd.DataFrame(ring_events(), columns=COLUMNS)
LATER = int(RING["timestamp"].max()) + 1
DAY = pd.DataFrame([("u0", "novel", LATER), ("ann", "i3", LATER), ("ann", "novel", LATER + 9)], columns=COLUMNS)


def test_new_events_join_the_histories_once(model, tmp_path):
    before = model.recommend(["u0", "u1"])
    updated = copy.copy(model).update(pd.concat([RING[:5], DAY]))
    pd.testing.assert_frame_equal(model.recommend(["u0", "u1"]), before)
    assert updated.log.n_events == len(RING) + len(DAY)
    lists = updated.recommend(["u0", "u1", "ann"], k=updated.log.n_items, seen="removed")
    offered = lists.groupby("user_id")["item_id"].agg(set)
    assert not offered["u0"] & {"novel", *RING.query("user_id == 'u0'")["item_id"]}
    assert "novel" in offered["u1"] and not offered["ann"] & {"i3", "novel"}
    assert np.isfinite(lists["score"]).all()
    top = updated.recommend(["u0", "ann"])
    pd.testing.assert_frame_equal(updated.update(DAY).recommend(["u0", "ann"]), top)
    model.save(tmp_path)
    pr.load(tmp_path).update(DAY).save(tmp_path)
    pd.testing.assert_frame_equal(pr.load(tmp_path).recommend(["u0", "ann"]), top, atol=1e-3)


@pytest.mark.parametrize(("name", "settings"), [("markov", {}), ("ease", {"ridge": 30, "decay": 0.6})])
def test_a_counting_model_ends_as_a_fresh_fit_would(name, settings):
    updated = pr.make_model(name, **settings).fit(pr.read_log(RING)).update(DAY)
    fresh = pr.make_model(name, **settings).fit(pr.read_log(pd.concat([RING, DAY])))
    pd.testing.assert_frame_equal(*(model.recommend(["u1", "ann"], k=3) for model in (updated, fresh)), atol=1e-5)


def test_updates_from_several_threads_all_count():
    model = pr.make_model("markov").fit(pr.read_log(RING))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(model.update, (DAY.assign(timestamp=DAY["timestamp"] + 100 * day) for day in range(4))))
    assert model.log.n_events == len(RING) + 4 * len(DAY)


def test_a_failed_update_changes_nothing(monkeypatch):
    model = pr.make_model("counts").fit(pr.read_log(RING))
    before, notes = model.recommend(), dict(model.notes)

    def fail(self, log):
        self.table, self.notes["decay"] = None, 0
        raise KeyboardInterrupt

    monkeypatch.setattr(type(model), "_update", fail)
    with pytest.raises(KeyboardInterrupt):
        model.update(DAY)
    assert model.notes == notes
    pd.testing.assert_frame_equal(model.recommend(), before)


@pytest.mark.parametrize("name", ["evidence", "counts", "sasrec"])
def test_a_model_of_format_version_1_can_be_updated(name):
    model = pr.load(Path(__file__).parents[1] / "stored" / "version-1" / name).update(DAY)
    assert "novel" not in set(model.recommend(["u0", "ann"], seen="removed")["item_id"])


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DAY.to_csv("day.csv", index=False)
    pr.make_model("markov").fit(pr.read_log(RING)).save("shop")


def test_the_command(saved):
    shutil.copytree("shop", "old")
    assert "Added 3 events, 1 users and 1 items; 0 events" in priorrec("update", "day.csv", "-m", "shop").err
    assert "Added 0 events, 0 users and 0 items; 3 events" in priorrec("update", "day.csv", "-m", "shop").err
    assert priorrec("update", "day.csv", "-m", "old", "--save", "new").status == 0
    assert [pr.load(name).log.n_events - len(RING) for name in ("shop", "old", "new")] == [3, 0, 3]
    assert "no item column" in priorrec("update", write("bad.csv", "user,x\n1,2\n"), "-m", "shop").err
    assert "No model at" in priorrec("update", "day.csv", "-m", "markov").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_an_update_killed_between_its_two_files_leaves_the_old_model(saved):
    script = """
import os, signal
from priorrec import cli, storage
storage.write_json = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
cli.app(["update", "day.csv", "-m", "shop"])
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert pr.load("shop").log.n_events == len(RING)
    assert priorrec("update", "day.csv", "-m", "shop").status == 0
    assert len(list(Path("shop").glob("*.safetensors"))) == 1
