"""Where downloads and text embeddings are kept."""

import os
from pathlib import Path

import platformdirs

from priorrec.files import user_path


def cache_folder() -> Path:
    return user_path(os.environ.get("PRIORREC_CACHE") or platformdirs.user_cache_dir("priorrec"))
