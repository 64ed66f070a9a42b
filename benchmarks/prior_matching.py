"""How well `fit_prior` matches the stored statistics of ten real logs, `demo`, and any other logs.

python benchmarks/prior_matching.py [LOG ...]
"""

import sys
from pathlib import Path

import priorrec as pr
from priorrec.priors.reference import real_statistics
from priorrec.provenance import provenance
from priorrec.storage import write_json

RESULTS = Path(__file__).parent / "results" / "prior_matching.json"


def main(sources: list[str]) -> None:
    logs = [pr.read_log(source, text=False) for source in ["demo", *sources]]
    results = {}
    for name, target in (real_statistics() | {log.name: log for log in logs}).items():
        fit = pr.fit_prior(target)
        results[name] = {"scale": fit.scale, "statistics": fit.to_frame().round(3).to_dict("records")}
        figures = fit.to_frame().set_index("statistic").loc[["head_fraction", "degree_exponent", "repeat_share"]]
        cells = [f"{row.target:.3f}, {row.achieved:.3f}" for row in figures.itertuples()]
        print("|", " | ".join([name, *cells, " ".join(fit.unmatched)]), "|", flush=True)
    write_json(RESULTS, "benchmark", results | provenance(), compact=True)


if __name__ == "__main__":
    main(sys.argv[1:])
