"""Numba compilation, with a disk cache that notices every edit."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from nonignorable.estimators.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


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
