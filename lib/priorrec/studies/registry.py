"""Every study by name, and the sizes that it runs at."""

from priorrec.studies.declared import evidence, matching, mpt, protocol, srpfn
from priorrec.studies.design import Size

STUDIES = evidence.STUDIES | srpfn.STUDIES | mpt.STUDIES | protocol.STUDIES | matching.STUDIES

NEXT_ONLY = {"horizons": "next"}  # Studies ask for the next event.
FEW_WORLDS = {"worlds": 60, "pool": 60, "held_out_worlds": 2, "train": {"steps": 600, "warmup": 30}}
SMALL_BACKBONE = {
    "network": {"layers": 3, "width": 64, "start": "look-back"},
    "prior": {"length": 256},
    "chains": 32,
    "short_share": 0.6,
    "train": {"steps": 800, "compile": "off"},
}
SIZES = {
    "smoke": Size(
        note="seconds of training, to check that the study runs.",
        recipes={"evidence": ("smoke", NEXT_ONLY), "srpfn": ("smoke", {}), "mpt": ("smoke", {})},
        training={"epochs": 1, "patience": None},
        scored_users=300,
    ),
    "quick": Size(
        note="small logs, at most 30 epochs, and small pretraining runs where an arm needs its own.",
        recipes={"evidence": ("small", FEW_WORLDS | NEXT_ONLY), "srpfn": ("quick", {}), "mpt": ("cpu", SMALL_BACKBONE)},
        training={"epochs": 30, "patience": 4},
    ),
    "full": Size(
        note="each model's own settings, and the shipped recipes where an arm needs its own run.",
        recipes={"evidence": ("base", NEXT_ONLY), "srpfn": ("small", {}), "mpt": ("fast", {})},
        seeds=3,
        scored_users=10_000,
    ),
}
