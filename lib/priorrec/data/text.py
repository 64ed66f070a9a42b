"""Item text to vectors, cached by content and model."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from priorrec.data.cache import cache_folder
from priorrec.errors import InputError, import_extra
from priorrec.progress import progress

TEXTS_PER_COMMIT = 2048
MAX_TOKENS = 128


def embed_texts(texts: np.ndarray, encoder: str) -> np.ndarray | None:
    """float32 [texts, width] from any sentence-transformers model, zero for an empty text; None if all are empty."""
    model_key = _model_key(encoder)
    keys = {text: hashlib.sha256(f"{model_key}\0{text}".encode()).digest() for text in texts if text}
    if not keys:
        return None
    with _open_cache() as cache:
        found = {
            text: np.frombuffer(row[0], np.float16)
            for text, key in keys.items()
            for row in cache.execute("SELECT vector FROM embeddings WHERE key = ?", (key,))
        }
        missing = sorted((text for text in keys if text not in found), key=lambda text: (len(text), text))
        for batch in _encode(missing, encoder) if missing else ():
            found.update(batch)
            with cache:
                rows = [(keys[text], vector.tobytes()) for text, vector in batch.items()]
                cache.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)
    found[""] = np.zeros_like(next(iter(found.values())))
    return np.stack([found[text] for text in texts], dtype=np.float32)


def _model_key(encoder: str) -> str:
    """A local model may be retrained under the same name, so its files are part of its identity."""
    files = sorted(file for file in Path(encoder).rglob("*") if file.is_file())
    return encoder + "".join(f"|{file}:{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)


@contextlib.contextmanager
def _open_cache() -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "embeddings.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
            yield cache
    except sqlite3.Error as error:
        raise InputError(f"Cannot use the text cache {path}: {error}. Delete it, or set PRIORREC_CACHE.") from error


def _encode(texts: list[str], encoder: str) -> Iterator[dict[str, np.ndarray]]:
    import torch

    from priorrec.devices import has_fast_bfloat16, pick_device

    library = import_extra("sentence_transformers", "text")
    device = pick_device()
    try:
        model = library.SentenceTransformer(encoder, device=str(device))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the text encoder '{encoder}'. Check its name and the network.") from error
    model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    if has_fast_bfloat16(device):
        model.to(torch.bfloat16)
    for start in progress(range(0, len(texts), TEXTS_PER_COMMIT), "Embedding item text"):
        batch = texts[start : start + TEXTS_PER_COMMIT]
        vectors = model.encode(batch, batch_size=64, convert_to_tensor=True, show_progress_bar=False)
        yield dict(zip(batch, vectors.half().cpu().numpy(), strict=True))
