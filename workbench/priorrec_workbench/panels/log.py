"""Load a log and check that it was read as meant."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorrec.data.event_types import ALL
from priorrec.data.log import Log
from priorrec.data.reading import reading_remarks
from priorrec_workbench import blocks, logs
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Choice, Control, Settings, Toggle
from priorrec_workbench.panel import Panel
from priorrec_workbench.wording import in_page_terms

PREVIEW_ROWS = 3


class LogPanel(Panel):
    title = "Your log"
    about = "One row for each time a user met an item. CSV, Excel, Parquet and the usual research formats all work."
    makes = ("log",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from logs.log_controls(settings)
        yield from logs.item_controls(settings)
        if (log := logs.readable_log({"log": settings["log"]})) is None:
            return
        if len(log.event_types) > 1:
            usual = {f"{', '.join(log.target or log.event_types)} (the default)": ""}
            options = usual | {name: name for name in reversed(log.event_types)} | {"Every type": ALL}
            hint = "Events of the other types still count as evidence."
            yield Choice("predict", "Predict", options, hint=hint, scope=logs.identity(settings))
        if log.catalog.texts is not None and log.catalog.vectors is None:
            hint = "More accurate. The first fit fetches a text encoder and embeds every item, which takes minutes."
            yield Toggle("text", "Let models read item text", default=True, hint=hint)

    def draw(self, settings: Settings) -> Iterator[Block]:
        if (source := logs.opened_file(settings["log"])) and (rows := source.first_rows) is not None:
            yield blocks.folded("The first rows of the file, as it was saved", blocks.table(rows, name="first-rows"))
        log = logs.chosen_log(settings, settings.get("text", True))
        summary, histories = log.summary(), log.histories
        yield Made(log=log)
        yield blocks.tiles(
            {
                "Users": f"{summary['users']:,}",
                "Items": f"{summary['items']:,}",
                "Events": f"{summary['events']:,}",
                "Median history": (f"{np.median(histories.lengths):g}", "events of one user"),
                "Repeated events": (f"{histories.repeat_share:.0%}", "on an item met before"),
            }
        )
        yield _first_events(log)
        remarks = ["Synthetic: made up from a seed."] * log.synthetic + reading_remarks(log)
        yield blocks.note(in_page_terms(" ".join(remarks)))


def _first_events(log: Log) -> Block:
    """As the models will see them, under the names of the columns that they came from."""
    first = log.with_histories(log.histories.take(slice(PREVIEW_ROWS)))
    events, times = first.to_frame().head(PREVIEW_ROWS), first.histories.times
    shown = {"user": events["user_id"], "item": events["item_id"]}
    if log.catalog.titles is not None:
        shown["title"] = logs.titles(log, events["item_id"])
    if "event_type" in events:
        shown["type"] = events["event_type"]
    if times is not None:
        dates = pd.to_datetime(times[:PREVIEW_ROWS], unit="us", errors="coerce").strftime("%d %b %Y, %H:%M")
        shown["time"] = events["timestamp"] if log.notes.get("time_format") == "numbers" else list(dates)
    origin = {role: f", from {column}" for role, column in log.notes.get("columns", {}).items()}
    frame = pd.DataFrame({role.capitalize() + origin.get(role, ""): shown[role] for role in shown})
    return blocks.table(frame, name="first-events")
