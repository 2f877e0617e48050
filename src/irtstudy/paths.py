"""Where the package's own files and its caches are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent

# The folder with Snakefile, config/, envs/, profiles/, stan/ and workflow/: a wheel or a checkout.
BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def cache_folder() -> Path:
    """Compiled code and toolchains go to the user's cache, as the package may be read-only."""
    return Path(os.environ.get("IRTSTUDY_CACHE") or user_cache_path("irtstudy"))
