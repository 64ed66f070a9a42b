"""The jobs of `interfaces.py` in the workbench's app, in headless Chromium."""

import contextlib
import re
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, expect

from interface_jobs import RIVALS, STUDY, Case
from page_clock import WATCH, settled_seconds
from priorrec_workbench.testing import Visitor, chromium, served


class Workbench:
    def __init__(self, folder: Path, held: contextlib.ExitStack) -> None:
        tabs = held.enter_context(chromium())
        tabs.add_init_script(WATCH)
        self.page, started = tabs.new_page(), time.perf_counter()
        self.visitor = Visitor(self.page, held.enter_context(served(folder)))
        before_the_page = time.perf_counter() - started
        self._first_page = round(before_the_page + self._open("recommend"), 2)
        for name in ("bayes_limit", "ablations"):  # The slowest to warm up, which must not overlap a job.
            self._open(name)
        self._place: tuple[str, Case | None] | None = None

    def _open(self, name: str) -> float:
        self.visitor.open(name)
        self.page.locator(".main-svg").first.wait_for()
        return settled_seconds(self.visitor, 0)

    def _timed(self, act: Callable[[], object], result: Locator | None = None) -> float:
        """Until `result` is on the page, no work is announced, and nothing changes any more."""
        started = self.page.evaluate("performance.now()")
        act()
        if result is not None:
            result.first.wait_for()
        while True:
            expect(self.page.locator(".wb-work")).to_have_count(0)
            seconds = settled_seconds(self.visitor, started)
            if errors := self.page.locator(".wb-error").all_inner_texts():
                raise RuntimeError(errors[0])
            if not self.page.locator(".wb-work").count():
                return seconds

    def _press(self, key: str, result: Locator | None = None) -> float:
        return self._timed(lambda: self.visitor.press(key), result)

    def _choose(self, key: str, label: str) -> float:
        return self._timed(lambda: self.visitor.choose(key, label))

    def _go(self, name: str, case: Case | None = None) -> float:
        """Open a page unless it is on show, then the log, which is what the seconds are of."""
        if self._place == (name, case):
            return 0.0
        self._place, _ = (name, case), self._open(name)
        if name == "recommend":
            self._choose("model", "pop")  # A small log would be fitted as it is opened.
        return self._timed(lambda: self.visitor.type("path", str(case.file))) if case else 0.0

    def _fit_if_asked(self) -> float:
        return self._press("fit") if self.visitor.control("fit").count() else 0.0

    def describe(self, case: Case) -> float:
        return self._go("recommend", case)

    def fit(self, case: Case) -> float:
        self._go("recommend", case)
        if self.visitor.control("model").locator("option:checked").inner_text() == "evidence":
            return 0.0
        return round(self._choose("model", "evidence") + self._fit_if_asked(), 2)

    def everyone(self, case: Case) -> float:
        self.fit(case)
        return self._press("export", self.visitor.control("download"))

    def similar(self, case: Case) -> float:
        self.fit(case)
        self._choose("whom", "A history that I build")
        seconds = self._choose("add", case.log.catalog.ids[case.log.item_counts.argmax()])
        self._choose("whom", "A user of the log")
        return seconds

    def explain(self, case: Case) -> float:
        self.fit(case)
        return self._timed(lambda: self.visitor.type("user", case.log.user_ids[1]))

    def _compare(self, case: Case, names: list[str]) -> float:
        self._go("recommend", case)
        chosen = self.visitor.control("rivals").get_by_role("button", pressed=True).all_inner_texts()
        for name in set(chosen) ^ set(names):
            self.visitor.flip("rivals", name)
        self.visitor.wait()
        return self._press("compare", self.page.locator(".wb-card").last.locator("td", has_text=names[0]))

    def evaluate(self, case: Case) -> float:
        return self._compare(case, ["evidence"])

    def compare(self, case: Case) -> float:
        return self._compare(case, RIVALS)

    def match(self, case: Case) -> float:
        self._go("prior", case)
        done = self.page.locator(".wb-done, .wb-warning")
        return 0.0 if done.count() else self._press("match", done)

    def sample(self, case: Case) -> float:
        self.match(case)
        return self._timed(lambda: self.visitor.slide("follow", 0.7))

    def graphs(self, case: Case) -> float:
        return self._go("graphs", case)

    def umap(self, case: Case) -> float:
        self._go("graphs", case)
        return self._press("umap", self.page.locator(".gtitle", has_text=re.compile("^UMAP")))

    def attention(self, case: Case) -> float:
        return round(self._go("attention", case) + self._fit_if_asked(), 2)

    def study(self) -> float:
        self._go("ablations")
        self._choose("new_study", STUDY)
        return self._press("start", self.page.locator(".wb-key-remove"))

    def start(self) -> float:
        return self._first_page

    def bayes(self) -> float:
        self._go("bayes_limit")
        return self._press("measure", self.page.get_by_text("over 256 held-out chains"))

    def pretrain(self) -> float:
        self._go("pretrain")
        self._choose("model", "Evidence PFN")
        return self._press("start", self.visitor.tile("Status").get_by_text("Finished"))

    def table(self) -> float:
        self._place = None
        return self._open("ablations")
