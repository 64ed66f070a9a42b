"""The evaluator against a brute-force version that shares no code with it, over the whole table of options."""

import itertools
import math
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from priorrec.data.splits import shuffle_ties
from priorrec.evaluation.evaluator import Exam
from priorrec.models.base import pick
from priorrec.models.baselines.popularity import Popularity
from priorrec.models.metrics import METRICS
from small_logs import log_of

SPLITS = ("leave-one-out", "temporal", "next-basket")


def rule(history, item, counts):
    """A score that depends on the fit and on the history's order, and often ties."""
    return counts[item] // 3 + zlib.crc32(f"{history} {item}".encode()) % 4


class ByRule(Popularity):
    def score(self, histories, candidates=None):
        ids = self.log.catalog.ids
        counts = Counter(self.log.to_frame().item_id)
        rows = [[rule(list(ids[histories[row]]), item, counts) for item in ids] for row in range(len(histories))]
        return pick(np.array(rows, np.float32), candidates)


def random_events(seed, repeats):
    """Rows in no order, with tied times, users of one event, and rare items that only a test event may have."""
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, 61)
    events = [
        (f"u{user}", f"i{item}", int(rng.exponential(5)))
        for user in range(40)
        for item in rng.choice(60, rng.integers(1, 9), replace=repeats, p=weights / weights.sum())
    ]
    return [events[at] for at in rng.permutation(len(events))]


def cut_by_hand(events, split):
    """For each user, their training, validation and test events."""
    by_user = {}
    for user, item, time in sorted(events, key=lambda event: event[2]):
        by_user.setdefault(user, []).append((item, time))
    times = sorted(time for *_, time in events)
    early, late = (times[math.floor(share * (len(times) - 1))] for share in (0.8, 0.9))
    parts = {}
    for user, own in by_user.items():
        if split == "leave-one-out":
            parts[user] = (own[:-2], own[-2:-1], own[-1:]) if len(own) >= 3 else (own, [], [])
        elif split == "temporal":
            bounds = ((-math.inf, early), (early, late), (late, math.inf))
            parts[user] = [[event for event in own if low < event[1] <= high] for low, high in bounds]
        else:
            first, *baskets = [list(basket) for _, basket in itertools.groupby(own, key=lambda event: event[1])]
            test, valid = (baskets.pop() if baskets else [] for _ in range(2))
            parts[user] = (list(itertools.chain(first, *baskets)), valid, test)
    return parts


def earned(name, targets, scores):
    """One user's metric, averaged over every place that each target could take among equal scores."""
    kind, depth = name.split("@")
    gain = {"hr": lambda place: 1, "ndcg": lambda place: 1 / math.log2(place + 1), "mrr": lambda place: 1 / place}[kind]
    ordered = sorted(scores.values(), reverse=True)
    total = 0
    for target in targets & scores.keys():
        places = [place for place, score in enumerate(ordered, 1) if score == scores[target]]
        total += sum(gain(place) for place in places if place <= int(depth)) / len(places)
    best = sum(gain(place) for place in range(1, min(len(targets), int(depth)) + 1))
    return total / (len(targets) if kind == "mrr" else best)


def brute_force(events, split, fit_on, seen, scored_events="test", negatives=None):
    """Each scored user's metrics, and the counts that the evaluator reports. `negatives` maps users to item ids."""
    parts = cut_by_hand(events, split)
    n_users = len(parts)
    if scored_events == "valid":
        kept = [(user, *event) for user, (train, valid, _) in parts.items() for event in train + valid]
        parts = cut_by_hand(kept, split)
    fitted = [
        (user, item) for user, (train, valid, _) in parts.items() for item, _ in train + valid * (fit_on != "train")
    ]
    counts = Counter(item for _, item in fitted)
    if seen == "auto":
        seen = "removed" if 1 - len(set(fitted)) / len(fitted) < 0.02 else "kept"
    values, unknown, repeats = {}, 0, 0
    for user, (train, valid, test) in parts.items():
        if not test or not train + valid:
            continue
        history = [item for item, _ in train + valid if item in counts]
        targets = {item for item, _ in (test if split == "next-basket" else test[:1])}
        ranked = set(counts) if negatives is None else negatives[user] | (targets & counts.keys())
        ranked -= set(history) if seen == "removed" else set()
        scores = {item: rule(history, item, counts) for item in ranked}
        values[user] = [earned(name, targets, scores) for name in METRICS]
        unknown += len(targets - counts.keys())
        repeats += len(targets & set(history))
    counted = {"users_scored": len(values), "users_not_scored": n_users - len(values), "seen": seen}
    return values, counted | {"unknown_targets": unknown, "repeat_targets": repeats}


