import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from priorrec.models.ranking import every_item, select_best


@given(st.lists(st.sampled_from([0, 1, 2, 3.5, -np.inf, np.nan]), min_size=1, max_size=60), st.integers(1, 70))
def test_it_agrees_with_a_full_sort(row, k):
    scores, hashes = np.float32([row]), np.random.default_rng(0).permutation(len(row)).astype(np.uint64)
    items, values = np.full((1, k), -1, np.int32), np.full((1, k), -np.inf, np.float32)
    select_best(every_item(scores), scores, hashes, items, values)
    eligible = [item for item, score in enumerate(row) if score > -np.inf]
    expected = sorted(eligible, key=lambda item: (-row[item], hashes[item]))[:k]
    assert items[0].tolist() == expected + [-1] * (k - len(expected))
    assert values[0, : len(expected)].tolist() == [row[item] for item in expected]
