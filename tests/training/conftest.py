import pytest

from priorrec.training.registry import TASKS


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(TASKS, "toy", "toy_task:ToyTask")


@pytest.fixture
def before_batch(monkeypatch):
    actions = {}
    monkeypatch.setattr("toy_task.ToyTask.before_batch", actions)
    return actions
