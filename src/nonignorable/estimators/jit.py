"""Numba compilation."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from nonignorable.estimators.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use. A kernel may call only kernels of its own package."""
    dispatcher: Any = numba.njit(error_model="numpy")(function)
    # Numba has no public hook for a cache. The tests fail if a release moves this one.
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
