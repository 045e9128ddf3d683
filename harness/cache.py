"""Where downloads and built environments are kept between experiments."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir(name: str) -> Path:
    """The cache folder called `name`, under `$CAIRN_CACHE` or the user's cache."""
    path = Path(os.environ.get("CAIRN_CACHE") or user_cache_path("cairn")) / name
    path.mkdir(parents=True, exist_ok=True)
    return path.absolute()
