"""Slide a prior's settings and watch its logs approach a real one."""

import dataclasses
from collections.abc import Iterator

import pandas as pd

from priorrec.data.skew import LogStatistics, log_statistics
from priorrec.priors.hdcsbm import BlockModelPrior
from priorrec.priors.matching import GAMMA_RANGE, PriorFit, fit_prior, miss, tolerance, typical_statistics
from priorrec.priors.order import recurring_pairs
from priorrec.priors.reference import real_statistics, world_statistics
from priorrec.priors.world import Prior
from priorrec_workbench import blocks, logs, prior_settings, saved_priors
from priorrec_workbench.blocks import Block, Made, Row
from priorrec_workbench.controls import Button, Choice, Control, Memory, Settings, Slider, Text, Toggle
from priorrec_workbench.figures.skew import ccdf_figure, coverage_boxplot, order_figure
from priorrec_workbench.panel import Panel
from priorrec_workbench.saved_priors import DRAFTS, FOR_PRETRAINING, kind_of
from priorrec_workbench.work import Cached

STATISTICS = {
    "degree_exponent": ("Degree exponent", "{:.2f}"),
    "head_fraction": ("Head fraction", "{:.3f}"),
    "mean_length": ("Mean history", "{:.1f}"),
    "repeat_share": ("Repeated events", "{:.1%}"),
}
AXES = {"degree_exponent": "Exponent of the tail's density", "head_fraction": "Share of events on the top 10% of items"}
# What to call the slider that moves each statistic, and whether the statistic rises with it.
LEVERS = {
    "hdcsbm": {
        "degree_exponent": ("γ", True),
        "head_fraction": ("the spread", True),
        "mean_length": ("the length exponent", False),
        "repeat_share": ("the share of repeats", True),
    },
    "behaviour": {
        "head_fraction": ("the spread", True),
        "mean_length": ("the events", True),
        "repeat_share": ("the chance", True),
    },
}
USUAL_TARGET = "beauty"
# More spread only empties the rarest items, and with a larger `rare_share` the tail is too short to measure.
WIDEST_SPREAD, SHORTEST_TAIL = 3.0, 0.97


class PriorPanel(Panel):
    title = "A synthetic world against a real log"
    about = (
        "A prior is a recipe for made-up logs, called worlds. Each change draws new ones: blue is a world, and orange "
        "is the real log. Bring each figure within its tolerance, or press Match."
    )
    makes = ("log", "prior", "statistics", "target", "fit")

    def controls(self, settings: Settings) -> Iterator[Control]:
        if isinstance(settings.get("prior"), Prior):
            settings.update(_showing(settings, settings["prior"]))
        yield from target_controls(settings)
        held, drafts = settings.get(DRAFTS.key) or {}, saved_priors.drafts(settings)
        yield Choice("prior", "Prior", prior_settings.kind_options(*drafts), default=held.get("current"))
        kind = settings["prior"]
        prior, scope = drafts.get(kind) or prior_settings.opening(kind), f"{kind} {held.get('edition', 0)}"
        leading = list(prior_settings.LEADING.get(kind, {}))
        others = [field.name for field in dataclasses.fields(prior) if field.name not in leading]
        prior = yield from prior_settings.setting_controls(settings, kind, prior, leading, scope)
        yield Button("match", "Match", primary=True, enabled=isinstance(prior, BlockModelPrior), action=_match)
        yield Toggle("all", "Show every setting", default=not leading)
        prior = yield from prior_settings.setting_controls(settings, kind, prior, others, scope, settings["all"])
        yield Slider("seed", "Seed", range(20), default=0) if settings["all"] else Memory("seed", default=0)
        settings[DRAFTS.key] = saved_priors.with_draft(settings, prior)
        yield from (DRAFTS, FOR_PRETRAINING)
        yield from _saving_controls(settings, prior)

    def draw(self, settings: Settings) -> Iterator[Block]:
        prior, seed, target = _prior(settings), settings["seed"], _target(settings)
        log = None if settings["target"] in real_statistics() else logs.chosen_log({"log": settings["target"]})
        yield Made(log=log, prior=prior, target=target)
        world = _typical(prior, seed)
        yield Made(statistics=world)
        yield blocks.tiles({label: _tile(name, prior, world, target) for name, (label, _) in STATISTICS.items()})
        drawn, real = world_statistics(), real_statistics()
        boxes = [coverage_boxplot(name, axis, drawn, real, world, target) for name, axis in AXES.items()]
        yield Row(ccdf_figure(world, target), Row(*boxes))
        yield blocks.note(
            "The degree exponent is how fast the most popular items thin out; the head fraction is the share of events "
            f"on the top tenth of the items. Both are medians over a few worlds of about {world.users:,} users and "
            f"{world.items:,} items, and the orange band is the tolerance. The boxes redo SR-PFN's Figure 2: "
            f"{len(drawn)} block-model worlds from the ranges of its Table 3. Hover a ring for its log."
        )
        reading = (
            "What α moves.\nWhen users follow the graph's edges, the same item comes right after the same item again "
            "and again, and the first bar stands above the others. With level bars a history is a bag of items, and "
            "a sequential model has no order to learn."
        )
        yield from _outcomes(settings, prior, target)
        yield Row(order_figure(_order(prior, seed)), blocks.note(reading))
        yield blocks.folded("The stored statistics of real logs", _real_table())
        yield blocks.python(prior_settings.prior_code(prior), f"pr.describe(prior.sample(seed={seed}).log)")


