"""How long the workbench keeps a user waiting, in headless Chromium on the server's own cores.

A page's time runs from the request to the last change of its figures. A slider's runs from the click to the last
change on the page, and each click goes to a value that is not cached yet.

Usage: python benchmarks/workbench.py [app] [jupyter]
"""

import sys
import tempfile
from pathlib import Path

from page_clock import WATCH, settled_seconds
from priorrec.provenance import provenance
from priorrec.storage import write_json
from priorrec_workbench.pages import PAGES
from priorrec_workbench.testing import Visitor, chromium, served

RESULT = Path(__file__).parent / "results" / "workbench.json"
SLIDERS = {
    "recommend": ["k"],
    "prior": ["follow", "degree_exponent"],
    "graphs": ["threshold"],
    "attention": ["k"],
    "bayes_limit": ["alpha", "context"],
}
CLICKS = (0.97, 0.6, 0.1)  # Shares of a slider's length.
PAGE_LOADS = 2


def open_page(visitor: Visitor, name: str) -> float:
    visitor.open(name)
    visitor.page.locator(".main-svg").first.wait_for()
    return settled_seconds(visitor, "0")


def slide(visitor: Visitor, key: str, share: float) -> float:
    visitor.slide(key, share)
    return settled_seconds(visitor, "window.clickedAt")


def measure(front_end: str) -> dict[str, dict[str, list[float]]]:
    """In Jupyter, only sliders: opening a notebook there starts a kernel, which is never warm."""
    pages, sliders, app = {}, {}, front_end == "app"
    with (
        tempfile.TemporaryDirectory() as work,
        served(Path(work), *([] if app else ["--jupyter"])) as address,
        chromium() as tabs,
    ):
        tabs.add_init_script(WATCH)
        visitor = Visitor(tabs.new_page(), address)
        for name in PAGES if app else ():
            open_page(visitor, name)
        for name in PAGES if app else SLIDERS:
            seconds = [open_page(visitor, name) for _ in range(PAGE_LOADS if app else 1)]
            if app:
                pages[name] = seconds
            for key in SLIDERS.get(name, ()):
                sliders[f"{name}/{key}"] = [slide(visitor, key, share) for share in CLICKS]
    return {"page_seconds": pages, "slider_seconds": sliders}


if __name__ == "__main__":
    results = {front_end: measure(front_end) for front_end in sys.argv[1:] or ("app", "jupyter")}
    print(results)
    write_json(RESULT, "benchmark", {"results": results, **provenance()})
