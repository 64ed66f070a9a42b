"""What a release stored must open in every later one. The files in tests/stored are never regenerated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import priorrec as pr
from priorrec import storage
from priorrec.training.record import Run

VERSION_1 = Path(__file__).parents[1] / "stored" / "version-1"


def assert_as_stored(model, name):
    expected = pd.read_csv(VERSION_1 / f"{name}.csv")
    pd.testing.assert_frame_equal(model.recommend(["u0", "u1"], k=3), expected, check_dtype=False, atol=2e-3)


@pytest.mark.parametrize("name", ["evidence", "counts", "ease", "sasrec"])
def test_a_fitted_model_gives_the_same_recommendations(name):
    assert_as_stored(pr.load(VERSION_1 / name), name)


def as_version_1(folder, per_second, arrays, meta, monkeypatch):
    """Store a model whose log was in whole seconds as the release did one in a finer unit."""
    arrays["log/times"] = 1_700_000_000 * per_second + arrays["log/times"] * per_second
    with monkeypatch.context() as patch:
        patch.setitem(storage.FORMAT_VERSIONS, "model", 1)
        storage.save_bundle(folder, "model", meta, arrays)
    return pr.load(folder)


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_a_model_stored_in_any_unit_answers_alike_for_a_log_in_any_other(per_second, tmp_path, monkeypatch):
    meta, arrays = storage.load_bundle(VERSION_1 / "evidence", "model")
    arrays["state/evidence/plain/time_scale"] = arrays["state/evidence/plain/time_scale"] * per_second
    model = as_version_1(tmp_path, per_second, arrays, meta, monkeypatch)
    assert_as_stored(model, "evidence")
    newer = model.log.to_frame()
    newer["timestamp"] = newer["timestamp"] * 1000 + (newer["user_id"] == "u9")
    expected = model.recommend(["u0", "u1"])
    pd.testing.assert_frame_equal(model.recommend(["u0", "u1"], history=pr.read_log(newer)), expected)
    model.save(tmp_path)
    assert storage.read_json(tmp_path / "model.json", "model")["version"] == 2
    pd.testing.assert_frame_equal(pr.load(tmp_path).recommend(["u0", "u1"]), expected)


def test_hstu_stored_in_milliseconds_keeps_its_time_buckets(tmp_path, monkeypatch):
    events = pr.load(VERSION_1 / "counts").log.to_frame()
    # The release bucketed gaps as they were stored, so a log in milliseconds was one in seconds, 1,000 times slower.
    slower = pr.read_log(events.assign(timestamp=events["timestamp"] * 1000))
    model = pr.make_model("hstu", width=8, epochs=1, patience=None).fit(slower)
    model.save(tmp_path)
    meta, arrays = storage.load_bundle(tmp_path, "model")
    arrays["log/times"] = arrays.pop("log/microseconds") // 10**9
    del arrays["state/tick"]
    stored = as_version_1(tmp_path, 1000, arrays, meta, monkeypatch)
    np.testing.assert_array_equal(stored.score(stored.log.histories), model.score(slower.histories))


def test_a_run_and_its_checkpoint_open():
    run = Run.at(VERSION_1 / "run")
    assert run.status == "finished" and run.curve[-1]["step"] == run.info["recipe"]["train"]["steps"]
    log = pr.load(VERSION_1 / "counts").log
    assert_as_stored(pr.make_model(run.folder, calibration="none").fit(log), "run")
