"""Studies of the question put to a model. They apply to any model."""

import functools

from priorrec.studies.design import Arm, Study

TIMED_LOGS = ("beauty", "toys")  # The smaller logs have no timestamps.
FULL = {
    "models": ("evidence", "mpt", "sasrec", "hstu", "gru4rec", "counts", "ease", "pop"),
    "logs": ("beauty", "toys", "sports", "luxury_beauty", "scientific"),
}
any_model_study = functools.partial(
    Study,
    models=["evidence", "sasrec", "gru4rec", "counts", "ease", "pop"],
    logs=["luxury_beauty", "scientific"],
    smoke={"models": ["evidence-zero", "counts", "markov"]},
    full=FULL,
)
timed_study = functools.partial(
    any_model_study,
    models=["evidence", "sasrec", "counts", "markov"],
    logs=TIMED_LOGS[:1],
    full=FULL | {"logs": TIMED_LOGS},
)

STUDIES = {
    "shuffles": any_model_study(
        question="Does a model use the order of a history, beyond knowing its last item?",
        factor="shuffled",
        models=["evidence", "sasrec", "hstu", "gru4rec", "counts"],
        arms=[Arm(shuffle, shuffle=shuffle) for shuffle in ("none", "all but the last", "all")],
        reference="none",
    ),
    "sampling": any_model_study(
        question="Does ranking against sampled negatives order the models as the whole catalogue does?",
        factor="negatives",
        arms=[Arm("whole catalogue"), *(Arm(str(count), protocol={"negatives": count}) for count in (99, 19))],
        reference="evidence",
    ),
    "ties": timed_study(
        question="How much of a model's accuracy comes from the file's order of events that share a timestamp?",
        factor="order of ties",
        arms=[Arm(ties, protocol={"ties": ties}) for ties in ("file", "shuffle")],
        reference="file",
    ),
    "split": timed_study(
        question="Do the models keep their order when no later event may be fitted?",
        factor="split",
        arms=[Arm(split, protocol={"split": split}) for split in ("leave-one-out", "temporal")],
        reference="evidence",
    ),
}
