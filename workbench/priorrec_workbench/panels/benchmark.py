"""The stored benchmark, beside the published figures."""

from collections.abc import Iterator

import pandas as pd

from priorrec.errors import InputError
from priorrec.studies.frames import benchmark_frame, quoted_frame
from priorrec_workbench import blocks
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Choice, Control, Settings, Toggle
from priorrec_workbench.figures.scores import interval_bars
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached

PROTOCOLS = {
    "default": "Whole catalogue",
    "temporal": "One cut-off date",
    "negatives-19": "19 negatives (SR-PFN's)",
    "negatives-99": "99 negatives",
}
BEST_QUOTED = 4


class BenchmarkPanel(Panel):
    title = "The benchmark"
    about = "Filled bars were measured by this project's evaluator. Hollow bars are quoted from papers."
    makes = ("benchmark",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        rows = _stored()
        if rows.empty:
            raise InputError("This installation has no stored benchmark. Run one with: priorrec benchmark")
        names = [name for name in dict.fromkeys([*PROTOCOLS, *rows["protocol"]]) if name in set(rows["protocol"])]
        yield Choice("protocol", "Protocol", {PROTOCOLS.get(name, name): name for name in names})
        rows = rows[rows["protocol"] == settings["protocol"]]
        yield Choice("benchmark_log", "Log", sorted(set(rows["log"])), default="beauty")
        metrics = {name.upper(): name for name in rows["metric"].unique()}
        yield Choice("benchmark_metric", "Metric", metrics, default="ndcg@10")
        yield Toggle("all_quoted", "Show every quoted model")

    def draw(self, settings: Settings) -> Iterator[Block]:
        log, metric = settings["benchmark_log"], settings["benchmark_metric"]
        stored, quoted = (
            frame[(frame["protocol"] == settings["protocol"]) & (frame["metric"] == metric)]
            for frame in (_stored(), _quoted())
        )
        ours, theirs = stored[stored["log"] == log], quoted[quoted["log"] == log]
        theirs = theirs if settings["all_quoted"] else theirs.nlargest(BEST_QUOTED, "value")
        mark = theirs["same_data"].map({True: "", False: " *"}).astype(str)
        theirs = theirs.assign(label=theirs["model"] + ", quoted" + mark)
        yield Made(benchmark=ours)
        yield interval_bars(pd.concat([ours, theirs]), log, metric)
        caveat = "" if theirs["same_data"].all() else "\n* On another cut of the data: context, not a comparison."
        sources = "".join(
            f"\n{', '.join(names)}: quoted from {reference}"
            for reference, names in theirs.groupby("reference")["model"]
        )
        changes = "".join(f"\n{row.label} ran with {row.changed}." for row in ours.itertuples() if row.changed)
        yield blocks.note(f"{ours['caption'].iloc[0]}.{changes}{sources}{caveat}")
        table = stored.pivot(index="label", columns="log", values="value").sort_values(log, ascending=False)
        cells, formats = table.rename_axis("Model").reset_index(), dict.fromkeys(table.columns, "{:.4f}")
        every_log = blocks.table(cells, strong=["Model"], name="benchmark", formats=formats)
        yield blocks.folded(f"{metric.upper()} on every log", every_log)
        yield blocks.python("from priorrec.studies.frames import benchmark_frame", "benchmark_frame()")


_stored, _quoted = Cached(benchmark_frame), Cached(quoted_frame)
