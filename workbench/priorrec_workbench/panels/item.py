"""One item's page: its alternatives, its complements, and the customers for it."""

from collections.abc import Iterator

import pandas as pd

from priorrec.data.log import Log
from priorrec.models.base import Recommender
from priorrec_workbench import blocks, logs, model_choice
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Choice, Control, Settings, Slider, Text
from priorrec_workbench.item_search import matching_items
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached, announce

QUESTIONS = {
    "Bought together with it": "bought_together",
    "Similar items": "similar_items",
    "Best customers": "best_users",
}
READINGS = {
    "bought_together": "Support is the share of all baskets with both items. Lift is how many times likelier that is "
    "than by chance.",
    "similar_items": "What the model offers someone of whom only this item is known.",
    "best_users": "The users whom the model finds likeliest to choose this item.",
}
FIGURES = {
    "baskets": ("Baskets with both", "{:,}"),
    "support": ("Support", "{:.2%}"),
    "lift": ("Lift", "{:.1f}"),
    "score": ("Score", "{:.2f}"),
}


class ItemPanel(Panel):
    title = "About one item"
    about = "What goes with it, what could stand in for it, and whom to tell about it."
    makes = ("related",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield from model_choice.model_controls(settings)
        if model := model_choice.ready_model(settings):
            scope = model_choice.scope_of(settings)
            yield Text("item_search", "Find an item", "Part of a title or an id", scope=scope)
            yield Choice("item", "Item", _item_options(settings, model.log), scope=scope)
            yield Choice("question", "Show", QUESTIONS)
            yield Slider("item_k", "How many", [3, 5, 10, 20, 50, 100], default=5)

    def draw(self, settings: Settings) -> Iterator[Block]:
        if (model := model_choice.ready_model(settings)) is None:
            yield model_choice.fit_prompt(settings)
            return
        if not settings["item"]:
            yield blocks.note("No title or id has that text in it.", "prompt")
            return
        question, item, k = settings["question"], settings["item"], settings["item_k"]
        found = _answer(model, question, item, k)
        yield Made(related=found)
        if found.empty:
            yield blocks.note(_why_empty(question), "prompt")
            return
        who = (
            ("User", found["user_id"])
            if question == "best_users"
            else ("Item", logs.titles(model.log, found["item_id"]))
        )
        figures = {label: found[name] for name, (label, _) in FIGURES.items() if name in found}
        formats = {label: form for label, form in FIGURES.values() if label in figures}
        frame = pd.DataFrame({"#": found["rank"], who[0]: who[1], **figures})
        yield blocks.table(frame, ["#"], [who[0]], question.replace("_", "-"), formats)
        basket = f" A basket is one {found.attrs['basket']}'s events." if "basket" in found.attrs else ""
        yield blocks.note(READINGS[question] + basket)
        yield blocks.python(*model_choice.model_code(settings), f"model.{question}([{item!r}], k={k})")


def _item_options(settings: Settings, log: Log) -> dict[str, str]:
    """What matches the search. Without one, an item that was chosen before or given by code stays on offer."""
    found = matching_items(log, settings["item_search"])
    settings["item"] = chosen = None if settings.get("item") is None else str(settings["item"])
    if not settings["item_search"] and chosen not in found.values() and log.catalog.positions([chosen])[0] >= 0:
        return {f"{logs.titles(log, [chosen])[0]} ({chosen})": str(chosen)} | found
    return found or {"Nothing matches": ""}


def _why_empty(question: str) -> str:
    if question == "bought_together":
        return "No other item shares two baskets with this one, and more than chance would give."
    return "Everyone already has this item." if question == "best_users" else "The log has no other item."


@Cached
def _answer(model: Recommender, question: str, item: str, k: int) -> pd.DataFrame:
    announce("Asking about the item")
    return getattr(model, question)([item], k=k)
