"""The ways in which a study changes the data that a model meets."""

import math
from dataclasses import replace

import numpy as np

from priorrec.data.log import Log
from priorrec.data.splits import Holdout, Split
from priorrec.studies.design import Shuffle

# Shuffling a longer history would also change which items a model with this window gets to see.
SHUFFLE_WINDOW = 50


def shuffle_histories(holdout: Holdout, shuffle: Shuffle, seed: int) -> Holdout:
    """The orders of MPT's section 2, on each history's last events. An item takes its type along, not its time."""
    if shuffle == "none":
        return holdout
    histories = holdout.histories
    steps = histories.steps_from_end
    moving = (steps < SHUFFLE_WINDOW) & (steps >= (shuffle == "all but the last"))
    places = np.flatnonzero(moving)
    order = np.lexsort((np.random.default_rng(seed).random(len(places)), histories.rows[places]))
    events = np.arange(len(histories.items))
    events[places] = places[order]
    return replace(holdout, histories=replace(histories.pick(events), times=histories.times))


def cut_log(log: Log, users: int | None, scored_users: int, seed: int) -> list[Log]:
    """Disjoint logs of `users` users each. One small log says little, so there are enough to hold `scored_users`."""
    if users is None or users >= log.n_users:
        return [log]
    count = min(math.ceil(scored_users / users), log.n_users // users)
    chosen = np.random.default_rng(seed).permutation(log.n_users)[: count * users].reshape(count, users)
    return [log.with_histories(log.histories.take(np.sort(rows))) for rows in chosen]


def thin_training(split: Split, share: float, seed: int) -> Split:
    """Fit and validate on a share of the users. The test users and the catalogue stay; smaller shares are nested."""
    if share == 1:
        return split
    train = split.train
    kept = np.sort(np.random.default_rng(seed).permutation(train.n_users)[: math.ceil(share * train.n_users)])
    thinned = train.with_histories(train.histories.take(kept))

    def moved(holdout: Holdout) -> Holdout:
        return replace(holdout, histories=thinned.translate(holdout.histories, train))

    valid = split.valid and moved(split.valid.take(np.flatnonzero(np.isin(split.valid.histories.users, kept))))
    return Split(thinned, valid or None, moved(split.test), split.test_users)
