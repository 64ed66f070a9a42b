"""Load a log and check that it was read as meant."""

from collections.abc import Iterator

import numpy as np

from priorrec.data.log import Log
from priorrec.data.reading import reading_remarks
from priorrec.data.tables import peek
from priorrec_workbench import blocks, logs
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Control, Settings, Toggle
from priorrec_workbench.panel import Panel

PREVIEW_ROWS = 3


class LogPanel(Panel):
    title = "Your log"
    about = "One row for each time a user met an item. CSV, Excel, Parquet and the usual research formats all work."

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from logs.log_controls(settings)
        yield from logs.item_controls(settings)
        catalog = logs.chosen_log(settings, text=True).catalog
        if catalog.texts is not None and catalog.vectors is None:
            hint = "More accurate. The first fit fetches a text encoder and embeds every item, which takes minutes."
            yield Toggle("text", "Let models read item text", default=True, hint=hint)

    def draw(self, settings: Settings) -> Iterator[Block]:
        log = logs.chosen_log(settings, text=True)
        summary, histories = log.summary(), log.histories
        yield blocks.tiles(
            {
                "Users": f"{summary['users']:,}",
                "Items": f"{summary['items']:,}",
                "Events": f"{summary['events']:,}",
                "Median history": f"{np.median(histories.lengths):g}",
                "Repeated events": f"{histories.repeat_share:.0%}",
            }
        )
        yield _first_events(log)
        remarks = ["A synthetic shop, made up from a seed."] if log.synthetic else reading_remarks(log)
        yield blocks.note(" ".join(remarks))
        if "user_col" in settings and (source := logs.source_of(settings)).stamp:
            yield blocks.folded("The file's first rows", blocks.table(peek(source.source)))


def _first_events(log: Log) -> Block:
    events = log.with_histories(log.histories.take(slice(PREVIEW_ROWS))).to_frame().head(PREVIEW_ROWS)
    if log.catalog.titles is not None:
        events.insert(2, "title", logs.titles(log, events["item_id"].tolist()))
    names = {"user_id": "User", "item_id": "Item", "title": "Title", "timestamp": "Time"}
    return blocks.table(events.rename(columns=names), numeric=["Time"])
