"""Models in other processes."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def test_a_model_can_be_sent_to_a_worker(template, model, queries):
    unfitted, fitted = pickle.loads(pickle.dumps((template, model)))  # As multiprocessing sends them.
    assert unfitted.config == template.config
    np.testing.assert_allclose(fitted.score(queries), model.score(queries), rtol=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not fork safely")
def test_a_forked_worker_answers_after_its_parent_used_several_threads():
    script = """
import multiprocessing, sys, torch, priorrec as pr
torch.set_num_threads(2)
model = pr.load(sys.argv[1])
def answer():
    return model.recommend(k=1).item_id.tolist(), torch.ones(10**6).sum().item()
expected = answer()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(answer).get(30) == expected
"""
    subprocess.run([sys.executable, "-c", script, Path(__file__).parents[1] / "stored/version-1/sasrec"], check=True)
