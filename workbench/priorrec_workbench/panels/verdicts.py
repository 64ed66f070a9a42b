"""The verdict on each claim of the two papers."""

from collections.abc import Iterator

from priorrec.studies.verdicts.claims import all_claims
from priorrec.studies.verdicts.page import caption, case_frame, rule_frames, verdict_frame
from priorrec_workbench import blocks
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Choice, Control, Settings
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached

_claims = Cached(all_claims)


class VerdictPanel(Panel):
    title = "The papers' claims"
    about = "Each verdict follows from the stored results by one rule. It speaks of our budget, and refutes no paper."
    makes = ("verdicts",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield Choice("paper", "Paper", list(_claims()))
        yield Choice("claim", "Claim", [claim.text for claim in _claims()[settings["paper"]]], scope=settings["paper"])

    def draw(self, settings: Settings) -> Iterator[Block]:
        claims = _claims()[settings["paper"]]
        claim, verdicts = next(claim for claim in claims if claim.text == settings["claim"]), verdict_frame(claims)
        yield Made(verdicts=verdicts)
        yield blocks.heading(f"{claim.text} ({claim.where})")
        if claim.cases:
            yield blocks.table(case_frame(claim), ["The paper (quoted)", "Ours"], name="cases")
        yield blocks.note(caption(claim))
        if claim.command:
            yield blocks.listing(claim.command)
        yield blocks.heading(f"Every claim of {settings['paper']}")
        yield blocks.table(verdicts, strong=["Verdict"], name="verdicts")
        for title, frame in zip(("The rule", "How a case is read"), rule_frames(), strict=True):
            yield blocks.folded(title, blocks.table(frame, name=title.lower()))
