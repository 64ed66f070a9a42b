import os
import signal
from pathlib import Path

import pytest
import torch

from priorrec.studies import workers


def test_worker_processes_finish_the_rest_when_one_piece_fails(tmp_path):
    paths = [tmp_path / "a", tmp_path / "missing" / "b", tmp_path / "c"]
    endings = dict(workers.Workers(jobs=2).spread(Path.touch, paths, "Touching"))
    assert [path.exists() for path in paths] == [endings[path] is None for path in paths] == [True, False, True]
    assert "FileNotFoundError" in endings[paths[1]]


def test_a_killed_worker_fails_its_own_piece_and_no_other():
    signals = [signal.SIGCONT, signal.SIGKILL, signal.SIGURG, signal.SIGWINCH]
    endings = dict(workers.Workers(jobs=2).spread(signal.raise_signal, signals, "Signalling"))
    assert endings == dict.fromkeys(signals) | {signal.SIGKILL: workers.KILLED}


@pytest.mark.parametrize("size", [1, 2])
def test_dask_runs_the_pieces_on_the_cluster_that_is_open(tmp_path, size):
    distributed = pytest.importorskip("distributed")
    paths = [tmp_path / name for name in "abc"]
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.Client(processes=False, n_workers=size, threads_per_worker=1, **loopback) as client:
        assert dict(workers.Workers(backend="dask").spread(Path.touch, paths, "Touching")) == dict.fromkeys(paths)
        assert sum(worker.state.executed_count for worker in client.cluster.workers.values()) == 3
    assert all(path.exists() for path in paths)


@pytest.mark.parametrize(("visible", "expected"), [(None, ["0", "1", "2", "0"]), ("4,6,7", ["4", "6", "7", "4"])])
def test_workers_take_the_gpus_in_turn_and_a_freed_one_first(tmp_path, monkeypatch, visible, expected):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)

    def new_worker():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
        return workers.claim_gpu.__wrapped__(), os.environ["CUDA_VISIBLE_DEVICES"]

    locks, devices = zip(*(new_worker() for _ in range(4)), strict=True)
    assert list(devices) == expected
    locks[1].release()
    assert new_worker()[1] == expected[1]
