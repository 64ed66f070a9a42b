"""Item text to vectors, cached by content and model."""

import contextlib
import hashlib
import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from priorrec.data.cache import cache_folder
from priorrec.data.catalog import DEFAULT_ENCODER
from priorrec.data.hub import Pretrained, find_pretrained
from priorrec.data.quick_encoder import distinct_words, open_quick_encoder
from priorrec.errors import import_extra, require_extra
from priorrec.progress import progress

TEXTS_PER_COMMIT = 2048
MAX_TOKENS = 128
WHAT = "text encoder"


def embed_texts(texts: np.ndarray, encoder: str) -> np.ndarray | None:
    """float32 [texts, width], zero for an empty text; None if all are empty.

    `encoder` is the default one, or any sentence-transformers model.
    """
    if not any(texts):
        return None
    is_quick = encoder == DEFAULT_ENCODER
    require_extra("onnxruntime" if is_quick else "sentence_transformers", "text")
    model = find_pretrained(encoder, WHAT, usual_owner="sentence-transformers")
    read = [distinct_words(text) or text for text in texts] if is_quick else texts.tolist()
    keys = {text: hashlib.sha256(f"{model.version}\0{MAX_TOKENS}\0{text}".encode()).digest() for text in read if text}
    found = _recall(keys)
    if missing := sorted((text for text in keys if text not in found), key=lambda text: (len(text), text)):
        encode = open_quick_encoder(model, MAX_TOKENS) if is_quick else _open_sentence_transformer(model)
        for start in progress(range(0, len(missing), TEXTS_PER_COMMIT), "Embedding item text"):
            batch = missing[start : start + TEXTS_PER_COMMIT]
            found |= zip(batch, encode(batch).astype(np.float16), strict=True)
            with contextlib.suppress(OSError, sqlite3.Error), _open_cache() as cache, cache:
                rows = [(keys[text], found[text].tobytes()) for text in batch]
                cache.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)
    found[""] = np.zeros_like(next(iter(found.values())))
    return np.stack([found[text] for text in read], dtype=np.float32)


def _recall(keys: Mapping[str, bytes]) -> dict[str, np.ndarray]:
    """A cache that cannot be read or written costs only time."""
    with contextlib.suppress(OSError, sqlite3.Error), _open_cache() as cache:
        return {
            text: np.frombuffer(row[0], np.float16)
            for text, key in keys.items()
            for row in cache.execute("SELECT vector FROM embeddings WHERE key = ?", (key,))
        }
    return {}


@contextlib.contextmanager
def _open_cache() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(cache_folder() / "embeddings.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
        yield cache


def _open_sentence_transformer(encoder: Pretrained) -> Callable[[list[str]], np.ndarray]:
    import torch

    from priorrec.devices import has_fast_bfloat16, pick_device

    library, device = import_extra("sentence_transformers", "text"), pick_device()
    with encoder.loading(WHAT):
        model = library.SentenceTransformer(
            encoder.location,
            device=str(device),
            local_files_only=encoder.offline,
            model_kwargs={"dtype": torch.float32},  # Some are published in float16, which is slow on a CPU.
        )
    if model.max_seq_length != math.inf:  # A static encoder looks words up, so it needs no limit and no faster type.
        model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        if has_fast_bfloat16(device):
            model.to(torch.bfloat16)

    def encode(texts: list[str]) -> np.ndarray:
        return model.encode(texts, batch_size=64, convert_to_tensor=True, show_progress_bar=False).half().cpu().numpy()

    return encode
