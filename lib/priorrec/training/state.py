"""Everything that a run needs to continue exactly where it was."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from priorrec.models.checkpoint import set_weights, weights_of
from priorrec.storage import load_bundle, prefixed, save_bundle, under


@dataclass
class Position:
    step: int = 0
    seen: int = 0
    seconds: float = 0.0
    unlogged_losses: list[float] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass
class TrainState:
    network: nn.Module
    optimizers: list[torch.optim.Optimizer]
    position: Position = field(default_factory=Position)

    def save(self, folder: Path, description: dict[str, Any]) -> None:
        """Write the checkpoint that models load, and the larger bundle that only resuming needs."""
        weights, at = weights_of(self.network), self.position
        arrays = prefixed("network/", weights)
        for number, optimizer in enumerate(self.optimizers):
            for parameter, slots in optimizer.state_dict()["state"].items():
                values = {slot: tensor.cpu().numpy() for slot, tensor in slots.items()}
                arrays |= prefixed(f"optimizer{number}/{parameter}/", values)
        save_bundle(folder, "resume", asdict(at), arrays)
        progress = {"step": at.step, "seen": at.seen, "seconds": at.seconds, "metrics": at.metrics}
        save_bundle(folder, "checkpoint", description | progress, weights)

    def restore(self, folder: Path) -> None:
        meta, arrays = load_bundle(folder, "resume")
        self.position = Position(**meta)
        set_weights(self.network, under("network/", arrays))
        for number, optimizer in enumerate(self.optimizers):
            state: dict[int, dict[str, torch.Tensor]] = {}
            for name, array in under(f"optimizer{number}/", arrays).items():
                parameter, slot = name.split("/")
                state.setdefault(int(parameter), {})[slot] = torch.tensor(array)
            optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
