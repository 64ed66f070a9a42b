"""What the two kinds of evidence have in common: they shortlist, give features by name, and can be stored."""

import dataclasses
import typing
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.features import TEXT, TYPES, FeatureBook, Query
from priorrec.models.ranking import Eligibility
from priorrec.parallel import map_ranges
from priorrec.storage import pack_texts, prefixed, under, unpack_texts

SHORTLIST = 128
ROWS_PER_TASK = 256


@dataclass(frozen=True, eq=False)
class Statistics(ABC):
    """Each field is an array, a mapping of arrays, or a named tuple of arrays."""

    book: ClassVar[FeatureBook]

    summaries: Mapping[str, np.ndarray]  # The features of items and of the log.
    lacking: tuple[str, ...]  # The groups of features that the log has no data for.
    vectors: Mapping[str, np.ndarray]  # float32 [items, width], for cosines

    @property
    @abstractmethod
    def n_items(self) -> int: ...

    @abstractmethod
    def _query(self, histories: Histories, candidates: np.ndarray) -> Query: ...

    @abstractmethod
    def _fill_shortlist(self, candidates: np.ndarray, histories: Histories, eligible: Eligibility) -> None: ...

    def features(self, names: Sequence[str], histories: Histories, candidates: np.ndarray) -> np.ndarray:
        """float32 [rows, names, C] for `candidates` [rows, C]. With those last, loops vectorise."""
        return self.book.compute(names, self._query(histories, np.array(candidates, np.uint32, order="C")))

    def shortlist(self, histories: Histories, eligible: Eligibility, size: int = SHORTLIST) -> np.ndarray:
        """int32 [rows, size]: the eligible items that are worth the network's time, best first, then -1."""
        candidates = np.full((len(histories), size), -1, np.int32)

        def fill(start: int, stop: int) -> None:
            self._fill_shortlist(candidates[start:stop], histories.take(slice(start, stop)), eligible)

        map_ranges(fill, len(histories), ROWS_PER_TASK)
        return candidates

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"lacking": pack_texts(np.array(self.lacking, object))}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                arrays[f"plain/{field.name}"] = value
            elif field.name != "lacking":
                arrays |= prefixed(f"{field.name}/", value if isinstance(value, Mapping) else value._asdict())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        parts: dict[str, Any] = under("plain/", arrays) | {"lacking": tuple(unpack_texts(arrays["lacking"]))}
        hints = typing.get_type_hints(cls)
        for name in {field.name for field in dataclasses.fields(cls)} - parts.keys():
            stored = under(f"{name}/", arrays)
            parts[name] = hints[name](**stored) if hasattr(hints[name], "_fields") else stored
        return cls(**parts)


def lacking_groups(histories: Histories, content: Content | None) -> tuple[str, ...]:
    return tuple(group for group, data in ((TEXT, content), (TYPES, histories.types)) if data is None)
