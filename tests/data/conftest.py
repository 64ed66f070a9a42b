import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRIORREC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PRIORREC_DATA", raising=False)
