import itertools
import json
import subprocess
import sys
import tracemalloc
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from priorrec.data import graph as graphs
from priorrec.data.histories import Histories
from priorrec.data.skew import ccdf, fit_power_law, head_fraction
from small_logs import log_of_lists

WORLD = pr.BlockModelPrior(n_items=300, n_users=600)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("gamma", [2.2, 2.7])
def test_the_exponent_and_its_cutoff_agree_with_the_powerlaw_package(gamma):
    import powerlaw

    counts = pr.BlockModelPrior(n_items=3000, n_users=2500, degree_exponent=gamma).sample().log.item_counts
    fit = powerlaw.Fit(counts[counts > 0], discrete=True, estimate_discrete=False, xmin=(1, 25), verbose=0)
    exponent, cutoff = fit_power_law(counts)
    assert cutoff == fit.xmin
    assert exponent == pytest.approx(fit.power_law.alpha, abs=1e-3)


def test_a_known_tail_is_found_above_a_flat_bulk():
    rng = np.random.default_rng(0)
    tail = rng.zipf(2.5, 1_000_000)
    exponent, cutoff = fit_power_law(np.concatenate([tail[tail >= 10], rng.integers(1, 10, 5000)]))
    assert exponent == pytest.approx(2.5, abs=0.05) and 10 <= cutoff <= 20


def test_head_fraction_and_ccdf_count_only_items_with_events():
    counts = np.array([0, 0, 30, 6, *[2] * 9])
    assert head_fraction(counts) == 36 / 54
    degrees, shares = ccdf(counts)
    assert degrees.tolist() == [2, 6, 30] and shares == pytest.approx([1, 2 / 11, 1 / 11])


@given(st.lists(st.text("abcdefghijkl", min_size=1, max_size=6), min_size=1, max_size=14), st.integers(1, 3))
def test_table_6_agrees_with_networkx(histories, threshold):
    pairs = Counter(pair for history in histories for pair in itertools.combinations(sorted(set(history)), 2))
    graph = nx.Graph([pair for pair, users in pairs.items() if users >= threshold])
    graph.add_nodes_from("".join(histories))
    size, degrees = len(graph), [degree for _, degree in graph.degree]
    log = log_of_lists(*histories)

    assert graphs.graph_statistics(log, threshold) == pytest.approx(
        {
            "threshold": threshold,
            "users_counted": len(histories),
            "nodes": size,
            "edges": graph.number_of_edges(),
            "density": nx.density(graph),
            "mean_degree": np.mean(degrees),
            "transitivity": nx.transitivity(graph),
            "hub_dominance": max(degrees) / max(size - 1, 1),
            "fragmentation": 1 - max(map(len, nx.connected_components(graph))) / size,
        }
    )
    weights = graphs.cooccurrence_graph(log, threshold)
    assert all(
        weights[tuple(log.catalog.positions(sorted(edge)))] == pairs[tuple(sorted(edge))] for edge in graph.edges
    )


def test_the_shortcuts_for_large_logs_keep_the_figures(monkeypatch):
    log = WORLD.sample().log
    exact = graphs.graph_statistics(log)
    monkeypatch.setattr(graphs, "PAIRS_PER_BLOCK", 1000)
    monkeypatch.setattr(graphs, "EXACT_WEDGES", 0)
    assert graphs.graph_statistics(log) == exact | {"transitivity": pytest.approx(exact["transitivity"], abs=0.004)}
    monkeypatch.setattr(graphs, "MAX_PAIRS", 10_000)
    assert 50 < graphs.graph_statistics(log)["users_counted"] < 300


def test_one_endless_history_is_described_in_little_memory():
    log = pr.Log.from_world(Histories.from_lengths(np.array([100_000]), np.arange(100_000)), 100_000, "one user")
    tracemalloc.start()
    figures = pr.describe(log, threshold=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert figures["graph"]["edges"] == 50 * 49 / 2 and peak < 50e6


def test_a_three_row_log_is_described_in_strict_json():
    figures = json.loads(json.dumps(pr.describe(log_of_lists("ab", "a")), allow_nan=False))
    assert figures["skew"] == {"degree_exponent": None, "degree_cutoff": None, "head_fraction": 2 / 3}
    assert figures["graph"]["edges"] == 0
    with pytest.raises(pr.InputError, match="threshold is 0"):
        pr.describe(log_of_lists("ab"), threshold=0)


def test_describing_needs_no_torch():
    code = "import sys, priorrec.evaluation.describe; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
