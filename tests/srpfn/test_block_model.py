import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from priorrec import BlockModelPrior, InputError
from priorrec.data.skew import log_statistics
from priorrec.priors.draws import power_law, uniform
from priorrec.priors.hdcsbm import TABLE_3
from priorrec.priors.pagerank import walk

SMALL = BlockModelPrior(n_items=400, n_users=2000, macro_blocks=4, micro_blocks=4)


def adjacency(graph):
    weights = np.zeros((len(graph.communities),) * 2)
    np.add.at(weights, (np.repeat(np.arange(len(weights)), np.diff(graph.offsets)), graph.targets), 1)
    return weights


def visits(graph, length, **changes):
    settings = {"stickiness": 0.2, "pool_size": 12, "home_share": 0.8, "independent": False, "key": 1} | changes
    return walk(graph, np.array([length]), **settings)


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("follow", [0.3, 0.85])
def test_a_long_walk_converges_to_the_pagerank_fixed_point(follow, independent):
    graph = SMALL.replace(n_items=60, mean_degree=3, degree_exponent=5).graph(seed=3)
    restart = np.bincount(visits(graph, 200_000, follow=0.0), minlength=60) / 200_000
    weights = adjacency(graph)
    dangling = weights.sum(axis=1) == 0
    weights += 0.2 * np.diag(weights.sum(axis=0) + weights.sum(axis=1)) / 2
    weights[dangling] = restart
    kernel = weights / weights.sum(axis=1, keepdims=True)
    fixed_point = np.linalg.solve(np.eye(60) - follow * kernel.T, (1 - follow) * restart)

    found = np.bincount(visits(graph, 400_000, follow=follow, independent=independent), minlength=60) / 400_000

    assert dangling.any() and np.count_nonzero(restart) <= 12
    assert np.abs(found - fixed_point).sum() < 0.02 < np.abs(restart - fixed_point).sum() / 5


def test_walks_follow_edges_and_independent_draws_have_no_order():
    graph = SMALL.replace(mean_degree=8).graph()
    linked = adjacency(graph) > 0

    def share_along_edges(items):
        return linked[items[:-1], items[1:]].mean()

    walked, drawn = (visits(graph, 50_000, follow=0.8, stickiness=0.0, independent=flag) for flag in (False, True))
    assert share_along_edges(walked) > 0.7
    assert share_along_edges(drawn) == pytest.approx(
        share_along_edges(np.random.default_rng(0).permutation(drawn)), abs=0.01
    )


@pytest.mark.parametrize("affinities", [(9, 3, 0.3), (0.3, 9, 3)])
def test_the_sorted_affinities_set_the_edge_densities(affinities):
    names = ("within_micro", "within_macro", "across_macro")
    graph = SMALL.replace(max_propensity=2, mean_degree=128, **dict(zip(names, affinities, strict=True))).graph()
    weights, macros = adjacency(graph), graph.macro_of[graph.communities]
    same_micro, same_macro = graph.communities[:, None] == graph.communities, macros[:, None] == macros
    densities = np.array([weights[cells].mean() for cells in (same_micro, same_macro & ~same_micro, ~same_macro)])
    assert densities / densities[0] == pytest.approx([1, 3 / 9, 0.3 / 9], rel=0.1)
    assert weights.sum() / 400 == pytest.approx(128, rel=0.02)


def test_a_world_carries_its_true_communities_at_shuffled_positions():
    world = SMALL.replace(follow=0.0, home_share=1.0).sample()
    histories = world.log.histories
    homes = world.communities[histories.items]
    assert (homes == homes[histories.offsets[:-1]][histories.rows]).all()
    assert len(set(zip(world.communities, world.macro_communities, strict=True))) == len(set(world.communities))
    assert abs(np.corrcoef(world.communities, np.arange(400))[0, 1]) < 0.15


def test_each_slider_moves_its_statistic():
    def measured(**changes):
        return log_statistics(SMALL.replace(n_items=2000, n_users=8000, **changes).sample().log)

    heavy, light = measured(degree_exponent=2.2), measured(degree_exponent=3.2)
    assert heavy.degree_exponent == pytest.approx(2.2, rel=0.12)
    assert light.degree_exponent == pytest.approx(3.2, rel=0.12)
    assert measured(degree_exponent=3.2, rare_share=0.9).head_fraction > light.head_fraction + 0.1 < heavy.head_fraction
    assert measured(stickiness=0.5).repeat_share > measured().repeat_share + 0.1


def test_lengths_follow_the_truncated_power_law():
    lengths = SMALL.replace(n_users=20_000, length_factor=0.2, length_exponent=2).sample().log.histories.lengths
    expected = 1 / np.arange(3, 11) ** 2
    assert np.bincount(lengths)[3:] / 20_000 == pytest.approx(expected / expected.sum(), abs=0.01)


def test_draws_span_table_3_and_keep_what_is_fixed():
    rng = np.random.default_rng(0)
    priors = [BlockModelPrior.draw(rng) for _ in range(200)]
    for name, span in TABLE_3.items():
        low, high = span.low, span.high
        values = [getattr(prior, name) for prior in priors]
        assert low <= min(values) < low + (high - low) / 10 and high - (high - low) / 10 < max(values) <= high
    assert all(max(16_000, prior.n_items) <= prior.n_users <= 5 * prior.n_items for prior in priors)
    assert BlockModelPrior.draw_wide(rng, **SMALL.to_dict()) == SMALL


@given(
    st.builds(
        BlockModelPrior,
        n_items=st.integers(10, 60),
        n_users=st.integers(1, 30),
        macro_blocks=st.integers(1, 100),
        mean_degree=st.integers(1, 4),
        degree_exponent=st.floats(1, 6),
        rare_share=st.floats(0, 0.95),
        within_macro=st.floats(0, 100),
        across_macro=st.floats(0, 10),
        follow=st.floats(0, 0.99),
        length_factor=st.floats(0.05, 1),
        sequences=st.sampled_from(["walk", "independent"]),
    )
)
def test_any_settings_within_bounds_give_a_repeatable_log(prior):
    log = prior.sample(1).log
    assert log.n_users == prior.n_users and log.histories.lengths.min() >= 3
    assert 0 <= log.histories.items.min() <= log.histories.items.max() < prior.n_items
    assert log.sha256 == prior.sample(1).log.sha256


def test_settings_out_of_range_are_refused():
    with pytest.raises(InputError, match=r"follow is 1\.0; it must be at most 0\.99"):
        BlockModelPrior(follow=1.0)


def test_random_draws_have_their_distributions():
    draws = np.array([uniform(key, counter) for key in range(50) for counter in range(50)])
    assert stats.kstest(draws, "uniform").pvalue > 0.01
    assert power_law(draws, 2.5, 40) == pytest.approx(stats.truncpareto(1.5, 40).ppf(draws))
    assert power_law(draws, 1.0, 40) == pytest.approx(stats.loguniform(1, 40).ppf(draws))
