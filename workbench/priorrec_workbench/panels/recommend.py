"""Recommendations for one person, with reasons, and a file of them for everyone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorrec.data.export import with_titles, write_table
from priorrec.data.log import Log
from priorrec.models.base import Recommender
from priorrec.models.ranking import resolve_seen
from priorrec_workbench import blocks, logs, models
from priorrec_workbench.blocks import Block, Row
from priorrec_workbench.controls import Button, Choice, Control, Download, Settings, Slider, Text
from priorrec_workbench.figures.scores import contribution_bars
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached, announce
from priorrec_workbench.workspace import unused_path, work_folder

SHOWN_HISTORY = 10
SEARCH_RESULTS = 40
EXPLAINED_AT_ONCE = 20  # Reasons cost a score for each history item, so a longer list has none past this rank.


class RecommendPanel(Panel):
    title = "What comes next"
    about = "A reason names the history items without which the score would fall most."

    def controls(self, settings: Settings) -> Iterator[Control]:
        log = _log(settings)
        yield Choice("model", "Model", models.model_labels())
        if _has_horizon(settings):
            yield Choice("horizon", "When", {"Right after the history": "next", "After the log's end": "later"})
        if not models.is_ready(log, settings["model"], **_changes(settings)):
            yield Button("fit", "Fit", primary=True, action=_fit)
            return
        yield Choice("whom", "For", {"A user of the log": "user", "A history that I build": "history"})
        if settings["whom"] == "user":
            yield Text("user", "User id", default=log.user_ids[0])
            yield Button("another", "Another user", action=lambda _: {"user": np.random.choice(log.user_ids)})
        else:
            yield from _history_controls(settings, log)
        yield Slider("k", "Items to recommend", [1, 3, 5, 10, 15, 20, 50, 100], default=10)
        yield Slider("rank", "Explain rank", range(1, 11), default=1)
        exported, path = settings.get("exported", (None, None))
        if exported == _export_key(settings) and path.exists():
            yield Download("download", "Download the CSV", path, hint=f"Saved as {path.relative_to(work_folder())}")
        else:
            yield Button("export", "Recommend for everyone", primary=True, action=_export)

    def draw(self, settings: Settings) -> Iterator[Block]:
        log = _log(settings)
        if not models.is_ready(log, settings["model"], **_changes(settings)):
            hint = "It takes seconds." if settings["model"] in models.QUICK else "A model that trains takes minutes."
            yield blocks.note(f"Press Fit to fit {settings['model']} on {log.n_events:,} events. {hint}", "prompt")
            return
        model, user = _model(settings), settings.get("user", "").strip()
        if settings["whom"] == "history" and not settings.get("built"):
            yield blocks.note("Find an item and add it. The list follows each one that you add.", "prompt")
            return
        person = {"user": user} if settings["whom"] == "user" else {"history": tuple(settings["built"])}
        top, reasons = _recommend(model, settings["k"], *person.items())
        yield from _history(log, person)
        yield _top_table(log, top, reasons)
        if reasons:
            at = min(settings["rank"], len(reasons)) - 1
            yield _explanation(log, top["item_id"].iloc[at], reasons[at])
        yield blocks.note(f"Items already in the history are {resolve_seen('auto', log)}, as suits this log's repeats.")
        whom = f"[{user!r}]" if "user" in person else f"history={settings['built']!r}"
        changes = "".join(f", {name}={value!r}" for name, value in _changes(settings).items())
        yield blocks.python(
            logs.reading_code(settings, log),
            f"model = pr.make_model({models.spec_of(settings['model'])!r}{changes}).fit(log)",
            f"top = model.recommend({whom}, k={settings['k']})",
            f"model.explain(top.item_id[0], {f'user={user!r}' if 'user' in person else whom})",
        )


def _log(settings: Settings) -> Log:
    return logs.chosen_log(settings, settings.get("text", True))


def _has_horizon(settings: Settings) -> bool:
    return settings["model"].startswith("evidence") and _log(settings).histories.times is not None


def _changes(settings: Settings) -> dict[str, str]:
    """Empty for the model's defaults, so that other panels share its fit."""
    return {"horizon": "later"} if _has_horizon(settings) and settings.get("horizon") == "later" else {}


def _model(settings: Settings) -> Recommender:
    return models.fitted(_log(settings), settings["model"], **_changes(settings))


