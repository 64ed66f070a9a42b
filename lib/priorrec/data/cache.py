"""Where downloads and text embeddings are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("PRIORREC_CACHE") or platformdirs.user_cache_dir("priorrec"))
