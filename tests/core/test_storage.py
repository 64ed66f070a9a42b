import json

import numpy as np
import pytest

from priorrec.errors import InputError
from priorrec.storage import FORMAT_VERSIONS, atomic_path, load_bundle, save_bundle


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
    assert len(list(tmp_path.iterdir())) == 3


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
