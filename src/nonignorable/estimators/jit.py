"""This module compiles functions with Numba. We call a compiled function a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from nonignorable.estimators.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
#: Sums may be reordered, and so vectorised. NaN and infinity keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It may call the kernels of its package and shared ones."""
    return _compiled(function, forceinline=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a large kernel into each kernel that calls it, so that it rounds in just one way.

    A kernel that is too large to be inlined exists twice: alone, and optimised again within its
    caller, with its sums in another order. A process that compiles them runs the first, and one
    that loads the caller from the cache runs the second.
    """
    return _compiled(function, forceinline=True)


def _compiled(function: Function, forceinline: bool) -> Function:
    dispatcher: Any = numba.njit(
        function, error_model="numpy", fastmath=_FAST_MATH, nogil=True, forceinline=forceinline
    )
    # Numba has no public hook for a cache. The tests fail if a release moves this one.
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def _bit_cast(_: Any, value: Any) -> Any:
    result = numba.int64 if value == numba.float64 else numba.float64

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return result(value), generate


#: In a kernel, this reads a float's 64 bits as an integer, or the reverse.
reinterpreted: Any = intrinsic(_bit_cast)
