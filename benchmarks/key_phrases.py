"""What it costs to have a key phrase for each item, as our copy of sports does, in place of its whole text.

    python benchmarks/key_phrases.py

No log of ours has both. So the phrase is a stand-in of about the same length: the title's first words, in lower case.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import priorrec as pr
from priorrec.evaluation.evaluator import Exam
from priorrec.evaluation.significance import bootstrap_means, interval
from priorrec.provenance import provenance
from priorrec.studies.result_files import store

WORDS = 6
CASES = [("mpt", "scientific"), ("evidence", "scientific"), ("evidence", "toys")]


def with_key_phrases(log: pr.Log) -> pr.Log:
    phrases = [" ".join(re.findall(r"\w+", title.lower())[:WORDS]) for title in log.catalog.titles]
    return replace(log, catalog=replace(log.catalog, texts=np.array(phrases, object)))


def ndcg_of_users(model: str, log: pr.Log) -> np.ndarray:
    exam = Exam.prepare(log, pr.Protocol())
    return exam.rank(exam.fit(pr.make_model(model), 0)).metric("ndcg@10")


def measure(model: str, name: str) -> dict[str, Any]:
    log = pr.read_log(name)
    logs = {"whole": log, "phrases": with_key_phrases(log)}
    figures = np.stack([ndcg_of_users(model, version) for version in logs.values()])
    whole, phrases = bootstrap_means(figures, seed=0).T
    return {
        "model": model,
        "log": name,
        "characters": {key: float(np.mean(list(map(len, own.catalog.texts)))) for key, own in logs.items()},
        "ndcg@10": dict(zip(logs, figures.mean(axis=1).tolist(), strict=True)),
        "change_ci95": interval(phrases / whole - 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    out, cases = parser.parse_args().out, []
    for case in CASES:
        cases.append(measure(*case))
        print(cases[-1], flush=True)
        store(out / "key_phrases.json", "benchmark", {"cases": cases} | provenance())


if __name__ == "__main__":
    main()
