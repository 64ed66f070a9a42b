"""A small shop whose ids are whole numbers, and whose items have a brand and a category."""

import pandas as pd
import pytest

import priorrec as pr
from small_logs import ring_events

N_ITEMS = 150  # More than one shortlist holds.


@pytest.fixture(scope="session")
def events():
    rows = [(int(user[1:]), 1000 + int(item[1:]), time) for user, item, time in ring_events(200, N_ITEMS)]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])


@pytest.fixture(scope="session")
def products():
    """Neighbours on the ring share a category. Every seventh item has no brand."""
    rows = [(1000 + at, f"thing {at}", f"b{at % 3}" if at % 7 else "", f"c{at // 25}") for at in range(N_ITEMS)]
    return pd.DataFrame(rows, columns=["item_id", "title", "brand", "category"])


@pytest.fixture(scope="session")
def log(events, products):
    return pr.read_log(events, products, text=False)


@pytest.fixture(scope="session", params=["counts", "evidence-zero"])
def model(request, log):
    """One that scores the whole catalogue, and one with a shortlist."""
    settings = {"shortlist": 32} if request.param == "evidence-zero" else {}
    return pr.make_model(request.param, **settings).fit(log)


@pytest.fixture(scope="session")
def markov(log):
    return pr.make_model("markov").fit(log)
