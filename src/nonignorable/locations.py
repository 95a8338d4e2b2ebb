"""Where the workflow and its configuration are: inside a wheel's package, or beside src/."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
_ROOT = PACKAGE if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
WORKFLOW = _ROOT / "workflow"
CONFIG = _ROOT / "config"
RESOURCES = WORKFLOW / "resources"


def cache_folder() -> Path:
    """Give the folder of compiled kernels and other things that can be made again."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nonignorable"))
