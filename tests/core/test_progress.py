import sys
from types import SimpleNamespace

import pytest

from priorrec.progress import progress


@pytest.fixture
def jupyter(monkeypatch):
    """The request that a kernel is running, as the Jupyter protocol has it."""
    request = {"allow_stdin": True}
    shell = SimpleNamespace(parent_header={"content": request})
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    monkeypatch.setattr("priorrec.progress.PATIENCE", -1)
    return request


def test_a_cell_shows_the_outermost_loop_on_one_line(jupyter, capsys):
    assert [list(progress(range(2), "Inner")) for _ in progress(range(4), "Outer")] == [[0, 1]] * 4
    shown = capsys.readouterr().err
    assert "2 of 4" in shown and "Inner" not in shown and shown.count("\n") == 1
    assert shown.rpartition("\r")[2].startswith(f"Outer {'█' * 24} 4 of 4")


def test_a_loop_that_is_left_early_frees_the_line(jupyter, capsys):
    for _ in progress(range(4), "First"):
        break
    list(progress((step for step in range(2)), "Second"))
    assert "Second 2," in capsys.readouterr().err


def test_quick_work_and_unattended_notebooks_show_nothing(jupyter, capsys, monkeypatch):
    jupyter["allow_stdin"] = False
    list(progress(range(4), "Unattended"))
    jupyter["allow_stdin"] = True
    monkeypatch.setattr("priorrec.progress.PATIENCE", 3600)
    list(progress(range(4), "Quick"))
    assert capsys.readouterr().err == ""
