import json
import shlex
from pathlib import Path

import pytest
import typer

from data_support import priorrec
from priorrec.cli import app
from priorrec.studies.result_files import STORED
from priorrec.studies.verdicts.claims import all_claims
from priorrec.studies.verdicts.rule import NOT_REPRODUCED, NOT_TESTABLE, REPRODUCED, Case, Estimate, reading, verdict

ROOT = Path(__file__).parents[2]


def case(low, high, **details):
    return Case("a log", Estimate((low + high) / 2, low, high), (), **details)


@pytest.fixture(scope="module")
def claims():
    return {(paper, claim.text): claim for paper, own in all_claims().items() for claim in own}


@pytest.mark.parametrize(
    ("expectation", "measured", "expected"),
    [
        ("gain", case(1, 3), "agrees"),
        ("gain", case(-1, 9), "open"),
        ("gain", case(-3, -1), "disagrees"),
        ("gain", case(4, 8, quoted=10), "agrees"),
        ("gain", case(1, 6, quoted=10), "open"),
        ("gain", case(1, 3, quoted=10), "smaller"),
        ("gain", case(-1, 3, quoted=10), "disagrees"),
        ("gain", case(1, 3, quoted=-1), "not claimed"),
        ("level", case(-4, 4, base=100), "agrees"),
        ("level", case(-6, 4, base=100), "open"),
        ("level", case(-9, -6, base=100), "disagrees"),
        ("no gain", case(-9, -6, base=100), "agrees"),
        ("no gain", case(6, 9, base=100), "disagrees"),
        ("figure", case(7, 11, quoted=10), "agrees"),
        ("figure", case(7, 9, quoted=10), "disagrees"),
        ("inside", Case("", Estimate(5, 1, 4), ()), "disagrees"),
    ],
)
def test_a_case_is_read_by_the_stated_rule(expectation, measured, expected):
    assert reading(measured, expectation) == expected


def test_a_verdict_needs_every_case_and_a_fair_test():
    win, unclear, loss = case(1, 2), case(-1, 1), case(-2, -1)
    assert verdict([win, win], "gain")[0] == REPRODUCED
    assert verdict([win, unclear, loss], "gain")[0] == NOT_REPRODUCED
    assert verdict([win, case(1, 3, quoted=10)], "gain")[0] == NOT_REPRODUCED
    for cases in ([], [win, unclear], [case(1, 2, pretrained_once=True)], [case(1, 2, quoted=-1)]):
        assert verdict(cases, "gain")[0] == NOT_TESTABLE
    assert verdict([win], "gain", "Other data.") == (NOT_TESTABLE, "Other data.")


def test_independent_margins_add_in_squares():
    assert Estimate(10, 7, 13) - Estimate(4, 0, 8) == Estimate(6, 1, 11)


def test_cases_have_the_sign_and_size_of_the_stored_files(claims):
    record = json.loads((STORED / "studies/srpfn-examples/luxury_beauty.quick.json").read_text())
    hits = {trial["arm"]: trial["metrics"]["hr@1"] for trial in record["trials"]}
    examples = claims["SR-PFN", "Four examples are better than none"].cases[0]
    assert examples.ours.value == pytest.approx(hits["4"] - hits["0"], abs=2e-5)
    assert examples.quoted == pytest.approx(0.5222 - 0.5044)

    cells = (
        json.loads((STORED / f"benchmark/default/beauty/{name}.json").read_text()) for name in ("mpt+text", "sasrec")
    )
    own, rival = (cell["metrics"]["ndcg@10"] for cell in cells)
    lead = claims["MPT", "It beats SASRec+"].cases[0]
    assert (lead.ours.value, lead.quoted) == pytest.approx((own - rival, 0.0673 - 0.0591))


def test_every_claim_has_a_command_that_parses_or_says_why_not(claims):
    commands = typer.main.get_command(app).commands
    for claim in claims.values():
        assert claim.command or claim.obstacle
        for program, name, *arguments in map(shlex.split, filter(None, claim.command.split(" && "))):
            assert (ROOT / name).is_file() if program == "python" else commands[name].make_context(name, arguments)


def test_the_committed_page_is_what_the_stored_files_give(tmp_path):
    assert priorrec("verdicts", "-o", tmp_path / "page.md").status == 0
    committed = (ROOT / "docs/verdicts.md").read_bytes()
    assert (tmp_path / "page.md").read_bytes() == committed, "Run: priorrec verdicts -o docs/verdicts.md"
    assert "End the name in .md" in priorrec("verdicts", "-o", tmp_path / "page.tex").err
