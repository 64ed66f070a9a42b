"""The one type that real files and synthetic worlds both become."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from priorrec.data.catalog import Catalog, as_ids, hash_ids
from priorrec.data.clock import as_numbers, coarsest_unit
from priorrec.data.histories import Histories
from priorrec.errors import InputError
from priorrec.storage import pack_texts, unpack_texts


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Who met which item, in order. Row `u` of `histories` belongs to `user_ids[u]`."""

    user_ids: np.ndarray  # object [users], text
    catalog: Catalog
    histories: Histories
    name: str = "log"
    synthetic: bool = False
    notes: Mapping[str, Any] = field(default_factory=dict)  # How it was read: columns, time format, dropped rows.
    filtered_users: frozenset[str] = frozenset()  # In the source, but removed by a filter.
    event_types: tuple[str, ...] = ()  # The names of `histories.types`, weakest first.

    @classmethod
    def from_events(
        cls,
        user_ids: np.ndarray,
        catalog: Catalog,
        users: np.ndarray,
        items: np.ndarray,
        times: np.ndarray | None = None,
        **details: Any,
    ) -> Self:
        """Build from one position in `user_ids` and one in `catalog` for each event. Equal times keep their order."""
        if len(users) == 0:
            raise InputError("The log has no events. It needs at least one row with a user and an item.")
        order = np.argsort(users, kind="stable") if times is None else np.lexsort((times, users))
        lengths = np.bincount(users, minlength=len(user_ids))
        histories = Histories.from_lengths(lengths, items[order], None if times is None else times[order])
        return cls(np.asarray(user_ids, dtype=object), catalog, histories, **details).with_catalog(catalog)

    @classmethod
    def from_world(cls, histories: Histories, n_items: int, name: str, vectors: np.ndarray | None = None) -> Self:
        """A synthetic log. Items keep their positions, which the prior must have drawn in random order."""
        catalog = Catalog(_numbered("i", n_items), vectors=vectors)
        return cls(_numbered("u", len(histories)), catalog, histories, name, synthetic=True)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        """The size of the catalogue, with items that have text but no events."""
        return len(self.catalog)

    @property
    def n_events(self) -> int:
        return len(self.histories.items)

    @cached_property
    def item_counts(self) -> np.ndarray:
        """int64 [items]: events per item."""
        return np.bincount(self.histories.items, minlength=self.n_items)

    @cached_property
    def sha256(self) -> str:
        """Identifies the events, whatever file they came in."""
        digest = hashlib.sha256(hash_ids(self.user_ids).tobytes())
        digest.update(self.histories.offsets.tobytes())
        digest.update(self.catalog.id_hashes[self.histories.items].tobytes())
        if (times := self.histories.times) is not None:
            digest.update((times // coarsest_unit(times)).tobytes())
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        active = int(np.count_nonzero(self.item_counts))
        return {
            "name": self.name,
            "synthetic": self.synthetic,
            "users": self.n_users,
            "items": active,
            "events": self.n_events,
            "items_without_events": self.n_items - active,
            "text": self.catalog.has_content,
            "sha256": self.sha256,
        }

    @cached_property
    def _user_index(self) -> pd.Index:
        return pd.Index(self.user_ids, dtype=object)

    def user_positions(self, ids: Iterable[object]) -> np.ndarray:
        """The position of each user, -1 if unknown."""
        return self._user_index.get_indexer(as_ids(ids))

    def with_histories(self, histories: Histories) -> Self:
        """The same catalogue with other events. `histories.users` says whose they are; empty rows go."""
        kept = histories.take(np.flatnonzero(histories.lengths))
        return replace(self, user_ids=self.user_ids[kept.users], histories=replace(kept, users=np.arange(len(kept))))

    def compact(self) -> Self:
        """Drop the items that have neither events nor content."""
        return self.with_items((self.item_counts > 0) | self.catalog.described)

    def with_items(self, kept: np.ndarray) -> Self:
        """Only the items where `kept` is true, which must include all that have events."""
        if kept.all():
            return self
        histories = replace(self.histories, items=(np.cumsum(kept) - 1).astype(np.int32)[self.histories.items])
        return replace(self, catalog=self.catalog.take(np.flatnonzero(kept)), histories=histories)

    def with_catalog(self, catalog: Catalog) -> Self:
        """The same events in a catalogue that starts with this one's items. It is put in the order of their hashes."""
        by_hash = np.argsort(catalog.id_hashes, kind="stable")
        histories = replace(self.histories, items=np.argsort(by_hash).astype(np.int32)[self.histories.items])
        return replace(self, catalog=catalog.take(by_hash), histories=histories)

    def without_text(self) -> Self:
        """Keep the titles for display, but give models no item content."""
        return replace(self, catalog=replace(self.catalog, texts=None, vectors=None)).compact()

    def translate(self, histories: Histories, source: "Log") -> Histories:
        """Histories from another log, in this one's positions. Items that this log lacks are dropped."""
        moved = histories.renumber(self.catalog.positions(source.catalog.ids))
        return replace(moved, users=self.user_positions(source.user_ids[histories.users]))

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {"user_id": self.user_ids[self.histories.rows], "item_id": self.catalog.ids[self.histories.items]}
        )
        return frame if self.histories.times is None else frame.assign(timestamp=as_numbers(self.histories.times))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """What a fitted model keeps of its log: ids, titles and events."""
        arrays = {
            "user_ids": pack_texts(self.user_ids),
            "filtered_users": pack_texts(np.array(sorted(self.filtered_users), dtype=object)),
            "item_ids": pack_texts(self.catalog.ids),
            "titles": None if self.catalog.titles is None else pack_texts(self.catalog.titles),
            "lengths": self.histories.lengths,
            "items": self.histories.items,
            "microseconds": self.histories.times,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], **details: Any) -> Self:
        titles = unpack_texts(arrays["titles"]) if "titles" in arrays else None
        return cls(
            unpack_texts(arrays["user_ids"]),
            Catalog(unpack_texts(arrays["item_ids"]), titles),
            Histories.from_lengths(arrays["lengths"], arrays["items"], arrays.get("microseconds")),
            filtered_users=frozenset(unpack_texts(arrays["filtered_users"])),
            **details,
        )

    def __repr__(self) -> str:
        label = f"{self.name}, synthetic" if self.synthetic else self.name
        return f"Log({label}: {self.n_users:,} users, {self.n_items:,} items, {self.n_events:,} events)"


def require_log(value: object, caller: str) -> None:
    if not isinstance(value, Log):
        raise InputError(f"{caller} takes a Log, not a {type(value).__name__}. Pass it through read_log first.")


def _numbered(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number}" for number in range(count)], dtype=object)
