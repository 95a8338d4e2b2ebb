"""Where compiled kernels are kept."""

import functools
import hashlib
import os
from pathlib import Path

import platformdirs


@functools.cache
def cache_folder(package: Path) -> Path:
    """The folder for the kernels whose sources are in `package`.

    Numba checks only the file that defines a kernel, and misses an edit to a function that it
    calls from another. So the folder is named after the contents of the whole package.
    """
    digest = hashlib.sha256(os.fsencode(package))
    for file in [Path(__file__).with_name("jit.py"), *sorted(package.glob("*.py"))]:
        digest.update(file.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nonignorable")
    return Path(root) / f"{package.name}-{digest.hexdigest()[:16]}"
