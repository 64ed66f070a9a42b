"""Work in other processes and threads."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from board_support import errors, figures, press, text_of, tick_until, tile
from priorrec.progress import progress
from priorrec.storage import write_json
from priorrec_workbench import blocks
from priorrec_workbench.board import Board
from priorrec_workbench.controls import Button, Slider
from priorrec_workbench.jobs import Job
from priorrec_workbench.pages import board_of
from priorrec_workbench.panel import Panel
from priorrec_workbench.panels.studies import NewStudyPanel
from priorrec_workbench.work import Cached


def test_a_folder_gets_one_job_whose_checkpoint_serves_the_other_pages(work):
    folder = work / "runs" / "mine"

    def start(_):
        return Job.pretrain("mpt", folder, "smoke", prior={"states": 3}, train={"steps": 10}).record["pid"]

    with ThreadPoolExecutor(4) as pool:
        (pid,) = set(pool.map(start, range(4)))
    board = board_of("pretrain").open()
    assert board.settings["run"] == "mine"
    tick_until(board, lambda: not board.needs_ticks)
    assert (tile(board, "Status"), tile(board, "Step")) == ("Finished", "10")
    assert "Bayes limit" in [trace.name for trace in figures(board)[0].data]
    assert start(None) == pid

    bayes = board_of("bayes_limit", checkpoint="mpt (mine)").open()
    assert errors(bayes) == [] and bayes.settings["states"] == 3
    assert board_of("recommend", model="mpt (mine)").open().settings["model"] == "mpt (mine)"


@pytest.mark.parametrize(("key", "text"), [("steps", "many"), ("changes", "colour=red"), ("changes", "a='b")])
def test_a_bad_setting_starts_nothing(key, text, work):
    board = board_of("pretrain").open()
    board.change(key, text)
    press(board, "start")
    assert len(errors(board)) == 1 and "went wrong" not in errors(board)[0]
    assert not work.exists()


def test_a_job_that_fails_says_why(work):
    Job(work / "runs" / "bad").start(["pretrain", "mpt", "--no-such-option"]).wait()
    board = board_of("pretrain", run="bad").open()
    assert tile(board, "Status") == "Failed" and "--no-such-option" in text_of(board)


def test_a_reused_process_id_is_not_taken_for_the_job(tmp_path):
    born = psutil.Process().create_time()
    for recorded, running in ((born, True), (born - 3600, False)):
        write_json(tmp_path / "job.json", "job", {"pid": os.getpid(), "born": recorded})
        assert Job(tmp_path).running == running


def test_a_study_runs_on_the_users_file(shop):
    board = Board([NewStudyPanel()]).open()
    board.change("path", str(shop))
    press(board, "start")
    tick_until(board, lambda: not board.needs_ticks)
    assert errors(board) == [] and "9 of 9 trials" in text_of(board) and "200 users" in text_of(board)


def test_a_slow_button_reports_progress_leaves_the_page_working_and_can_be_cancelled():
    gate, done = threading.Event(), []

    def work(settings):
        for step in progress(range(4), "Counting"):
            if step == 1:
                gate.wait(30)
            done.append(step)

    class Slow(Panel):
        title = "Slow"

        def controls(self, settings):
            yield Slider("n", "n", [1, 2], default=1)
            yield Button("go", "Go", action=work)

        def draw(self, settings):
            yield blocks.tiles({"n": str(settings["n"])})

    board = Board([Slow()]).open()
    card = board.cards[0]
    board.change("go")
    board.change("go")
    tick_until(board, lambda: card.task.status == ("Counting", 0.25))
    board.change("n", 2)
    assert tile(board, "n") == "2"
    board.cancel(card)
    gate.set()
    tick_until(board, lambda: card.task is None)
    assert done == [0, 1] and errors(board) == []


def test_ticks_spare_a_waiting_page_and_show_a_result_at_once(monkeypatch):
    monkeypatch.setattr("priorrec_workbench.board.REFRESH", 3600)
    gate, drawings = threading.Event(), []

    class Slow(Panel):
        title = "Slow"

        def controls(self, settings):
            yield Button("go", "Go", action=lambda _: {"answer": gate.wait(30)})

        def draw(self, settings):
            yield blocks.tiles({"answer": str(settings.get("answer"))})

    board = Board([Slow()]).open()
    board.change("go")
    board.on_update = lambda: drawings.append(tile(board, "answer"))
    board.tick()
    gate.set()
    board.cards[0].task.outcome.result(30)
    board.tick()
    assert drawings == ["True"]


def test_the_cache_shares_work_and_forgets_the_least_recent():
    calls = []
    cached = Cached(lambda key: calls.append(key) or threading.Event().wait(0.02), size=2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cached, "aaaa"))
    for key in "bac":
        cached(key)
    assert calls == ["a", "b", "c"]
    assert [cached.holds(key) for key in "abc"] == [True, False, True]
