"""One epoch of `mpt` on packed histories, beside the same network on histories padded to length 50.

python benchmarks/mpt_fine_tuning.py [LOG]      # beauty by default, from $PRIORREC_DATA
"""

import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

import priorrec as pr
from priorrec.data.splits import hold_out_last, without_test_events
from priorrec.devices import mixed_precision, pick_device
from priorrec.provenance import provenance
from priorrec.storage import write_json

DEVICE = pick_device()
ROWS_AT_ONCE = 2048 if DEVICE.type == "cuda" else 96  # A whole padded batch at once is far slower on a CPU.


def padded_epoch(model: pr.MPT, log: pr.Log) -> float:
    """As many steps as the packed epoch takes. Only the backbone sees the padding: the loss skips it."""
    config, network = model.config, model.network.train()
    recent = log.histories.tail(config.max_length + 1)
    grid = torch.full((len(recent), config.max_length + 1), -1)
    grid[recent.rows, np.arange(len(recent.items)) - recent.offsets[recent.rows]] = torch.tensor(recent.items).long()
    optimizer = torch.optim.AdamW(network.adaptor.parameters(), config.learning_rate, fused=True)
    steps = math.ceil(log.histories.drop_last().lengths.sum() / config.batch_tokens)
    started = time.perf_counter()
    for batch in grid[torch.randperm(len(grid))].to(DEVICE).tensor_split(steps):
        with mixed_precision(DEVICE):
            adapted = network.item_vectors()
            tables = [adapted, network.keys(adapted)]
        vectors, keys = (table.detach().requires_grad_() for table in tables)
        for rows in batch.split(ROWS_AT_ONCE):
            real = rows[:, 1:] >= 0
            with mixed_precision(DEVICE):
                hidden = network.backbone(inputs_embeds=F.embedding(rows[:, :-1].clamp(min=0), vectors))[0]
                logits = F.normalize(hidden[real], dim=-1) / config.temperature @ keys.T
                loss = F.cross_entropy(logits, rows[:, 1:][real], reduction="sum") / config.batch_tokens
            loss.backward()
        torch.autograd.backward(tables, [vectors.grad, keys.grad])
        optimizer.step()
        optimizer.zero_grad()
    loss.item()
    return time.perf_counter() - started


def main(name: str) -> None:
    log, _ = hold_out_last(without_test_events(pr.read_log(name), "leave-one-out"))
    model = pr.MPT(epochs=2, patience=None).fit(log)
    seconds = {"packed": model.notes["seconds_per_epoch"], "padded": padded_epoch(model, log)}
    result = {"log": log.summary(), "seconds_an_epoch": seconds, "ratio": seconds["padded"] / seconds["packed"]}
    print(result)
    path = Path(__file__).parent / "results" / f"mpt_fine_tuning_{DEVICE.type}.json"
    write_json(path, "benchmark", result | provenance())


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "beauty")