def assert_agrees(evaluation, values, counted):
    assert counted.items() <= evaluation.protocol.items()
    expected = dict(zip(METRICS, np.mean(list(values.values()), axis=0), strict=True))
    assert evaluation.results[0]["metrics"] == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("scored_events", ["test", "valid"])
@pytest.mark.parametrize("seen", ["auto", "removed", "kept"])
@pytest.mark.parametrize("fit_on", ["train", "train+valid"])
@pytest.mark.parametrize("split", SPLITS)
def test_whole_catalogue_figures_equal_brute_force(split, fit_on, seen, scored_events, repeats):
    events = random_events(1, repeats)
    evaluation = pr.evaluate(log_of(events), ByRule(), split=split, fit_on=fit_on, seen=seen, events=scored_events)
    assert_agrees(evaluation, *brute_force(events, split, fit_on, seen, scored_events))


@pytest.mark.parametrize("seen", ["removed", "kept"])
@pytest.mark.parametrize("fit_on", ["train", "train+valid"])
@pytest.mark.parametrize("split", SPLITS)
def test_sampled_figures_equal_brute_force(split, fit_on, seen):
    events = random_events(2, repeats=True)
    log, protocol = log_of(events), pr.Protocol(split=split, fit_on=fit_on, seen=seen, negatives=19)
    exam = Exam.prepare(log, protocol)
    train = exam.split.train
    everyone = brute_force(events, split, fit_on, seen)[0]
    users = [user for user in log.user_ids if user in everyone]
    negatives = {user: set(train.catalog.ids[row]) for user, row in zip(users, exam.negatives, strict=True)}
    assert_agrees(pr.evaluate(log, ByRule(), protocol), *brute_force(events, split, fit_on, seen, negatives=negatives))


@given(seed=st.integers(0, 10**6), split=st.sampled_from(SPLITS), repeats=st.booleans())
def test_each_users_figures_equal_brute_force(seed, split, repeats):
    events = random_events(seed, repeats)
    log = log_of(events)
    exam = Exam.prepare(log, pr.Protocol(split=split))
    expected, _ = brute_force(events, split, "train", "auto")
    measured = exam.rank(exam.fit(ByRule())).metrics()
    np.testing.assert_allclose(measured.T, [expected[user] for user in log.user_ids if user in expected])


def test_figures_do_not_depend_on_the_size_of_a_scoring_batch(monkeypatch):
    log = log_of(random_events(3, repeats=True))

    def figures():
        return [pr.evaluate(log, ByRule(), split="next-basket", negatives=n).results[0]["metrics"] for n in (None, 5)]

    whole = figures()
    for module in ("ranking", "metrics"):
        monkeypatch.setattr(f"priorrec.models.{module}.ROWS_PER_BATCH", 7)
    assert figures() == whole


@pytest.mark.parametrize("split", SPLITS)
def test_shuffled_ties_are_the_file_order_of_a_log_with_only_its_ties_moved(split):
    events = random_events(4, repeats=False)
    log = log_of(events)
    protocol = pr.Protocol(split=split, ties="shuffle", fit_on="train+valid")
    shuffled = shuffle_ties(log, protocol.seed).to_frame()
    moved = list(shuffled.itertuples(index=False, name=None))
    assert sorted(moved) == sorted(events)
    assert shuffled.timestamp.tolist() == log.to_frame().timestamp.tolist()
    assert shuffled.item_id.tolist() != log.to_frame().item_id.tolist()
    assert_agrees(pr.evaluate(log, ByRule(), protocol), *brute_force(moved, split, "train+valid", "auto"))


def test_cold_users_are_cut_in_the_fit_too():
    events = random_events(5, repeats=False)
    last_three = [
        (user, *event)
        for user, parts in cut_by_hand(events, "leave-one-out").items()
        for event in list(itertools.chain(*parts))[-3:]
    ]
    evaluation = pr.evaluate(log_of(events), ByRule(), cold_share=1)
    assert_agrees(evaluation, *brute_force(last_three, "leave-one-out", "train", "auto"))
    assert "100% of users made cold" in evaluation.caption