def _fit(settings: Settings) -> None:
    _model(settings)


def _history_controls(settings: Settings, log: Log) -> Iterator[Control]:
    built = settings.get("built") or []
    yield Text("search", "Find an item", "Part of a title or an id")
    found = _search(log, settings["search"].strip())
    prompt = "Choose one to add it" if found else "Nothing matches"
    yield Choice("add", "Add to the history", {prompt: ""} | found, action=_add_item)
    yield Button("undo", "Remove last", enabled=bool(built), action=lambda _: {"built": built[:-1]})
    yield Button("clear", "Clear", enabled=bool(built), action=lambda _: {"built": []})


def _add_item(settings: Settings) -> dict[str, Any]:
    return {"built": [*(settings.get("built") or []), settings["add"]], "add": None}


@Cached
def _search(log: Log, text: str) -> dict[str, str]:
    """The most popular matches, by label."""
    ids = log.catalog.ids[np.argsort(-log.item_counts, kind="stable")].tolist()
    found = {}
    for title, item in zip(logs.titles(log, ids), ids, strict=True):
        if text.casefold() in title.casefold() or text.casefold() in item.casefold():
            found[f"{title} ({item})" if title in found else title] = item
            if len(found) == SEARCH_RESULTS:
                break
    return found


@Cached
def _recommend(model: Recommender, k: int, person: tuple[str, Any]) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """`person` is the argument that names them: ("user", id) or ("history", ids)."""
    kind, value = person
    top = model.recommend([value], k=k) if kind == "user" else model.recommend(history=value, k=k)
    return top, [model.explain(item, **{kind: value}) for item in top["item_id"].head(EXPLAINED_AT_ONCE)]


def _history(log: Log, person: dict[str, Any]) -> Iterator[Block]:
    items = person.get("history") or log.catalog.ids[log.histories[log.user_positions([person["user"]])[0]]]
    cut = f"The last {SHOWN_HISTORY} of {len(items):,} events" if len(items) > SHOWN_HISTORY else "History"
    yield blocks.heading(f"{cut}, oldest first")
    yield blocks.chips(logs.titles(log, list(items[-SHOWN_HISTORY:])))


def _top_table(log: Log, top: pd.DataFrame, reasons: list[pd.DataFrame]) -> Block:
    def strongest(reason: pd.DataFrame, kind: str, count: int) -> list[str]:
        rows = reason[(reason["kind"] == kind) & (reason["contribution"] > 0)]
        return rows["name"][rows["contribution"] >= rows["contribution"].max() / 3].head(count).tolist()

    because = ["; ".join(logs.titles(log, strongest(reason, "history", 2))) or "No single item" for reason in reasons]
    signal = ["".join(strongest(reason, "channel", 1)) for reason in reasons]
    frame = pd.DataFrame({"#": top["rank"], "Item": logs.titles(log, top["item_id"].tolist())})
    frame["Because of"] = pd.Series(because, dtype=object)
    if any(signal):
        frame["Main signal"] = pd.Series(signal, dtype=object)
    frame["Score"] = top["score"].map("{:.2f}".format)
    return blocks.table(frame, numeric=["#", "Score"], strong=["Item"])


def _explanation(log: Log, item: str, reason: pd.DataFrame) -> Block:
    history, channels = (reason[reason["kind"] == kind] for kind in ("history", "channel"))
    by_item = history["contribution"].set_axis(logs.titles(log, history["name"].tolist()))
    figures = [contribution_bars(f"Why {logs.titles(log, [item])[0][:36]}: by history item", by_item)]
    if len(channels):
        figures.append(contribution_bars("By signal", channels.set_index("name")["contribution"]))
    return Row(*figures)


def _export_key(settings: Settings) -> tuple[Any, ...]:
    return _log(settings), settings["model"], models.stamp_of(settings["model"]), settings["k"], *_changes(settings)


def _export(settings: Settings) -> dict[str, Any]:
    log = _log(settings)
    announce(f"Recommending for {log.n_users:,} users")
    top = _model(settings).recommend(k=settings["k"])
    path = unused_path(work_folder() / "exports", "recommendations", ".csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(top if log.catalog.titles is None else with_titles(top, log.catalog), path)
    return {"exported": (_export_key(settings), path)}
