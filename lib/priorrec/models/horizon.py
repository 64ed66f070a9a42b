"""Which question a list answers: the event that follows a history, or the weeks after the end of the log."""

from dataclasses import replace
from typing import Literal, Protocol, get_args

from priorrec.data.clock import DAY, MINUTE
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.errors import InputError

Horizon = Literal["auto", "next", "later"]
EITHER = "either"  # What a model answers that has one list for both questions.
STILL_THERE = 30 * MINUTE
LEAST_RETURNING = 0.05  # Where fewer of the users ever come back, a user is a session.

MEANINGS = {
    "next": "the event that follows each history",
    "later": "the weeks after the end of the log",
    EITHER: "both the next event and the weeks ahead, which this model does not tell apart",
}


class Answerer(Protocol):
    """The part of a `Recommender` that says what it can be asked."""

    @property
    def log(self) -> Log: ...
    @property
    def horizons(self) -> tuple[Horizon, ...]: ...
    @property
    def default_horizon(self) -> Horizon: ...


def ask(
    model: Answerer, histories: Histories, horizon: Horizon = "auto", source: Histories | None = None
) -> tuple[Histories, str]:
    """The histories with their `asked_at` set, and what the model will answer: next, later or either.

    `source` is all the histories that these were taken from, so that a list does not depend on who else is asked about.
    """
    check_horizon(horizon, model.log)
    source = histories if source is None else source
    if horizon == "auto":
        horizon = model.default_horizon
    if horizon == "auto":
        horizon = model.horizons[0] if len(model.horizons) == 1 else usual_horizon(model.log, source)
    if model.horizons and horizon not in model.horizons:
        raise InputError(f"This model was fitted for the horizon '{model.horizons[0]}' alone. Fit it again.")
    asked_at = end_of(model.log.histories, source) if horizon == "later" else None
    return replace(histories, asked_at=asked_at), horizon if model.horizons else EITHER


def check_horizon(horizon: Horizon, log: Log) -> None:
    if horizon not in get_args(Horizon):
        raise InputError(f"horizon is {horizon!r}. Choose from: {', '.join(get_args(Horizon))}.")
    if horizon == "later" and log.histories.times is None:
        raise InputError("The horizon 'later' needs timestamps, and this log has none. Use 'next'.")


def end_of(*batches: Histories) -> int:
    """The time of the last event in any of them. One must have times."""
    return max(batch.last_time for batch in batches if batch.last_time is not None)


def usual_horizon(log: Log, source: Histories) -> Horizon:
    """What `auto` means for the histories of `source`, under a model that was fitted on `log`."""
    is_typed = source.times is None and len(source.items) > 0
    if is_typed or log.histories.returning_share < LEAST_RETURNING:
        return "next"
    return "next" if source is not log.histories and _visits_under_way(source, log) else "later"


def _visits_under_way(source: Histories, log: Log) -> bool:
    """Whether everyone in a newer log was active in its last minutes. Bare dates cannot show that."""
    last_times = source.tail(1).times
    if last_times is None or not (last_times % DAY).any():
        return False
    return bool(last_times.min() >= end_of(log.histories, source) - STILL_THERE)
