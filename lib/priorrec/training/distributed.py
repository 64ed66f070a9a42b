"""The processes of one run. There is one, unless `torchrun` started several."""

import atexit
import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import safetensors.numpy
import torch
import torch.distributed as dist

from priorrec.devices import DeviceName, pick_device
from priorrec.errors import InputError


@dataclass(frozen=True)
class Ranks:
    """Gradients are averaged after `backward`, without a wrapper, so a task may call its network as it likes."""

    rank: int = 0
    count: int = 1

    @classmethod
    def join(cls) -> Self:
        """The group lasts as long as the process, so that a script may pretrain several times."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1 or not {"RANK", "MASTER_ADDR"} <= os.environ.keys():
            return cls()
        if not dist.is_initialized():
            dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
            atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
        return cls(dist.get_rank(), dist.get_world_size())

    @property
    def writes(self) -> bool:
        """Only the first rank touches the run's folder, so the machines need not share a disk."""
        return self.rank == 0

    def claim_device(self, name: DeviceName) -> torch.device:
        device = pick_device(name)
        if device.type == "cuda" and self.count > 1:
            local, present = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
            if local >= present:
                raise InputError(f"There are more processes than GPUs. Give torchrun --nproc-per-node {present}.")
            torch.cuda.set_device(local)
        return device

    def total(self, *numbers: int) -> list[int]:
        """Each number summed over the ranks."""
        if self.count == 1:
            return list(numbers)
        sums = torch.tensor(numbers)
        with _contact():
            dist.all_reduce(sums)
        return sums.tolist()

    def average(self, loss: torch.Tensor, parameters: Sequence[torch.nn.Parameter]) -> torch.Tensor:
        """Replace each gradient by its mean over the ranks, and return the mean loss."""
        if self.count == 1:
            return loss
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in parameters]
        flat = torch.cat([loss.view(1), *(gradient.flatten() for gradient in gradients)]) / self.count
        with _contact():
            dist.all_reduce(flat)
        for weight, mean in zip(parameters, flat[1:].split([weight.numel() for weight in parameters]), strict=True):
            weight.grad = mean.view_as(weight)
        return flat[0].clone()

    def share_record(self, record: Any) -> Any:
        """The first rank's JSON value, on every rank."""
        return record if self.count == 1 else json.loads(self._share(json.dumps(record).encode()))

    def share_arrays(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return arrays if self.count == 1 else safetensors.numpy.load(self._share(safetensors.numpy.save(arrays)))

    def _share(self, data: bytes) -> bytes:
        (size,) = self.total(len(data) if self.writes else 0)
        buffer = bytearray(data if self.writes else size)
        with _contact():
            dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)


@contextlib.contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError("Another process of this run has stopped. See its message, then use --resume.") from error
