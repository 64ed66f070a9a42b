"""Load a log and check that it was read as meant."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorrec.data.log import Log
from priorrec.data.reading import reading_remarks
from priorrec_workbench import blocks, logs
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Control, Settings, Toggle
from priorrec_workbench.panel import Panel
from priorrec_workbench.wording import in_page_terms

PREVIEW_ROWS = 3


class LogPanel(Panel):
    title = "Your log"
    about = "One row for each time a user met an item. CSV, Excel, Parquet and the usual research formats all work."

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from logs.log_controls(settings)
        yield from logs.item_controls(settings)
        log = logs.readable_log(settings)
        if log and log.catalog.texts is not None and log.catalog.vectors is None:
            hint = "More accurate. The first fit fetches a text encoder and embeds every item, which takes minutes."
            yield Toggle("text", "Let models read item text", default=True, hint=hint)

    def draw(self, settings: Settings) -> Iterator[Block]:
        if (rows := logs.first_rows(settings)) is not None:
            yield blocks.folded("The first rows of the file, as it was saved", blocks.table(rows))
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
        yield blocks.note(in_page_terms(" ".join(remarks)))


def _first_events(log: Log) -> Block:
    """As the models will see them, under the names of the columns that they came from."""
    events = log.with_histories(log.histories.take(slice(PREVIEW_ROWS))).to_frame().head(PREVIEW_ROWS)
    shown = {"user": events["user_id"], "item": events["item_id"]}
    if log.catalog.titles is not None:
        shown["title"] = logs.titles(log, events["item_id"].tolist())
    if "timestamp" in events:
        shown["time"] = (
            events["timestamp"] if log.notes.get("time_format") == "numbers" else _dates(events["timestamp"])
        )
    origin = {role: f", from {column}" for role, column in log.notes.get("columns", {}).items()}
    return blocks.table(pd.DataFrame({role.capitalize() + origin.get(role, ""): shown[role] for role in shown}))


def _dates(times: pd.Series) -> pd.Series:
    """A log keeps Unix times in the coarsest unit that loses nothing, which their size gives away."""
    unit = ("s", "ms", "us", "ns")[np.searchsorted([1e11, 1e14, 1e17], times.abs().max())]
    return pd.to_datetime(times, unit=unit).dt.strftime("%d %b %Y, %H:%M")
