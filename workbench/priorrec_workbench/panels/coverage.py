"""Whether a real log looks like one of the worlds that a model was pretrained on."""

from collections.abc import Iterator
from typing import Any

from priorrec.priors.coverage import NAMES, WORLDS, Coverage, prior_coverage
from priorrec.priors.reference import real_statistics
from priorrec_workbench import blocks, logs, prior_settings, saved_priors
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Button, Choice, Control, Settings
from priorrec_workbench.figures.skew import coverage_figure
from priorrec_workbench.panel import Panel
from priorrec_workbench.panels.prior import target_controls
from priorrec_workbench.work import Cached


class CoveragePanel(Panel):
    title = "Does the prior cover the log?"
    about = (
        f"Pretraining draws new settings for every world. This draws {WORLDS} worlds in that way, and shows where the "
        "real log falls among them. A model has never met a log that lies outside."
    )
    makes = ("coverage",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from target_controls(settings)
        ranged = {f"{title}, over its ranges": kind for title, kind in prior_settings.kind_options().items()}
        fixed = {label: label for label in saved_priors.offered(settings, "covering")}
        yield Choice("covering", "Prior", ranged | fixed, default="behaviour")
        yield Button("cover", f"Draw {WORLDS} worlds", primary=True, action=_measure)

    def draw(self, settings: Settings) -> Iterator[Block]:
        key, coverage = settings.get("covered") or (None, None)
        if coverage is None:
            yield blocks.note("Draw the worlds to see where the log falls among them.", "prompt")
            return
        if key == _key(settings):
            yield Made(coverage=coverage)
        else:
            yield blocks.note("This result belongs to older settings. Draw the worlds again.", "outdated")
        outside = " ".join(coverage.outside)
        verdict = f"The log lies outside the worlds. {outside}" if outside else "The log lies among the worlds."
        yield blocks.note(verdict, "warning" if outside else "verdict")
        frame = coverage.to_frame().replace({"statistic": NAMES})
        yield coverage_figure(frame)
        formats = dict.fromkeys(["log", "lowest", "median", "highest", "percentile"], "{:,.4g}")
        yield blocks.folded("The figures", blocks.table(frame, name="coverage", formats=formats))


def _key(settings: Settings) -> tuple[Any, Any]:
    target, label = settings["target"], settings["covering"]
    log = target if target in real_statistics() else logs.chosen_log({"log": target})
    return log, saved_priors.offered(settings, "covering").get(label, label)


def _measure(settings: Settings) -> Settings:
    return {"covered": (_key(settings), _coverage(*_key(settings)))}


@Cached
def _coverage(log: Any, prior: Any) -> Coverage:
    return prior_coverage(real_statistics().get(log, log), prior)
