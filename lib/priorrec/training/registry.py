"""Every model that can be pretrained."""

TASKS = {
    "evidence": "priorrec.training.evidence_task:EvidenceTask",
}
