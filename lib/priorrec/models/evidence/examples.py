"""Questions with known answers. They pretrain a network, and calibrate it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from priorrec.data.histories import Histories
from priorrec.models.evidence.statistics import Statistics
from priorrec.parallel import map_ranges

WIDTH = 40  # Candidates in an example.
ABSENT = -1e4  # The log weight of a candidate that only fills a gap.
ROWS_PER_TASK = 128


@dataclass(frozen=True, eq=False)
class Examples:
    features: torch.Tensor  # float16 [examples, features, WIDTH]
    targets: torch.Tensor  # float32 [examples, WIDTH]: how much each candidate counts as an answer
    log_weights: torch.Tensor  # float32 [examples, WIDTH]: how many items each candidate stands for

    @classmethod
    def of(
        cls,
        evidence: Statistics,
        names: Sequence[str],
        histories: Histories,
        candidates: np.ndarray,
        targets: np.ndarray,
        log_weights: np.ndarray,
    ) -> Self:
        features = torch.empty((len(histories), len(names), WIDTH), dtype=torch.float16)

        def fill(start: int, stop: int) -> None:
            rows = slice(start, stop)
            filled = np.maximum(candidates[rows], 0)
            features[rows] = torch.from_numpy(evidence.features(names, histories.take(rows), filled))

        map_ranges(fill, len(histories), ROWS_PER_TASK)
        return cls(features, *(torch.from_numpy(part.astype(np.float32)) for part in (targets, log_weights)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(torch.cat, zip(*(part.tensors() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.features)

    def tensors(self) -> Iterator[torch.Tensor]:
        yield from (self.features, self.targets, self.log_weights)

    def take(self, rows: torch.Tensor | slice) -> Self:
        return type(self)(*(part[rows] for part in self.tensors()))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(part.to(device) for part in self.tensors()))

    def losses(self, scores: torch.Tensor) -> torch.Tensor:
        """[examples]: the sampled softmax loss of `scores` [examples, WIDTH]."""
        scores = scores.float()
        total = (scores + self.log_weights).logsumexp(dim=1, keepdim=True)
        return (self.targets * (total - scores)).sum(dim=1)
