"""The control by which the panels of the Recommend page share one fitted model."""

from collections.abc import Iterator

from priorrec.data.log import Log
from priorrec.models.base import Recommender
from priorrec_workbench import blocks, logs, models
from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Button, Choice, Control, Settings, Text
from priorrec_workbench.sheet import blaming


def model_controls(settings: Settings) -> Iterator[Control]:
    yield from logs.log_controls(settings)
    yield Choice("model", "Model", models.model_options(settings, "model"))
    if (label := settings["model"]) in models.saved_models():
        yield Button("drop_model", "Remove", confirm="Delete this saved model?", action=lambda _: models.remove(label))
    if ready_model(settings) is None:
        yield Button("fit", "Fit", primary=True, action=_fit)


def saving_controls(settings: Settings) -> Iterator[Control]:
    if settings["model"] not in models.saved_models():
        yield Text("model_name", "Keep this fit as", "A name")
        yield Button("save_model", "Save the model", action=_save)


def ready_model(settings: Settings) -> Recommender | None:
    """None while it waits for the Fit button."""
    with blaming("model"):
        if model := models.already_fitted(settings["model"]):
            return model
    log = _log(settings)
    return models.fitted(log, settings["model"]) if models.is_ready(log, settings["model"]) else None


def scope_of(settings: Settings) -> str:
    """Of a setting that names users or items."""
    model = models.already_fitted(settings["model"])
    return repr(model.log) if model else logs.identity(settings)


def fit_prompt(settings: Settings) -> Block:
    name = models.name_of(settings["model"])
    hint = "It takes seconds." if name in models.QUICK else "A model that trains takes minutes."
    return blocks.note(f"Press Fit to fit {name} on {_log(settings).n_events:,} events. {hint}", "prompt")


def model_code(settings: Settings) -> list[str]:
    reading = [] if models.already_fitted(settings["model"]) else [logs.reading_code(settings, _log(settings))]
    return [*reading, models.fitting_code(settings["model"])]


def _log(settings: Settings) -> Log:
    return logs.chosen_log(settings, settings.get("text", True))


def _fit(settings: Settings) -> None:
    models.fitted(_log(settings), settings["model"])


def _save(settings: Settings) -> Settings:
    model = ready_model(settings)
    assert model is not None
    return {"model": models.save(model, settings["model_name"]), "model_name": None}
