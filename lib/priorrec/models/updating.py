"""Taking new events into a fitted model, written once for every model."""

from typing import TYPE_CHECKING, Any

from priorrec.data.log import Log
from priorrec.data.new_events import with_new_events

if TYPE_CHECKING:
    from priorrec.models.base import Recommender


def update_model(model: "Recommender", new_events: Any, **reading: Any) -> None:
    """The work is done on a draft, so that the model changes at once or, if anything fails, not at all."""
    log = with_new_events(model.log, new_events, **reading)
    draft = object.__new__(type(model))  # Unlike `copy.copy`, this does not rebuild a network.
    vars(draft).update(vars(model), _log=log, notes=dict(model.notes))
    if _differ(log, model.log):
        draft._update(log)
    model.__dict__ = draft.__dict__


def _differ(log: Log, old: Log) -> bool:
    """In anything that a model learns from. An update that is run twice must change nothing the second time."""
    return (log.n_events, log.n_items, log.type_counts) != (old.n_events, old.n_items, old.type_counts)
