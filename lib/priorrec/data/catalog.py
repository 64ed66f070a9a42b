"""The items of a log: their ids and what is known about them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, eq=False)
class Catalog:
    """Item `i` is `ids[i]`. Positions carry no information: models may break ties by them."""

    ids: np.ndarray  # object [items], text
    titles: np.ndarray | None = None  # object [items], for display; "" where unknown
    texts: np.ndarray | None = None  # object [items], for the encoder; "" where unknown
    vectors: np.ndarray | None = None  # float32 [items, width]; a zero row where unknown
    encoder: str = DEFAULT_ENCODER

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_content(self) -> bool:
        return self.texts is not None or self.vectors is not None

    @property
    def described(self) -> np.ndarray:
        """bool [items]: which items have text or a vector, and so can be recommended without any event."""
        if self.vectors is not None:
            return np.count_nonzero(self.vectors, axis=1) > 0
        return np.zeros(len(self), bool) if self.texts is None else self.texts != ""

    @cached_property
    def content_vectors(self) -> np.ndarray | None:
        """The user's own vectors, else the texts' embeddings (computed on first use), else None."""
        if self.vectors is not None or self.texts is None:
            return self.vectors
        from priorrec.data.text import embed_texts

        return embed_texts(self.texts, self.encoder)

    @cached_property
    def id_hashes(self) -> np.ndarray:
        return hash_ids(self.ids)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.ids, dtype=object)

    def positions(self, ids: Iterable[object]) -> np.ndarray:
        """The position of each id, -1 if it is unknown."""
        return self._index.get_indexer(as_ids(ids))

    def take(self, positions: np.ndarray) -> Self:
        def rows(column: np.ndarray | None) -> np.ndarray | None:
            return None if column is None else column[positions]

        return replace(
            self, ids=self.ids[positions], titles=rows(self.titles), texts=rows(self.texts), vectors=rows(self.vectors)
        )


def as_ids(values: Iterable[object]) -> pd.Index:
    """Ids as text, so that 7, 7.0 and "7" are one id while "007" is another. A lone id counts as a list of one."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    texts = [str(int(value)) if isinstance(value, float) and value.is_integer() else str(value) for value in values]
    return pd.Index(texts, dtype=object)


def hash_ids(ids: np.ndarray) -> np.ndarray:
    """A fixed pseudo-random key for each id. Real ids often count up with time, which no ranking may exploit."""
    return pd.util.hash_array(np.asarray(ids, dtype=object), categorize=False)
