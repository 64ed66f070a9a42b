"""Speed of SR-PFN's prior and of the log statistics, beside `powerlaw` and networkx.

python benchmarks/block_model.py      # the comparison with peers needs beauty in $PRIORREC_DATA
"""

import statistics
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import priorrec as pr
from peak_memory import peak_gb
from priorrec.data.graph import cooccurrence_graph, topology
from priorrec.data.skew import fit_power_law, log_statistics
from priorrec.provenance import provenance
from priorrec.storage import write_json

RESULTS = Path(__file__).parent / "results" / "block_model.json"
LARGEST = pr.BlockModelPrior(n_items=25_600, n_users=128_000, mean_degree=128, length_factor=1, length_exponent=1)


def seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    return round(statistics.median(timeit.repeat(work, number=1, repeat=repeats)), 4)


def worlds() -> dict[str, float]:
    slider = pr.BlockModelPrior(n_items=3200, n_users=16_000)
    pr.describe(slider.sample().log)  # Compiles the kernels.
    return {
        "world_3200_with_skew_seconds": seconds(lambda: log_statistics(slider.sample().log)),
        "world_3200_with_skew_and_graph_seconds": seconds(lambda: pr.describe(slider.sample().log)),
        "largest_world_seconds": seconds(LARGEST.sample, 3),
        "process_peak_gb": peak_gb(),
    }


def peers(log: pr.Log) -> dict[str, Any]:
    import networkx as nx
    import powerlaw

    def peer_exponent() -> float:
        with warnings.catch_warnings(action="ignore"):
            return powerlaw.Fit(log.item_counts, discrete=True, estimate_discrete=False, verbose=0).power_law.alpha

    def peer_topology() -> float:
        max(nx.connected_components(network), key=len)
        return nx.transitivity(network)

    def compared(work: Callable[[], float]) -> dict[str, float]:
        return {"value": work(), "seconds": seconds(work, 1)}

    graph = cooccurrence_graph(log)
    network = nx.from_scipy_sparse_array(graph)
    return {
        "log": log.name,
        "degree_exponent": {
            "ours": compared(lambda: fit_power_law(log.item_counts)[0]),
            "powerlaw": compared(peer_exponent),
        },
        "transitivity": {
            "ours": compared(lambda: topology(graph)["transitivity"]),
            "networkx": compared(peer_topology),
        },
    }


def main() -> None:
    results = {"worlds": worlds(), "peers": peers(pr.read_log("beauty", text=False))}
    write_json(RESULTS, "benchmark", results | provenance())
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()
