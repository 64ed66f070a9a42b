"""Ablations of the Evidence PFN."""

import functools

from priorrec.studies.design import ANOTHER_SEED, Arm, Study

LOGS = ("luxury_beauty", "scientific", "lastfm")
CHANNEL_GROUPS = ("order", "together", "hops", "spectral", "ridge", "listing", "peers", "repeats", "popularity", "text")
PRIORS = ("behaviour", "hdcsbm", "markov")
evidence_study = functools.partial(
    Study, models=["evidence"], logs=LOGS, full={"logs": (*LOGS, "beauty", "toys", "sports", "online_retail")}
)

STUDIES = {
    "evidence-channels": evidence_study(
        question="What does the Evidence PFN lose when one group of channels is hidden and it is calibrated again?",
        factor="hidden group",
        arms=[Arm("none"), *(Arm(group, {"without": group}) for group in CHANNEL_GROUPS)],
        reference="none",
    ),
    "evidence-calibration": evidence_study(
        question="What does calibration add to the pretrained network, and the network to calibration?",
        factor="calibration",
        arms=[
            Arm("head"),
            Arm("head, 500 queries", {"max_queries": 500}),
            Arm("none", {"calibration": "none"}),
            Arm("linear, no network", {"calibration": "linear"}),
            Arm("network from scratch", {"calibration": "scratch"}),
        ],
        reference="head",
    ),
    "evidence-priors": evidence_study(
        question="How much does it matter which prior the Evidence PFN is pretrained on?",
        factor="prior",
        models=["evidence-zero", "evidence"],
        arms=[*(Arm(prior, recipe={"prior": prior}) for prior in PRIORS), ANOTHER_SEED],
        reference="behaviour",
    ),
    "evidence-small-logs": evidence_study(
        question="On a small log, does pretraining beat training the same network on the log alone?",
        factor="users in the log",
        models=["evidence", "evidence-zero", "evidence-scratch"],
        arms=[Arm(users, users=users) for users in (300, 1000)],
        reference="evidence",
        smoke={"arms": [Arm(300, users=300)]},
        full={"arms": [Arm(users, users=users) for users in (100, 300, 1000, 3000)], "logs": (*LOGS, "beauty", "toys")},
    ),
}
