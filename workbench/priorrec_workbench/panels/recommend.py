"""Recommendations for one person, with reasons, and a file of them for everyone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorrec.data.export import with_titles, write_table
from priorrec.data.log import Log
from priorrec.files import make_folder
from priorrec.models.base import Recommender
from priorrec.models.horizon import MEANINGS
from priorrec.models.queries import find_histories
from priorrec.models.ranking import resolve_seen
from priorrec_workbench import blocks, logs, model_choice, models, rules
from priorrec_workbench.blocks import Block, Made, Row
from priorrec_workbench.controls import Button, Choice, Control, Download, Memory, Settings, Slider, Text
from priorrec_workbench.figures.scores import contribution_bars
from priorrec_workbench.item_search import matching_items
from priorrec_workbench.panel import Panel
from priorrec_workbench.sheet import blaming
from priorrec_workbench.style import shortened
from priorrec_workbench.wording import SIGNALS
from priorrec_workbench.work import Cached, announce
from priorrec_workbench.workspace import unused_path, work_folder

SHOWN_HISTORY = 10
EXPLAINED_AT_ONCE = 20  # Reasons cost a score for each history item, so a longer list has none past this rank.
HORIZONS = {"As suits the log": "auto", "The next event": "next", "The weeks after the log's end": "later"}


class RecommendPanel(Panel):
    title = "What comes next"
    about = (
        "A reason names the history items without which the score would fall most. A signal is a kind of evidence "
        "that the Evidence PFN weighs, such as what tends to follow an item."
    )
    makes = ("log", "model", "recommendations")

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from model_choice.model_controls(settings)
        if (model := model_choice.ready_model(settings)) is None:
            return
        log, scope = model.log, model_choice.scope_of(settings)
        yield Choice("whom", "For", {"A user of the log": "user", "A history that I build": "history"})
        if settings["whom"] == "user":
            yield Text("user", "User id", default=log.user_ids[0], scope=scope)
            yield Button("another", "Another user", action=lambda _: {"user": str(np.random.choice(log.user_ids))})
        else:
            yield from _history_controls(settings, log, scope)
        timed = log.histories.times is not None
        yield Choice("horizon", "When", HORIZONS) if timed else Memory("horizon", default="auto", scope="no times")
        yield Slider("k", "Items to recommend", [1, 3, 5, 10, 15, 20, 50, 100], default=10)
        yield Slider("rank", "Explain rank", range(1, 11), default=1)
        yield from rules.rule_controls(settings, log, scope)
        yield from _export_controls(settings, model)
        yield from model_choice.saving_controls(settings)

    def draw(self, settings: Settings) -> Iterator[Block]:
        if (model := model_choice.ready_model(settings)) is None:
            yield model_choice.fit_prompt(settings)
            return
        log = model.log
        yield Made(log=log, model=model)
        if models.already_fitted(settings["model"]):
            yield blocks.note(f"This model was fitted on {log.name}, and answers about that log's users and items.")
        if settings["whom"] == "history" and not settings["built"]:
            yield blocks.note("Find an item and add it. The list follows each one that you add.", "prompt")
            return
        person, options = _person(settings, log), _options(settings, log)
        top, reasons = _recommend(model, person, *options.items())
        yield Made(recommendations=top)
        yield from _history(log, dict([person]))
        if len(top) < settings["k"]:
            yield blocks.note(_why_short(log, len(top), options), "warning" if top.empty else "caption")
        if reasons:
            at = min(settings["rank"], len(reasons)) - 1
            yield _top_table(log, top, reasons, settings["cap_by"] if "cap" in options else "")
            yield from _explanation(log, top["item_id"].iloc[at], reasons[at])
        yield blocks.note(
            f"This list answers for {MEANINGS[top.attrs['horizon']]}. "
            f"Items already {'chosen' if log.event_types else 'in the history'} are {resolve_seen('auto', log)}, "
            "as suits this log's repeats."
        )
        whom = f"[{person[1]!r}]" if person[0] == "user" else f"history={list(person[1])!r}"
        yield blocks.python(*model_choice.model_code(settings), f"model.recommend({whom}{rules.as_code(options)})")


def _history_controls(settings: Settings, log: Log, scope: str) -> Iterator[Control]:
    yield Memory("built", default=[], scope=scope)
    yield Text("search", "Find an item", "Part of a title or an id", scope=scope)
    built, found = settings["built"], matching_items(log, settings["search"])
    prompt = "Choose one to add it" if found else "Nothing matches"
    yield Choice("add", "Add to the history", {prompt: ""} | found, action=_add_item)
    yield Button("undo", "Remove last", enabled=bool(built), action=lambda now: {"built": now["built"][:-1]})
    yield Button("clear", "Clear", enabled=bool(built), action=lambda _: {"built": []})


def _add_item(settings: Settings) -> Settings:
    return {"built": [*settings["built"], *filter(None, [settings["add"]])], "add": None}


def _person(settings: Settings, log: Log) -> tuple[str, Any]:
    """The argument that names them: ("user", id) or ("history", ids)."""
    if settings["whom"] == "history":
        return "history", tuple(settings["built"])
    with blaming("user"):
        find_histories(log, [settings["user"].strip()], None)
    return "user", settings["user"].strip()


def _options(settings: Settings, log: Log) -> dict[str, Any]:
    return {"k": settings["k"], "horizon": settings["horizon"]} | rules.rule_arguments(settings, log)


@Cached
def _recommend(
    model: Recommender, person: tuple[str, Any], *given: tuple[str, Any]
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    (kind, value), options = person, rules.resolved(dict(given), model.log)
    top = model.recommend([value], **options) if kind == "user" else model.recommend(history=value, **options)
    explained = top["item_id"].head(EXPLAINED_AT_ONCE)
    return top, [model.explain(item, horizon=options["horizon"], **{kind: value}) for item in explained]


def _why_short(log: Log, length: int, options: dict[str, Any]) -> str:
    causes = ["are already in the history, and this log's users do not repeat"] * (
        resolve_seen("auto", log) == "removed"
    )
    causes += ["are ruled out by your business rules"] * bool(options.keys() & {"only", "exclude", "cap"})
    if not length:
        return f"There is nothing to recommend: all {log.n_items:,} items {' or '.join(causes)}."
    rest = f" The others {' or '.join(causes)}." if causes and length < log.n_items else ""
    return f"Only {length} of the {log.n_items:,} items can be recommended.{rest}"


def _history(log: Log, person: dict[str, Any]) -> Iterator[Block]:
    if "history" in person:
        labels = logs.titles(log, person["history"])
    else:
        events = log.histories.take(log.user_positions([person["user"]]))
        labels = logs.titles(log, log.catalog.ids[events.items])
        if events.types is not None and len(log.event_types) > 1:
            labels = [f"{log.event_types[kind]}: {title}" for kind, title in zip(events.types, labels, strict=True)]
    cut = f"The last {SHOWN_HISTORY} of {len(labels):,} events" if len(labels) > SHOWN_HISTORY else "History"
    yield blocks.heading(f"{cut}, oldest first")
    yield blocks.chips(labels[-SHOWN_HISTORY:])


def _top_table(log: Log, top: pd.DataFrame, reasons: list[pd.DataFrame], group: str) -> Block:
    def strongest(reason: pd.DataFrame, kind: str, count: int) -> list[str]:
        rows = reason[(reason["kind"] == kind) & (reason["contribution"] > 0)]
        return rows["name"][rows["contribution"] >= rows["contribution"].max() / 3].head(count).tolist()

    because = ["; ".join(logs.titles(log, strongest(reason, "history", 2))) or "No single item" for reason in reasons]
    signal = ["".join(strongest(reason, "channel", 1)) for reason in reasons]
    frame = pd.DataFrame({"#": top["rank"], "Item": logs.titles(log, top["item_id"])})
    if group:
        frame[group] = log.catalog.attributes[group][log.catalog.positions(top["item_id"])]
    frame["Because of"] = pd.Series(because, dtype=object)
    if any(signal):
        frame["Main signal"] = pd.Series(signal, dtype=object)
    frame["Score"] = top["score"]
    return blocks.table(frame, ["#"], ["Item"], "recommendations", {"Score": "{:.2f}"})


def _explanation(log: Log, item: object, reason: pd.DataFrame) -> Iterator[Block]:
    history, channels = (reason[reason["kind"] == kind] for kind in ("history", "channel"))
    by_item = history["contribution"].set_axis(logs.titles(log, history["name"]))
    figures = [contribution_bars(f"Why {shortened(logs.titles(log, [item])[0], 36)}", by_item)]
    if len(channels):
        figures.append(contribution_bars("By signal", channels.set_index("name")["contribution"]))
    yield Row(*figures)
    if meanings := [f"{name}: {SIGNALS[name]}" for name in channels["name"] if name in SIGNALS]:
        yield blocks.note(f"The signals are {'; '.join(meanings)}.")


def _export_controls(settings: Settings, model: Recommender) -> Iterator[Control]:
    button = Button("export", "Recommend for everyone", primary=True, action=_export)
    exported, path = settings.get("exported") or (None, None)
    if path is None or not path.exists():
        yield button
    elif exported == (model, _options(settings, model.log)):
        yield Download("download", "Download the CSV", path, hint=f"Saved as {path.relative_to(work_folder())}")
    else:
        yield replace(button, hint=f"{path.relative_to(work_folder())} belongs to older settings.")


def _export(settings: Settings) -> Settings:
    model = model_choice.ready_model(settings)
    assert model is not None
    log, options = model.log, _options(settings, model.log)
    announce(f"Recommending for {log.n_users:,} users")
    top = model.recommend(**rules.resolved(options, log))
    announce("Writing the file")  # The last chance to cancel.
    path = unused_path(make_folder(work_folder() / "exports"), "recommendations", ".csv")
    write_table(top if log.catalog.titles is None else with_titles(top, log.catalog), path)
    return {"exported": ((model, options), path)}
