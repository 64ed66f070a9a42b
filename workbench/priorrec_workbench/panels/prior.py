"""Slide a prior's settings and watch its logs approach a real one."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from priorrec.data.log import Log
from priorrec.data.named import available_names
from priorrec.data.skew import LogStatistics, log_statistics
from priorrec.priors.matching import PriorFit, fit_prior
from priorrec.priors.reference import real_statistics, world_statistics
from priorrec.priors.world import Prior
from priorrec_workbench import blocks, logs
from priorrec_workbench import prior_settings as priors
from priorrec_workbench.blocks import Block, Row
from priorrec_workbench.controls import Button, Choice, Control, Settings, Slider, Toggle
from priorrec_workbench.figures.skew import ccdf_figure, coverage_boxplot
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached

STATISTICS = {
    "degree_exponent": ("Degree exponent", "{:.2f}"),
    "head_fraction": ("Head fraction", "{:.3f}"),
    "mean_length": ("Mean history", "{:.1f}"),
    "repeat_share": ("Repeated events", "{:.1%}"),
}
AXES = {"degree_exponent": "Exponent of the tail's density", "head_fraction": "Share of events on the top 10% of items"}
MATCHED_PRIOR = "hdcsbm"


class PriorPanel(Panel):
    title = "A synthetic world against a real log"
    about = "Each change draws a new log from the prior. Blue is that world; orange is real."

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield Choice("prior", "Prior", priors.prior_options())
        yield from priors.prior_controls(settings["prior"], leading=True)
        yield Toggle("all", "Show every setting")
        if settings["all"]:
            yield from priors.prior_controls(settings["prior"], leading=False)
            yield Slider("seed", "Seed", range(20), default=0)
        yield from logs.log_controls(settings, "Target", list(dict.fromkeys([*real_statistics(), *available_names()])))
        yield Button("match", "Match", primary=True, enabled=settings["prior"] == MATCHED_PRIOR, action=_match)
        yield Button("keep", "Use in pretraining", action=_keep)

    def draw(self, settings: Settings) -> Iterator[Block]:
        prior, seed, target = priors.prior_from(settings), settings.get("seed") or 0, _target(settings)
        world = _world(prior, seed)
        yield blocks.tiles(
            {
                label: (_shown(world, name), f"{target.name}: {_shown(target, name)}")
                for name, (label, _) in STATISTICS.items()
            }
        )
        drawn, real = world_statistics(), real_statistics()
        boxes = [coverage_boxplot(name, axis, drawn, real, world, target) for name, axis in AXES.items()]
        yield Row(ccdf_figure(world, target), Row(*boxes))
        yield blocks.note(
            f"This world has {world.users:,} users, {world.items:,} items and {world.events:,} events. The boxes redo "
            f"SR-PFN's Figure 2: {len(drawn)} block-model worlds from the ranges of its Table 3."
            " Hover a ring for its log."
        )
        yield from _outcomes(settings, prior, target)
        yield blocks.folded("The stored statistics of real logs", _real_table())
        yield blocks.python(priors.prior_code(prior), f"world = prior.sample(seed={seed})", "pr.describe(world.log)")


def _outcomes(settings: Settings, prior: Prior, target: LogStatistics) -> Iterator[Block]:
    """What Match and Use in pretraining did, for as long as the settings are still those."""
    fit: PriorFit | None = settings.get("fit")
    if fit and fit.prior == prior and fit.target == target:
        yield blocks.note(" ".join(fit.unmatched) or f"Matched to {target.name}.", "done")
    if priors.saved_prior() == (settings["prior"], prior):
        yield blocks.note("These settings are saved. The Pretrain and Graphs pages now offer them as a prior.", "done")


def _shown(statistics: LogStatistics, name: str) -> str:
    value = getattr(statistics, name)
    return "too few items" if value is None else STATISTICS[name][1].format(value)


def _real_table() -> Markup:
    rows = [
        {"Log": name, "Users": f"{each.users:,}", "Items": f"{each.items:,}"}
        | {label: _shown(each, statistic) for statistic, (label, _) in STATISTICS.items()}
        for name, each in real_statistics().items()
    ]
    return blocks.table(pd.DataFrame(rows), numeric=list(rows[0])[1:])


def _target(settings: Settings) -> LogStatistics:
    return real_statistics().get(settings["log"]) or _measured(logs.chosen_log(settings))


def _match(settings: Settings) -> dict[str, Any]:
    fit = _fit(settings["log"] if settings["log"] in real_statistics() else logs.chosen_log(settings))
    return priors.settings_of(MATCHED_PRIOR, fit.prior) | {"fit": fit, "seed": 0}


def _keep(settings: Settings) -> None:
    priors.save_prior(settings["prior"], priors.prior_from(settings))


@Cached
def _fit(target: str | Log) -> PriorFit:
    statistics = real_statistics()[target] if isinstance(target, str) else _measured(target)
    return fit_prior(statistics)


_measured = Cached(log_statistics)
_world = Cached(lambda prior, seed: log_statistics(prior.sample(seed).log), size=256)
