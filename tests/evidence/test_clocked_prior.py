import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr

SMALL = pr.ClockedPrior(n_items=400, n_users=1500, from_circle=0)


def frame_of(prior):
    events = prior.sample().log.to_frame()
    return events.assign(share=(events["timestamp"] - events["timestamp"].min()) / np.ptp(events["timestamp"]))


@given(st.integers(0, 10_000))
def test_every_drawn_world_is_a_valid_timed_log(seed):
    prior = pr.ClockedPrior.draw(np.random.default_rng(seed), n_items=150, n_users=60)
    world = prior.sample(seed)
    histories = world.log.histories
    assert histories.lengths.min() >= 1 and 0 <= histories.items.min() <= histories.items.max() < world.log.n_items
    assert len(world.communities) == world.log.n_items
    assert (np.diff(histories.times)[histories.steps_from_end[:-1] > 0] >= 0).all()
    assert world.log.sha256 == prior.sample(seed).log.sha256 != prior.sample(seed + 1).log.sha256


def test_a_short_shelf_life_gathers_an_items_events_in_time():
    def spread(shelf_life):
        events = frame_of(SMALL.replace(shelf_life=shelf_life, launched_share=1))
        return (events["share"] - events.groupby("item_id")["share"].transform("min")).median()

    assert spread(0.003) < spread(1) / 2


def test_users_lapse_and_repeat_as_they_are_set_to():
    def stay(loyalty):
        return frame_of(SMALL.replace(loyalty=loyalty)).groupby("user_id")["share"].agg(np.ptp).mean()

    assert stay(0.02) < stay(5) / 3
    assert SMALL.sample().log.histories.repeat_share < 0.02
    assert SMALL.replace(repeat_share=0.7).sample().log.histories.repeat_share > 0.15


def test_in_a_funnel_what_was_viewed_before_is_bought_more_often():
    log = SMALL.replace(events="funnel").sample().log
    again = log.to_frame().duplicated(["user_id", "item_id"]).to_numpy()
    assert log.histories.is_target[again].mean() > 1.3 * log.histories.is_target[~again].mean()
