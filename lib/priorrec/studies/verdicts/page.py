"""The verdicts as tables, for the manual and the workbench."""

from collections.abc import Sequence

import pandas as pd

from priorrec.studies.tables.markup import Table, bracketed, figure
from priorrec.studies.verdicts.claims import Claim, all_claims
from priorrec.studies.verdicts.rule import READINGS, VERDICTS, Case, reading, verdict

HEAD = """# Verdicts on the papers' claims

`priorrec verdicts` writes this page from the stored results, and the Ablations page of the workbench shows the same.
The papers' figures are quoted, and were not run here. Ours are on test events, with a 95% interval over users unless
the claim says otherwise. It leaves out the chance in training, and is not corrected for the number of claims, so it can
decide what the corrected tests of [Study results](study-results.md) leave open. An unpaired interval is too wide.

Our networks had far less pretraining than the papers'. Quoted: SR-PFN has 168 million parameters and saw 8 million
queries; MPT saw 10 billion tokens. Each claim gives our budget, which in a study is that of the reference arm.
[Studies](studies.md#the-benchmark-table) says how the run of a claim's command becomes a stored result.
Where a case names a rival's settings, give them to the command with `--set`.
"""


def verdict_frame(claims: Sequence[Claim]) -> pd.DataFrame:
    rows = [(claim.text, claim.where, *verdict(claim.cases, claim.expectation, claim.obstacle)) for claim in claims]
    return pd.DataFrame(rows, columns=["Claim", "Where", "Verdict", "Why"])


def case_frame(claim: Claim) -> pd.DataFrame:
    signed = claim.expectation not in ("figure", "inside")

    def row(case: Case) -> tuple[str, ...]:
        ours = f"{figure(case.ours.value, signed)} {bracketed(case.ours.low, case.ours.high, signed)}"
        quoted = "no figure" if case.quoted is None else figure(case.quoted, signed)
        return case.name, quoted, ours, reading(case, claim.expectation)

    return pd.DataFrame(map(row, claim.cases), columns=["Case", "The paper (quoted)", "Ours", "Reading"])


def caption(claim: Claim) -> str:
    found, why = verdict(claim.cases, claim.expectation, claim.obstacle)
    sentences = [f"{found.capitalize()}.", why, claim.quoted and f"Quoted from the paper: {claim.quoted}."]
    if claim.cases:
        facts = zip(*(case.budget for case in claim.cases), strict=True)
        budgets = "; ".join(" or ".join(dict.fromkeys(values)) for values in facts)
        sentences += [f"{claim.measure}.", f"Kind: {claim.expectation}.", claim.note, f"Our budget: {budgets}."]
    return " ".join(filter(None, sentences))


def rule_frames() -> tuple[pd.DataFrame, pd.DataFrame]:
    return (
        pd.DataFrame(VERDICTS.items(), columns=["Verdict", "When"]),
        pd.DataFrame(READINGS.items(), columns=["Kind of claim", "How a case is read; any other is open"]),
    )


def _markdown(title: str, note: str, frame: pd.DataFrame) -> str:
    return Table(title, note, list(frame), frame.to_numpy().tolist(), text_columns=frame.shape[1]).markdown()


def _section(paper: str, claim: Claim) -> str:
    title = f"{paper}, {claim.where}: {claim.text}"
    if claim.cases:
        text = "#" + _markdown(title, caption(claim), case_frame(claim))
    else:
        text = f"### {title}\n\n{caption(claim)}\n"
    return f"{text}\nRun: `{claim.command}`\n" if claim.command else text


def verdicts_page() -> str:
    papers, (verdicts, readings) = all_claims(), rule_frames()
    parts = [HEAD, *(_markdown(paper, "", verdict_frame(claims)) for paper, claims in papers.items())]
    parts += [_markdown("The rule", "", verdicts), "#" + _markdown("Cases", "", readings), "## The figures\n"]
    parts += [_section(paper, claim) for paper, claims in papers.items() for claim in claims]
    return "\n".join(parts)
