"""How `mpt`'s fine-tuning defaults were chosen: one change at a time, kept if it raises the validation NDCG@10.

python benchmarks/tune_mpt.py [LOG] [FOLDER]      # toys by default, from $PRIORREC_DATA; test events are never read
"""

import sys
from pathlib import Path
from typing import Any

import priorrec as pr
from priorrec.data.splits import hold_out_last, without_test_events
from priorrec.provenance import provenance
from priorrec.storage import write_json

START = {"adaptor_width": 2048, "learning_rate": 3e-3, "weight_decay": 0.1, "input_dropout": 0.2, "temperature": 0.07}
UNLESS_CHANGED = {"batch_tokens": 4096, "attention_dropout": 0.2, "patience": 4}
CHANGES: list[dict[str, Any]] = [
    {},
    {"temperature": 0.1},
    {"batch_tokens": 8192},
    {"input_dropout": 0.0},
    {"weight_decay": 0.5},
    {"adaptor_width": 1024},
    {"attention_dropout": 0.5},
    {"input_dropout": 0.4},
    {"learning_rate": 1e-3},
]


def main(name: str, folder: Path) -> None:
    train, valid = hold_out_last(without_test_events(pr.read_log(name), "leave-one-out"))
    trials: list[dict[str, Any]] = []
    for change in CHANGES:
        best = max(trials, key=lambda trial: trial["valid_ndcg@10"])["settings"] if trials else START
        notes = pr.MPT(**UNLESS_CHANGED | best | change).fit(train, valid).notes
        trials.append({"settings": best | change, **{key: notes[key] for key in ("valid_ndcg@10", "epochs")}})
        print(trials[-1], flush=True)
        result = {"log": train.name, "pretraining_tokens": notes["pretraining_tokens"], "trials": trials}
        write_json(folder / "tune_mpt.json", "benchmark", result | provenance())


if __name__ == "__main__":
    main(
        sys.argv[1] if sys.argv[1:] else "toys",
        Path(sys.argv[2]) if sys.argv[2:] else Path(__file__).parent / "results",
    )
