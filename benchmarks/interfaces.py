"""Every feature through Python, the command line and the workbench, on a small and a large log, without text.

    python benchmarks/interfaces.py [--jobs fit,evaluate] [--through python,command] [--logs scientific,steam]

Each figure is stored as it is measured, beside those of earlier runs, and the table in docs/usage.md is written anew.

Python's clock covers the calls alone. The command line's covers the whole process, so each job also starts up and reads
its files. The workbench's runs from the click until the result is on the page.
"""

import argparse
import contextlib
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import priorrec as pr
from interface_clicks import Workbench
from interface_jobs import ON_A_LOG, WITHOUT_A_LOG, Case, CommandLine, Python
from priorrec.provenance import provenance
from priorrec.storage import read_json, write_json

RESULT = Path(__file__).parent / "results" / "interfaces.json"
PAGE = Path(__file__).parents[1] / "docs" / "usage.md"
INTERFACES = {"python": "Python", "command": "Command line", "workbench": "Workbench"}
LOGS, NO_LOG = ["scientific", "steam"], "none"


def written(source: str, folder: Path) -> Case:
    file = folder / Path(source).stem / "events.csv"
    file.parent.mkdir()
    pr.read_log(source, text=False).to_frame().to_csv(file, index=False)
    return Case(file)


def measure(name: str, jobs: Collection[str], cases: dict[str, Case], folder: Path) -> Iterator[tuple[str, str, float]]:
    """The job, log and seconds of all that the interface offers."""
    with contextlib.ExitStack() as held:
        kinds = {"python": Python, "command": CommandLine, "workbench": lambda folder: Workbench(folder, held)}
        interface = kinds[name](folder)
        offered = [job for job in ON_A_LOG | WITHOUT_A_LOG if job in jobs and hasattr(interface, job)]
        for source, case in cases.items():
            yield from ((job, source, getattr(interface, job)(case)) for job in offered if job in ON_A_LOG)
        yield from ((job, NO_LOG, getattr(interface, job)()) for job in offered if job in WITHOUT_A_LOG)


def table(seconds: dict[str, Any]) -> str:
    def cell(by_log: dict[str, float]) -> str:
        values = [by_log[log] for log in (*LOGS, NO_LOG) if log in by_log]
        return " / ".join(f"{value:.1f}" if value >= 0.1 else f"{value:.1g}" for value in values)

    rows = [["Job", "`--jobs`", *INTERFACES.values()], ["---", "---", *["--:"] * len(INTERFACES)]] + [
        [title, f"`{job}`", *(cell(seconds.get(job, {}).get(name, {})) for name in INTERFACES)]
        for job, title in (ON_A_LOG | WITHOUT_A_LOG).items()
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = {"jobs": [*ON_A_LOG, *WITHOUT_A_LOG], "through": [*INTERFACES], "logs": LOGS}
    for option, names in known.items():
        parser.add_argument(f"--{option}", type=lambda text: text.split(","), default=names, help=", ".join(names))
    wanted = parser.parse_args()
    if unknown := {*wanted.jobs} - {*known["jobs"]} | {*wanted.through} - {*INTERFACES}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    stored = read_json(RESULT, "benchmark") if RESULT.exists() else {"logs": {}, "seconds": {}}
    logs, seconds = stored["logs"], stored["seconds"]
    with tempfile.TemporaryDirectory() as folder:
        cases = {source: written(source, Path(folder)) for source in wanted.logs}
        logs |= {source: case.log.summary() | {"name": source} for source, case in cases.items()}
        for name in wanted.through:
            for job, source, taken in measure(name, wanted.jobs, cases, Path(folder)):
                print(f"{name:<10}{source:<12}{job:<10}{taken:8.3f}", flush=True)
                seconds.setdefault(job, {}).setdefault(name, {})[source] = taken
                write_json(RESULT, "benchmark", {"logs": logs, "seconds": seconds, **provenance()})
    PAGE.write_text(re.sub(r"(?m)^\| Job \|.*\n(\|.*\n)+", table(seconds), PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
