import json
from collections import Counter

import numpy as np
import pytest

import priorrec as pr
from priorrec.config import parse_settings, setting_texts
from priorrec.models.checkpoint import SHIPPED
from priorrec.priors.ranges import Integers, LogUniform, Uniform
from priorrec.priors.sources import PriorSource
from priorrec.training.registry import task_class

FIXED = pr.BehaviourPrior(n_items=200, focus=0.9, catalog={"links": Integers(1, 3)})
RANGED = pr.Ranged("hdcsbm", n_items=LogUniform(200, 400), follow=Uniform(0.8, 0.9), home_share=0.5)
MIXED = pr.Mixture({FIXED: 3, RANGED: 1, "markov": 0})


def draws(source, count=20):
    return [PriorSource.of(source).draw(np.random.default_rng(seed)) for seed in range(count)]


def smoke(model, **changes):
    return task_class(model).presets["smoke"].replace(**changes)


def test_an_object_stays_a_name_is_drawn_and_a_range_is_kept_to():
    assert set(draws(FIXED)) == {FIXED}
    assert draws("markov") == [pr.MarkovPrior.draw(np.random.default_rng(seed)) for seed in range(20)]
    priors = draws(RANGED)
    assert all(200 <= prior.n_items < 400 and 0.8 <= prior.follow <= 0.9 for prior in priors)
    assert {prior.home_share for prior in priors} == {0.5} and len({prior.within_micro for prior in priors}) == 20
    around = draws(pr.Ranged(FIXED, focus=Uniform(0.1, 0.5), catalog={"has_trends": False}))
    assert {prior.replace(focus=0.9) for prior in around} == {FIXED.replace(catalog={"has_trends": False})}


def test_a_mixture_follows_its_weights():
    kinds = Counter(map(type, draws(MIXED, 200)))
    assert kinds[pr.BehaviourPrior] == pytest.approx(150, abs=20) and pr.MarkovPrior not in kinds


@pytest.mark.parametrize("model", ["evidence", "srpfn"])
@pytest.mark.parametrize("source", [FIXED, RANGED, MIXED, "markov"], ids=["fixed", "ranged", "mixed", "name"])
def test_a_recipe_draws_the_same_priors_from_its_record_and_from_the_command_line(model, source):
    recipe, task = smoke(model, prior=source), task_class(model)
    stored = task.presets[task.default_preset].replace(**json.loads(json.dumps(recipe.to_dict(), sort_keys=True)))
    typed = smoke(model, **parse_settings(list(setting_texts({"prior": recipe.prior}))))
    assert stored == typed == recipe
    assert draws(stored.prior, 4) == draws(typed.prior, 4) == draws(recipe.prior, 4)


def test_another_prior_keeps_the_presets_sizes_unless_it_has_its_own():
    [named] = draws(smoke("evidence", **parse_settings(["prior.alpha=0.5", "prior=markov"])).prior, 1)
    assert (named.n_items, named.n_users, named.alpha) == (300, 600, 0.5)
    assert draws(smoke("evidence", prior=FIXED).prior, 1) == [FIXED]
    assert draws(smoke("evidence", prior={"n_items": None}).prior, 1)[0].n_items > 300


@pytest.mark.parametrize("model", ["srpfn", "mpt"])
def test_the_recipes_of_the_first_release_still_mean_their_presets(model):
    record, task = json.loads((SHIPPED / model / "checkpoint.json").read_text()), task_class(model)
    stored = task.presets[task.default_preset].replace(**record["recipe"])
    assert stored.prior == task.presets[record["preset"]].prior


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pr.Ranged("behaviour", focus=Uniform(0.5, 0.99)), "at most 0.98"),
        (lambda: pr.Ranged("behaviour", colour=1), "Unknown setting 'colour'"),
        (lambda: pr.Ranged("zoo"), "Unknown prior 'zoo'"),
        (lambda: pr.Ranged("json:JSONDecoder"), "is not a prior"),
        (lambda: pr.BehaviourPrior(focus=Uniform(0.1, 0.5)), "write pr.Ranged"),
        (lambda: pr.Mixture(["behaviour", "markov"]), "priors with weights"),
        (lambda: pr.Mixture({"behaviour": -1}), "from 0 up"),
        (lambda: smoke("mpt", prior="behaviour"), "MPT cannot use BehaviourPrior"),
        (lambda: smoke("srpfn", prior="chains"), "SR-PFN cannot use ChainPrior"),
        (lambda: smoke("mpt", prior={"states": Integers(2, 40)}), "40 states"),
    ],
)
def test_a_bad_source_names_its_cause(make, cause):
    with pytest.raises(pr.InputError, match=cause):
        make()


@pytest.mark.parametrize("model", ["srpfn", "mpt"])
def test_a_mixture_of_ranges_trains_a_model_that_can_be_used(model, tmp_path):
    chains = [
        pr.Ranged("chains", states=Integers(3, 6), length=length, alpha=LogUniform(0.01, 1)) for length in (8, 16)
    ]
    parts = chains if model == "mpt" else [FIXED.replace(n_users=200), pr.Ranged("markov", n_items=40, n_users=100)]
    run = pr.pretrain(model, tmp_path, "smoke", prior=pr.Mixture(dict.fromkeys(parts, 1)), train={"steps": 6})
    assert run.status == "finished"
    if model == "mpt":
        assert pr.bayes_gap(tmp_path, chains=32)["bayes"] == pytest.approx(run.curve[-1]["bayes"])
