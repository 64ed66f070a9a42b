import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dense_evidence import dense_channels, densify
from priorrec.data.histories import Histories
from priorrec.models.evidence import content
from priorrec.models.evidence.pairs.channels import BEHAVIOUR_CHANNELS, TEXT_CHANNELS
from priorrec.models.evidence.pairs.counts import BASKET, index_events
from priorrec.models.evidence.pairs.pooling import RIDGE_GAIN
from priorrec.models.evidence.pairs.shortlist import ALWAYS_POPULAR
from priorrec.models.evidence.pairs.table import GAIN
from priorrec.models.evidence.pairs.tables import PairTables
from priorrec.models.evidence.sparse import decode, encode, largest, squash
from priorrec.models.ranking import Eligibility

N_ITEMS = 24
FEATURE_NAMES = list(PairTables.book.groups)
logs = st.lists(st.lists(st.integers(0, N_ITEMS - 1), min_size=1, max_size=16), min_size=1, max_size=25)


def build(rows, vectors=None, n_items=N_ITEMS):
    return PairTables.build(Histories.from_lists(rows), n_items, content.prepare_content(vectors), seed=0)


def features_by_name(evidence, history, candidates):
    features = evidence.features(FEATURE_NAMES, Histories.from_lists([history]), np.array([candidates]))[0]
    return dict(zip(FEATURE_NAMES, features, strict=True))


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    return [rng.integers(N_ITEMS, size=rng.integers(1, 14)).tolist() for _ in range(40)]


@given(st.lists(st.floats(-10, 1e6, width=32, allow_subnormal=False), max_size=300), st.integers(0, 40))
def test_largest_is_the_head_of_a_sort(values, count):
    values = np.array(values, np.float32)
    assert sorted(values[largest(values, count)]) == sorted(np.sort(values[values > 0])[::-1][:count])


@given(st.floats(0, 60_000))
def test_bytes_and_the_fast_logarithm_keep_their_stated_accuracy(value):
    assert decode(encode(value)) + 1 == pytest.approx(value + 1, rel=0.032)
    assert squash(value) == pytest.approx(np.log1p(value), abs=0.06)


@given(logs)
def test_the_table_equals_the_dense_definitions(rows):
    evidence, expected = build(rows), dense_channels(rows, N_ITEMS)
    stored, held = densify(evidence.table, evidence.table.behaviour)
    assert held[expected["together"] > 0].all() and not held.diagonal().any()
    for channel, name in enumerate(BEHAVIOUR_CHANNELS):
        if name in expected:
            slack = 0.1 if name == "ridge ahead" else 0  # Its faintest links are left out.
            wanted = 1 + GAIN[channel] * expected[name][held]
            np.testing.assert_allclose(1 + stored[held, channel], wanted, rtol=0.033, atol=slack, err_msg=name)


@given(st.lists(st.sampled_from(FEATURE_NAMES), min_size=1, max_size=12, unique=True))
def test_any_features_in_any_order_have_the_values_that_they_have_among_all(rows, names):
    evidence, history, candidates = build(rows), [3, 7, 1, 7], [0, 5, 7]
    whole = features_by_name(evidence, history, candidates)
    chosen = evidence.features(names, Histories.from_lists([history]), np.array([candidates]))[0]
    np.testing.assert_array_equal(chosen, [whole[name] for name in names])


def test_features_pool_the_table_over_the_history(rows):
    evidence, history, candidates = build(rows), [3, 7, 1, 9, 4], [0, 5, 5, 7, 23]
    features = features_by_name(evidence, history, candidates)
    stored = densify(evidence.table, evidence.table.behaviour)[0][history[::-1]][:, candidates]
    steps = np.arange(len(history))
    pools = {
        "last": steps == 0,
        "fast decay": (steps > 0) * 2 * 0.5**steps,
        "slow decay": 0.85**steps,
        "mean": steps >= 0,
    }
    for channel, name in enumerate(BEHAVIOUR_CHANNELS):
        np.testing.assert_allclose(features[f"{name}: max"], np.log1p(stored[:, :, channel].max(axis=0)), atol=0.061)
        for pool, weights in pools.items():
            expected = np.log1p(weights @ stored[:, :, channel] / np.sqrt(weights.sum()))
            np.testing.assert_allclose(features[f"{name}: {pool}"], expected, atol=0.061)
    ease = RIDGE_GAIN * dense_channels(rows, N_ITEMS)["ridge"][history][:, candidates].sum(axis=0) / np.sqrt(5)
    np.testing.assert_allclose(features["ridge: mean"], np.sign(ease) * np.log1p(abs(ease)), atol=0.061)
    assert (features["seen"] > 0).tolist() == [False, False, False, True, False]


