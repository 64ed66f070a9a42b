"""The same jobs through Python, the command line and the workbench, on logs of different sizes, without text.

    python benchmarks/interfaces.py scientific steam

Python's clock covers the calls alone. The command line's covers the whole process, so each job also starts up, reads
the log and, unless it uses a saved model, fits. The workbench's runs from the click until the result is on the page.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import expect

import priorrec as pr
from priorrec.data.export import write_csv
from priorrec.provenance import provenance
from priorrec.storage import write_json
from priorrec_workbench.testing import Visitor, chromium, served

RESULT = Path(__file__).parent / "results" / "interfaces.json"


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return round(time.perf_counter() - started, 3)


def in_python(file: Path, user: str) -> dict[str, float]:
    log, model = pr.read_log(file), pr.EvidencePFN()
    seconds = {
        "read and describe": timed(lambda: pr.describe(pr.read_log(file))),
        "fit": timed(lambda: model.fit(log)),
        "one user": timed(lambda: model.recommend([user])),
        "everyone, to a file": timed(lambda: write_csv(model.recommend(), file.with_name("top.csv"))),
    }
    model.save(file.with_name("model"))
    return seconds


def on_the_command_line(file: Path, user: str) -> dict[str, float]:
    def command(name: str, *options: str) -> float:
        arguments = [sys.executable, "-m", "priorrec", name, file.name, *options]
        return timed(lambda: subprocess.run(arguments, cwd=file.parent, check=True, capture_output=True))

    return {
        "read and describe": command("describe"),
        "fit": command("recommend", "--user", user),
        "one user": command("recommend", "--model", "model", "--user", user),
        "everyone, to a file": command("recommend", "--model", "model", "-o", "top.csv"),
    }


def in_the_workbench(visitor: Visitor, file: Path, n_users: int) -> dict[str, float]:
    """A small log is fitted as it is opened, so there the first figure includes the fit."""
    page = visitor.page

    def read() -> None:
        visitor.type("path", str(file))
        expect(visitor.tile("Users")).to_have_text(f"{n_users:,}")

    def fit() -> None:
        visitor.control("fit").or_(visitor.control("another")).first.wait_for()
        if visitor.control("fit").count():
            visitor.press("fit")
        expect(page.locator("td.wb-strong").first).to_be_visible()

    def another() -> None:
        before = page.locator(".wb-chips").first.inner_text()
        visitor.press("another")
        expect(page.locator(".wb-chips").first).not_to_have_text(before, use_inner_text=True)

    def export() -> None:
        visitor.press("export")
        expect(visitor.control("download")).to_be_visible()

    visitor.open("recommend")
    jobs = {"read and describe": read, "fit": fit, "one user": another, "everyone, to a file": export}
    return {name: timed(job) for name, job in jobs.items()}


def measure(source: str, folder: Path) -> dict[str, object]:
    log, file = pr.read_log(source, text=False), folder / "events.csv"
    log.to_frame().to_csv(file, index=False)
    seconds = {"python": in_python(file, log.user_ids[0]), "command line": on_the_command_line(file, log.user_ids[0])}
    with served(folder) as address, chromium() as tabs:
        seconds["workbench"] = in_the_workbench(Visitor(tabs.new_page(), address), file, log.n_users)
    return {"data": log.summary(), "seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", nargs="+")
    results = {}
    pr.EvidencePFN().fit(pr.read_log("demo")).recommend()  # Loads the libraries and the kernels.
    for source in parser.parse_args().logs:
        with tempfile.TemporaryDirectory() as folder:
            results[source] = measure(source, Path(folder))
        print(source, results[source]["seconds"], flush=True)
    write_json(RESULT, "benchmark", {"logs": results, **provenance()})
