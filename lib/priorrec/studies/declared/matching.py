"""Whether matching a prior to a log, as the Prior page does, gives a better network for that log."""

from typing import Any

from priorrec.data.log import Log
from priorrec.priors.hdcsbm import FULL_LENGTH, BlockModelPrior
from priorrec.priors.matching import fit_prior
from priorrec.studies.design import Arm, Study

SHORT_HISTORIES, LONG_HISTORIES = 5, 50
MANY_REPEATS = 0.4
QUICK_BUDGET = 0.8  # Of the steps of the size's own pretraining, so that nine runs take under ten minutes of one core.

_matches: dict[str, BlockModelPrior] = {}  # By the log's hash. Two arms need each.


def matched(log: Log) -> dict[str, Any]:
    if log.sha256 not in _matches:
        _matches[log.sha256] = fit_prior(log).prior
    return {"prior": _matches[log.sha256]}


def badly_matched(log: Log) -> dict[str, Any]:
    """The matched prior's walks and number of events, with the log's skew, lengths and repeats turned around."""
    prior = matched(log)["prior"]
    lengths, chances = prior.length_distribution()
    mean_length = lengths @ chances
    longest = LONG_HISTORIES if mean_length < (SHORT_HISTORIES * LONG_HISTORIES) ** 0.5 else SHORT_HISTORIES
    opposite = prior.replace(
        max_propensity=2,  # Popularity is nearly flat.
        rare_share=0,
        length_factor=longest / FULL_LENGTH,
        length_exponent=0,
        repeat_share=MANY_REPEATS if log.histories.repeat_share < MANY_REPEATS / 2 else 0,
    )
    n_users = round(prior.n_users * mean_length / opposite.length_distribution()[0].mean())
    return {"prior": opposite.replace(n_users=n_users)}


def _arms(budget: float) -> list[Arm]:
    recipes: dict[str, Any] = {"default": {}, "matched": matched, "badly matched": badly_matched}
    return [Arm(name, recipe=recipe, budget=budget) for name, recipe in recipes.items()]


STUDIES = {
    "matched-prior": Study(
        question="Does pretraining on a prior that is matched to a log help on that log, zero-shot?",
        factor="prior",
        models=["srpfn"],
        arms=_arms(QUICK_BUDGET),
        reference="default",
        logs=["luxury_beauty"],
        protocol="negatives-19",
        metric="hr@1",
        seeds=3,
        open_to_models=True,
        smoke={"seeds": 1},
        full={"arms": _arms(1), "logs": ["luxury_beauty", "scientific", "lastfm"]},
    )
}