def target_controls(settings: Settings) -> Iterator[Control]:
    """A target that is at hand becomes every page's log. Of the others there are only statistics."""
    at_hand = logs.log_options(settings)
    yield Memory("log", shared=True)
    yield Choice(
        "target",
        "Real log",
        {name: name for name in dict.fromkeys([USUAL_TARGET, *real_statistics()])} | at_hand,
        default=settings["log"],
        scope=settings["log"],
        action=lambda now: {"log": now["target"]} if now["target"] in at_hand.values() else None,
    )
    yield from logs.file_controls(settings, "target")


def _saving_controls(settings: Settings, prior: Prior) -> Iterator[Control]:
    saved = saved_priors.saved()
    name = saved_priors.free_name("matched" if _last_fit(settings, prior) else "my-prior")
    yield Text("prior_name", "Name", name)
    yield Button("keep", "Save, and use in pretraining", action=lambda now: _keep(prior, now["prior_name"] or name))
    if saved:
        same = next((label for label, each in saved.items() if each == prior), "")
        options = ({} if same else {"Choose one to open it": ""}) | {label: label for label in saved}
        yield Choice("saved", "Saved priors", options, default=same, scope=prior, action=_open_saved)
        if same:
            yield Button(
                "drop", "Remove", confirm="Delete this saved prior?", action=lambda _: saved_priors.remove(same)
            )


def _open_saved(settings: Settings) -> Settings | None:
    return _showing(settings, saved_priors.saved()[settings["saved"]]) if settings["saved"] else None


def _showing(settings: Settings, prior: Prior) -> Settings:
    """The changes that put this prior on the sliders."""
    unset = {name: None for name, value in prior.to_dict().items() if value is None}
    return unset | {"prior": kind_of(prior), DRAFTS.key: saved_priors.with_draft(settings, prior, replaces=True)}


def _prior(settings: Settings) -> Prior:
    return saved_priors.drafts(settings)[settings["prior"]]


def _target(settings: Settings) -> LogStatistics:
    return real_statistics().get(settings["target"]) or _measured(logs.chosen_log({"log": settings["target"]}))


def _tile(name: str, prior: Prior, world: LogStatistics, target: LogStatistics) -> tuple[str, str, str]:
    """The world's figure, then the target's with its tolerance, and the way to go."""
    form, (got, wanted) = STATISTICS[name][1], (getattr(log, name) for log in (world, target))
    if got is None or wanted is None:
        return "–" if got is None else form.format(got), "Too few items to compare", "plain"
    aim = f"{target.name}: {form.format(wanted)} ± {form.format(tolerance(name, target))}"
    if miss(name, world, target) <= 1:
        return form.format(got), f"{aim}\n✓ Within tolerance", "hit"
    return form.format(got), f"{aim}\n{way_to_go(prior, name, got, wanted)}", "miss"


