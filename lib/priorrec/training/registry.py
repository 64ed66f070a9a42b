"""Every model that can be pretrained."""

TASKS = {
    "evidence": "priorrec.training.evidence_task:EvidenceTask",
    "srpfn": "priorrec.training.srpfn_task:SRPFNTask",
    "mpt": "priorrec.training.mpt_task:MPTTask",
}
