"""Store the shipped MPT's Bayes gap and its standard error, for the verdicts.

Usage: python benchmarks/mpt_bayes_gap.py
"""

from priorrec.evaluation.bayes import BayesProbe
from priorrec.provenance import provenance
from priorrec.studies.result_files import STORED, store

CHAINS = 256

if __name__ == "__main__":
    probe = BayesProbe(None, "cpu")
    summary = probe.summary(probe.held_out(CHAINS, 0))
    store(STORED / "bayes-gap.json", "benchmark", {**summary, **provenance()})
    print(summary)
