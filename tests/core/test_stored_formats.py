"""What a release stored must open in every later one. The files in tests/stored are never regenerated."""

from pathlib import Path

import pandas as pd
import pytest

import priorrec as pr
from priorrec.training.record import Run

VERSION_1 = Path(__file__).parents[1] / "stored" / "version-1"


def assert_as_stored(model, name):
    expected = pd.read_csv(VERSION_1 / f"{name}.csv")
    pd.testing.assert_frame_equal(model.recommend(["u0", "u1"], k=3), expected, check_dtype=False, atol=2e-3)


@pytest.mark.parametrize("name", ["evidence", "counts", "ease", "sasrec"])
def test_a_fitted_model_gives_the_same_recommendations(name):
    assert_as_stored(pr.load(VERSION_1 / name), name)


def test_a_run_and_its_checkpoint_open():
    run = Run.at(VERSION_1 / "run")
    assert run.status == "finished" and run.curve[-1]["step"] == run.info["recipe"]["train"]["steps"]
    log = pr.load(VERSION_1 / "counts").log
    assert_as_stored(pr.make_model(run.folder, calibration="none").fit(log), "run")
