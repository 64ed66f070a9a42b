import dataclasses
import zlib

import numpy as np
import pytest

import priorrec as pr
from priorrec.priors.ranges import Uniform

# By seed, from release 0.1.0: the drawn sizes, and a checksum of a small world's items.
RELEASED = [
    (1328, 1099, 2187495664),
    (403, 740, 2798267075),
    (3327, 3958, 729663367),
    (2362, 5631, 283545800),
    (12531, 11451, 2547277872),
    (9579, 22960, 2969303978),
    (2729, 670, 2513811372),
    (6749, 3871, 3140213073),
]
EVERY_EFFECT = pr.BehaviourPrior(
    n_items=300,
    n_users=200,
    repeat_share=0.2,
    from_peer=0.3,
    text=True,
    clock="event",
    catalog={"has_trends": True, "local_brands": True, "local_cohorts": True},
    vectors={"has_gaps": True},
)


def contents(prior):
    log = prior.sample(0).log
    return log.sha256, log.catalog.vectors.tobytes()


def test_a_seed_gives_the_world_that_the_shipped_network_learnt_from():
    for seed, expected in enumerate(RELEASED):
        prior = pr.BehaviourPrior.draw(np.random.default_rng(seed))
        items = prior.replace(n_items=300, n_users=400).sample(seed).log.histories.items
        assert (prior.n_items, prior.n_users, zlib.crc32(items.astype(np.int64))) == expected


@pytest.mark.parametrize("part", ["catalog", "habits", "vectors"])
def test_every_named_range_reaches_the_world_at_both_of_its_bounds(part):
    for field in dataclasses.fields(getattr(EVERY_EFFECT, part)):
        bounds = field.metadata["low"], min(field.metadata["high"] or 50, 50)
        low, high = (contents(EVERY_EFFECT.replace(**{part: {field.name: bound}})) for bound in bounds)
        assert low != high, field.name


def test_a_kind_or_a_size_can_be_given_and_the_users_follow():
    rng = np.random.default_rng(0)
    prior = pr.BehaviourPrior.draw(rng, kind="baskets", n_items=1000, events_per_item=20, min_length=4, extra_length=6)
    assert (prior.same_visit, prior.repeat_share, prior.n_users) == (1, 0, 2000)
    with pytest.raises(pr.InputError, match="Unknown kind of world 'zoo'"):
        pr.BehaviourPrior.draw(rng, kind="zoo")
    with pytest.raises(pr.InputError, match=r"tastes is Uniform\(0, 3\); it must be at least 1"):
        pr.BehaviourPrior(habits={"tastes": Uniform(0, 3)})
