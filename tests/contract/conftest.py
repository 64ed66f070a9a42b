"""Every model in the registry, at a size that fits in a moment. A new model is tested once it is registered."""

import pytest

import priorrec as pr
from small_logs import log_of, ring_events, ring_vectors

# Each model takes those of these settings that it has.
QUICK = {"width": 16, "max_length": 8, "epochs": 2, "patience": None, "learning_rate": 0.01, "device": "cpu"}


@pytest.fixture(scope="session", params=pr.model_names())
def template(request):
    name = request.param
    known = pr.make_model(name).config.to_dict()
    return pr.make_model(name, **{setting: value for setting, value in QUICK.items() if setting in known})


@pytest.fixture(scope="session")
def log():
    return log_of(ring_events(), ring_vectors())


@pytest.fixture(scope="session")
def model(template, log):
    return pr.make_model(template).fit(log)


@pytest.fixture(scope="session")
def queries(log):
    """Some users' histories, of several lengths, one event short of what was fitted."""
    return log.histories.take(slice(0, 6)).drop_last()
