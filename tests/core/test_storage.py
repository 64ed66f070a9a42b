import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from priorrec.errors import InputError
from priorrec.files import atomic_path
from priorrec.storage import FORMAT_VERSIONS, load_bundle, save_bundle


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(RuntimeError), atomic_path(tmp_path / "out.csv") as temporary:
        temporary.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_saving_again_replaces_the_arrays_and_spares_other_files(tmp_path):
    (tmp_path / "model-mine.safetensors").write_text("mine")
    for value in (1, 2):
        save_bundle(tmp_path, "model", {"value": value}, {"array": np.full((2, 3), value).T})
    meta, arrays = load_bundle(tmp_path, "model")
    assert meta == {"value": 2} and arrays["array"].tolist() == [[2, 2]] * 3
    assert len(list(tmp_path.glob("model*"))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_killed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    script = """
import os, priorrec.files
with priorrec.files.atomic_path("out.csv") as temporary:
    temporary.write_text("half")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize("open_files", ["/proc/self/fd", "/no/such/folder"])
def test_a_write_keeps_the_mode_and_follows_a_link_on_any_system(tmp_path, monkeypatch, open_files):
    monkeypatch.setattr("priorrec.files.OPEN_FILES", Path(open_files))
    real = tmp_path / ("x" * 250)
    real.touch(0o600)
    (tmp_path / "link").symlink_to(real)
    with atomic_path(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (real.read_text(), real.stat().st_mode & 0o777, len(list(tmp_path.iterdir()))) == ("new", 0o600, 2)


def test_saves_and_loads_at_once_always_meet_a_whole_bundle(tmp_path):
    def save_and_load(value):
        save_bundle(tmp_path, "model", {"value": value}, {"array": np.full(1000, value)})
        loaded = [load_bundle(tmp_path, "model") for _ in range(20)]
        return all(meta["value"] == arrays["array"][0] for meta, arrays in loaded)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save_and_load, range(40)))
    assert len(list(tmp_path.glob("*.safetensors"))) == 1


def test_a_save_that_fails_at_its_last_step_leaves_the_old_bundle_alone(tmp_path, monkeypatch):
    def fill_disk(*_, **__):
        raise OSError(28, "No space left on device")

    save_bundle(tmp_path, "model", {"value": 1}, {"array": np.zeros(1)})
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(Path, "write_text", fill_disk)
    with pytest.raises(InputError, match="No space"):
        save_bundle(tmp_path, "model", {"value": 2}, {"array": np.ones(1)})
    assert set(tmp_path.iterdir()) == before
    assert load_bundle(tmp_path, "model")[0] == {"value": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": FORMAT_VERSIONS["model"] + 1}, "Upgrade priorrec"),
        ({"value": 5}, "damaged"),
        ({"format": "x"}, "not a model"),
    ],
)
def test_a_foreign_or_edited_bundle_is_refused(tmp_path, change, message):
    save_bundle(tmp_path, "model", {"value": 1}, {"array": np.zeros(1)})
    (tmp_path / "model.json").write_text(json.dumps(json.loads((tmp_path / "model.json").read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_bundle(tmp_path, "model")
