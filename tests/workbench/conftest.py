import numpy as np
import pytest

HOSTILE_TITLE = "<img src=x onerror=window.hacked=1> $5 or $6"


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """An empty work folder, and no real logs."""
    monkeypatch.setenv("PRIORREC_WORK", str(tmp_path / "work"))
    monkeypatch.delenv("PRIORREC_DATA", raising=False)
    return tmp_path / "work"


@pytest.fixture(scope="session")
def hostile_title():
    return HOSTILE_TITLE


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Everyone buys four items in a row from a ring of 20, so the next is known. Item 4 has a hostile id."""
    names = [HOSTILE_TITLE if item == 4 else f"item-{item}" for item in range(20)]
    starts = [0, *np.random.default_rng(0).integers(20, size=199)]
    rows = [f"c{user},{names[(start + at) % 20]},{1000 + at}" for user, start in enumerate(starts) for at in range(4)]
    path = tmp_path_factory.mktemp("shop") / "orders.csv"
    path.write_text("\n".join(["customer_id,product_id,timestamp", *rows]))
    return path
