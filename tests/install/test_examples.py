"""The examples in README.md and docs/ work.

A page's `python` blocks run in order, in one namespace and an empty folder, unless marked `python no-run`. Shell blocks
marked `bash run` run with them. Every other `priorrec` command in a shell block is checked against the options.
"""

import re
import shlex
from pathlib import Path
from unittest import mock

import pytest
import typer

from data_support import priorrec
from priorrec import evidence_features
from priorrec.cli import app
from priorrec.models.registry import MODELS
from priorrec.priors.registry import PRIORS
from priorrec.studies.registry import STUDIES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    """Each block's tags, and its code, padded so that a traceback gives the page's own line numbers."""
    text = page.read_text(encoding="utf-8")
    return [(match[1].split(), "\n" * text.count("\n", 0, match.start(2)) + match[2]) for match in BLOCK.finditer(text)]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def commands(code):
    """The arguments of each `priorrec` command, up to a pipe or a redirection."""
    found = re.findall(r"^(?:\$ |\w+=\S+ )*(?:\S*/)?priorrec ([^|>&;\n]*)", code.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(command, comments=True) for command in found]


@every_page
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PRIORREC_DATA", raising=False)
    for registry in (MODELS, PRIORS, STUDIES):  # What a page registers must not reach other tests.
        restored = mock.patch.dict(registry)
        restored.start()
        request.addfinalizer(restored.stop)
    for book in map(evidence_features, ("next", "later")):
        for name, known in vars(book).items():
            monkeypatch.setattr(book, name, known.copy())
    namespace = {"__name__": "__main__"}
    for tags, code in blocks(page):
        if tags == ["python"]:
            exec(compile(code, page, "exec"), namespace)
        elif tags == ["bash", "run"]:
            for arguments in commands(code):
                outcome = priorrec(*arguments)
                assert outcome.status == 0, f"priorrec {shlex.join(arguments)}: {outcome.err}"


@every_page
def test_commands_exist_with_those_options(page):
    known = typer.main.get_command(app).commands
    for tags, code in blocks(page):
        for name, *arguments in commands(code) if tags[:1] != ["python"] else []:
            if "--help" not in (name, *arguments):
                known[name].make_context(name, arguments)


@every_page
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