def way_to_go(prior: Prior, statistic: str, got: float, wanted: float) -> str:
    too_low, kind = got < wanted, kind_of(prior)
    verdict = "Too low" if too_low else "Too high"
    if isinstance(prior, BlockModelPrior) and (detour := _detour(prior, statistic, got, too_low)):
        return f"{verdict}: {detour}"
    if statistic not in LEVERS.get(kind, {}):
        return verdict
    called, rises = LEVERS[kind][statistic]
    return f"{verdict}: {'raise' if too_low == rises else 'lower'} {called}"


def _detour(prior: BlockModelPrior, statistic: str, got: float, too_low: bool) -> str:
    """Where the block model's usual slider has no more to give."""
    spread, gamma = prior.rare_spread, prior.degree_exponent
    if spread is None:
        return ""
    if statistic == "head_fraction" and too_low and spread >= WIDEST_SPREAD:
        return "raise the items below the tail" if prior.rare_share < SHORTEST_TAIL else "lower γ"
    if statistic == "head_fraction" and not too_low and spread == 0:
        return "raise γ"
    has_left_the_tail = got < GAMMA_RANGE[0] * gamma
    if statistic == "degree_exponent" and (has_left_the_tail if too_low else spread == 0):
        return "lower the items below the tail"
    return ""


def _last_fit(settings: Settings, prior: Prior) -> PriorFit | None:
    """If the sliders are still where Match left them."""
    fit, _ = settings.get("matched") or (None, None)
    return fit if fit and fit.prior == prior else None


def _outcomes(settings: Settings, prior: Prior, target: LogStatistics) -> Iterator[Block]:
    """What Match and Save did, for as long as the settings are still those."""
    if (fit := _last_fit(settings, prior)) and fit.target == target:
        yield Made(fit=fit)
        smaller = f" The worlds have {fit.scale:.0%} of its users and items." if fit.scale < 1 else ""
        if fit.unmatched:
            yield blocks.note(f"Match missed {target.name}. {' '.join(fit.unmatched)}{smaller}", "warning")
        else:
            yield blocks.note(f"Matched to {target.name}: every statistic is within its tolerance.{smaller}", "done")
        before, after = settings["matched"][1].to_dict(), prior.to_dict()
        changed = [name for name in after if before[name] != after[name]]
        rows = [(prior_settings.label_of(kind_of(prior), name), before[name], after[name]) for name in changed]
        frame = pd.DataFrame(rows, columns=["What Match changed", "From", "To"])
        yield blocks.table(frame, name="changed-by-match", formats=dict.fromkeys(["From", "To"], "{:,g}"))
    for label in [label for label, each in saved_priors.saved().items() if each == prior][:1]:
        yield blocks.note(f"The Pretrain and Graphs pages offer these settings as “{label}”.", "done")


def _real_table() -> blocks.Table:
    labels = {"users": ("Users", "{:,}"), "items": ("Items", "{:,}")} | STATISTICS
    rows = [[name, *(getattr(each, statistic) for statistic in labels)] for name, each in real_statistics().items()]
    frame = pd.DataFrame(rows, columns=["Log", *(label for label, _ in labels.values())])
    return blocks.table(frame, name="real-logs", formats=dict(labels.values()))


def _match(settings: Settings) -> Settings:
    start = _prior(settings)
    assert isinstance(start, BlockModelPrior)
    fit = fit_prior(_target(settings), start=start)
    return _showing(settings, fit.prior) | {"matched": (fit, start), "seed": 0}


def _keep(prior: Prior, name: str) -> Settings:
    return {FOR_PRETRAINING.key: saved_priors.save(prior, name), "prior_name": None}


_measured = Cached(log_statistics)
_typical = Cached(typical_statistics, size=256)
_order = Cached(lambda prior, seed: recurring_pairs(prior.sample(seed).log), size=256)
