"""Several models on one log, under one protocol."""

from collections.abc import Hashable, Iterator

from priorrec.data.log import Log
from priorrec.evaluation.evaluator import evaluate
from priorrec.evaluation.report import HEADLINE, SHOWN, Evaluation
from priorrec_workbench import blocks, logs, models
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Button, Choice, Choices, Control, Settings
from priorrec_workbench.figures.scores import evaluation_bars
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached, announce

SPLITS = {
    "Each user's last event": "leave-one-out",
    "First event after one date": "temporal",
    "Last basket": "next-basket",
}


class ComparePanel(Panel):
    title = "Compare models"
    about = "Every model is fitted afresh without the held-out events, then ranks the whole catalogue for each of them."

    def controls(self, settings: Settings) -> Iterator[Control]:
        hint = "Counting models and evidence take seconds; those that train take minutes."
        yield Choices(
            "rivals", "Models", models.model_labels(), default=["evidence", "counts", "ease", "pop"], hint=hint
        )
        yield Choice("split", "Hold out", SPLITS)
        yield Choice("metric", "Metric", {name.upper(): name for name in SHOWN}, default=HEADLINE)
        yield Button("compare", "Compare", primary=True, action=_compare)

    def draw(self, settings: Settings) -> Iterator[Block]:
        key = _key(settings)
        if not _evaluate.holds(*key):
            yield blocks.note("Press Compare to measure these models on this log.", "prompt")
            return
        evaluation = _evaluate(*key)
        yield evaluation_bars(evaluation, settings["metric"])
        table = evaluation.table()
        yield blocks.table(table, numeric=table.columns[1:], strong=["model"])
        yield blocks.note(evaluation.caption)
        specs = [models.spec_of(label) for label in settings["rivals"]]
        yield blocks.python(
            logs.reading_code(settings, key[0]), f"pr.evaluate(log, {specs!r}, split={settings['split']!r})"
        )


def _key(settings: Settings) -> tuple[Log, str, Hashable]:
    rivals = tuple((label, models.stamp_of(label)) for label in settings["rivals"])
    return logs.chosen_log(settings, settings.get("text", True)), settings["split"], rivals


def _compare(settings: Settings) -> None:
    _evaluate(*_key(settings))


@Cached
def _evaluate(log: Log, split: str, rivals: tuple[tuple[str, int], ...]) -> Evaluation:
    announce("Fitting and scoring")
    return evaluate(log, [models.new_model(label) for label, _ in rivals], split=split)
