"""A panel as a value, and the board that keeps it current."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import priorrec as pr
import priorrec_workbench as wb
from board_support import errors, move, text_of, tile, view_with
from priorrec.progress import progress
from priorrec_workbench import blocks, wire
from priorrec_workbench.controls import Button, Choice, Slider, Text
from priorrec_workbench.work import Cached, announce


class Square(wb.Panel):
    """Its drawing of 3 and its button's work wait at a gate."""

    title = "Square"
    makes = ("square",)

    def __init__(self, **settings):
        super().__init__(**settings)
        self.gate, self.entered, self.ended = threading.Event(), threading.Event(), threading.Event()
        self.drawn, self.steps = [], []

    def controls(self, settings):
        yield Slider("n", "n", range(10), default=2)
        yield Choice("unit", "Unit", ["m", "km"])
        yield Text("note", "Note", scope=settings["unit"])
        yield Button("go", "Go", action=self.work)

    def draw(self, settings):
        if settings["n"] == 3:
            self.entered.set()
            self.gate.wait(60)
            announce("Nearly there")
        if settings["n"] == 7:
            raise pr.InputError("Seven is unlucky.")
        self.drawn.append(settings["n"])
        if settings["n"] == 8:
            raise ZeroDivisionError
        yield wb.Made(square=settings["n"] ** 2)
        yield blocks.tiles({"Done": str(settings.get("done"))})

    def work(self, settings):
        try:
            for step in progress(range(4), "Counting"):
                if step == 1:
                    self.entered.set()
                    self.gate.wait(60)
                self.steps.append(step)
        finally:
            self.ended.set()
        return {"done": True}


def test_a_view_is_current_can_be_set_and_tells_observers_of_changes_only():
    view, heard = view_with(Square(n=4)), []
    stop = view.observe(lambda seen: heard.append(seen.square))
    assert (view.square, view.n, view["n"], dict(view.settings)) == (16, 4, 4, {"n": 4, "unit": "m", "note": ""})
    view.board.enter("n", 5)
    assert view.square == 25
    view.set(n=6)
    view.set(n=6)
    view.n = 1
    stop()
    view["n"] = 0
    assert heard == [25, 36, 1] and view.square == 0


@pytest.mark.parametrize(("change", "cause"), [({"unit": "mile"}, "'km'"), ({"n": "x"}, "a number"), ({"m": 1}, "'m'")])
def test_a_value_that_no_control_takes_is_refused_and_changes_nothing(change, cause):
    view = view_with(Square)
    with pytest.raises(pr.InputError, match=cause):
        view.set(note="changed", **change)
    assert dict(view.settings) == {"n": 2, "unit": "m", "note": ""}


def test_show_outside_a_notebook_returns_the_view_and_names_an_unused_setting():
    with pytest.warns(UserWarning, match="colour"):
        assert wb.show(Square(), n=5, colour="red").square == 25


def test_an_error_stays_beside_the_control_that_caused_it_without_a_traceback(capfd):
    view = view_with(Square)
    move(view, "n", 7)
    move(view, "unit", "km")
    assert errors(view) == {"n": "Seven is unlucky."} and view.square is None
    move(view, "n", 8)
    assert "ZeroDivisionError" in errors(view)["n"] and isinstance(view.errors[0], ZeroDivisionError)
    assert "Traceback" not in capfd.readouterr().err


def test_of_the_stops_that_a_slider_passes_during_a_drawing_only_the_last_is_drawn():
    view = view_with(panel := Square())
    view.board.enter("n", 3)
    panel.entered.wait(60)
    for stop in (4, 5, 6):
        view.board.enter("n", stop)
    cards, entered, work = view.board.shown
    assert wire.card(cards[0], entered, None, work[0], [])["controls"][0]["value"] == 6
    panel.gate.set()
    assert view.square == 36 and panel.drawn == [2, 3, 6]


def test_a_drawing_that_never_reports_is_cancelled_at_once_and_its_control_goes_back():
    view = view_with(panel := Square())
    view.board.enter("n", 3)
    panel.entered.wait(60)
    view.board.cancel(0)
    assert (view.n, view.square, view.board.shown[2]) == (2, 4, {})
    move(view, "n", 5)
    panel.gate.set()
    assert view.square == 25 and view_with(Square).n == 5


def test_a_button_reports_progress_leaves_the_page_working_and_can_be_cancelled():
    view = view_with(panel := Square())
    view.board.press("go")
    view.board.press("go")
    panel.entered.wait(60)
    move(view, "n", 5)
    assert view.square == 25 and view.board.tasks[0].status == ("Counting", 0.25)
    view.board.cancel(0)
    assert view.board.shown[2] == {}
    panel.gate.set()
    panel.ended.wait(60)
    assert panel.steps == [0, 1] and tile(view, "Done")[0] == "None"
    view.press("go")
    assert tile(view, "Done")[0] == "True"


def test_settings_outlive_the_view_follow_their_scope_and_can_be_reset(work):
    first, second = view_with(Square), view_with(Square)
    assert not work.exists()
    move(first, "n", 5)
    move(second, "note", "mine")
    assert dict(view_with(Square).settings) == {"n": 5, "unit": "m", "note": "mine"}
    assert view_with(Square, n=1).n == 1 and view_with(Square, unit="km").note == ""
    first.board.reset()
    assert first.n == view_with(Square).n == 2


def test_a_damaged_settings_file_is_named_and_stops_nothing(work):
    work.mkdir()
    (work / "settings.json").write_text("{")
    view = view_with(Square)
    move(view, "n", 5)
    assert view.square == 25 and "settings.json is damaged" in view.board.trouble


def test_plain_text_from_a_users_panel_stays_text():
    class Plain(wb.Panel):
        title = "Plain"

        def __init__(self):
            self.text = "<b>"

        def draw(self, settings):
            yield self.text

    view = view_with(Plain)
    assert wire.drawing(view.board.sheet.cards[0]) == [{"kind": "html", "html": "&lt;b&gt;"}]
    assert text_of(view, tags=True) == "<b>"


def test_the_cache_shares_work_and_forgets_the_least_recent():
    calls = []
    cached = Cached(lambda key: calls.append(key) or threading.Event().wait(0.02), size=2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cached, "aaaa"))
    for key in "bac":
        cached(key)
    assert calls == ["a", "b", "c"]
    assert [cached.holds(key) for key in "abc"] == [True, False, True]
