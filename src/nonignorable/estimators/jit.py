"""Numba compilation, with a disk cache that notices every edit."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def cache_folder(sources: Path) -> Path:
    """Where the kernels of the package in `sources` are cached.

    Numba checks only the file that defines a kernel, and misses an edit to a function that it
    calls from another. So the folder is named after the contents of the whole package.
    """
    digest = hashlib.sha256(numba.__version__.encode())
    for file in [Path(__file__), *sorted(sources.glob("*.py"))]:
        digest.update(file.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nonignorable")
    return Path(root) / f"{sources.name}-{digest.hexdigest()[:16]}"


def kernel(function: Function) -> Function:
    """Compile `function` on first use. A kernel may call only kernels of its own package."""
    folder = cache_folder(Path(function.__code__.co_filename).parent)
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    # Given a folder that it cannot write, Numba would fall back on one that is not keyed.
    cache = os.access(folder, os.W_OK)
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=cache, error_model="numpy")(function))
    finally:
        config.CACHE_DIR = previous