def test_text_channels_follow_the_vectors(rows):
    vectors = np.random.default_rng(0).normal(size=(N_ITEMS, 6))
    evidence = build(rows, vectors)
    centred = vectors - vectors.mean(axis=0)
    covariance = centred.T @ centred / N_ITEMS
    products = centred @ np.linalg.inv(covariance + np.eye(6) * np.trace(covariance) / 6) @ centred.T
    cosines = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    stored, held = densify(evidence.table, evidence.table.text)
    wanted = 1 + 100 * cosines[held].clip(0) ** 3
    np.testing.assert_allclose(1 + stored[held, TEXT_CHANNELS.index("alike")], wanted, rtol=0.033)
    np.testing.assert_allclose(
        features_by_name(evidence, [2], range(N_ITEMS))["text cosine: last"], 3 * cosines[2], atol=1e-4
    )


def test_approximate_text_neighbours_are_nearly_the_exact_ones(monkeypatch):
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(40, 16)), 50, axis=0) + 0.3 * rng.normal(size=(2000, 16))
    exact = content.prepare_content(vectors).nearest.items[:, :10]
    monkeypatch.setattr(content, "EXACT_SEARCH_LIMIT", 0)
    approximate = content.prepare_content(vectors).nearest.items[:, :10]
    assert (exact[:, :, None] == approximate[:, None]).any(axis=2).mean() > 0.95


def test_lift_tells_a_log_with_lasting_tastes_from_a_walk_and_from_noise():
    rng = np.random.default_rng(0)
    steps = rng.integers(10, size=(1500, 12))
    starts = rng.integers(400, size=(1500, 1))
    logs = (rng.integers(400, size=steps.shape), starts // 10 * 10 + steps, (starts + (steps + 1).cumsum(axis=1)) % 400)
    noise, tastes, walks = (features_by_name(build(rows, n_items=400), [0], [1]) for rows in logs)
    assert noise["lift"] < -1.5 and min(tastes["lift"], walks["lift"]) > 0.5
    assert walks["late fading"] < -1 < tastes["late fading"]


def test_peers_see_a_pair_of_items_that_single_links_cannot():
    # 0 and 1 each go with 4 and with 5 equally often, but only users with both of them went on to 4.
    evidence = build([[0, 1, 4], [2, 3, 4], [0, 2, 5], [1, 3, 5]] * 5)
    features = features_by_name(evidence, [0, 1], [4, 5])
    assert features["together: mean"][0] == features["together: mean"][1]
    assert features["peers: votes after"][0] > 0 == features["peers: votes"][1]


@given(logs, st.lists(st.integers(0, N_ITEMS - 1), max_size=6), st.sets(st.integers(0, N_ITEMS - 1)), st.booleans())
def test_a_long_shortlist_is_exactly_the_eligible_items(rows, history, excluded, remove_seen):
    eligible = Eligibility(remove_seen, ~np.isin(np.arange(N_ITEMS), list(excluded)))
    listed = build(rows).shortlist(Histories.from_lists([history] * 2), eligible, N_ITEMS)
    expected = set(range(N_ITEMS)) - excluded - set(history if remove_seen else ())
    assert sorted(listed[0][listed[0] >= 0]) == sorted(expected)
    assert (listed[0] == listed[1]).all()


def test_a_short_shortlist_leads_with_the_highest_affinity(rows):
    evidence = build(rows)
    affinity = densify(evidence.table, evidence.table.affinity[:, :, None])[0][6, :, 0]
    eligible = Eligibility(True, np.ones(N_ITEMS, bool))
    listed = evidence.shortlist(Histories.from_lists([[6]]), eligible, ALWAYS_POPULAR + 4)[0]
    assert affinity[listed[:4]].tolist() == np.sort(affinity)[::-1][:4].tolist()


def test_a_very_long_history_is_cut_into_baskets():
    events = index_events(Histories.from_lists([np.arange(5000), [1, 2]]), 5000)
    sizes = np.diff(events.basket_offsets)
    assert sizes.max() == BASKET and sizes.sum() == 5002
