"""Keeping the linear algebra on one thread."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
#: The one limit, once for each call that is under way.
_HELD: list[Any] = []
_LOCK = threading.Lock()


def on_one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` with one BLAS thread.

    The matrices here are small, and threads that wait for a busy core burn six times the CPU.
    """

    @functools.wraps(function)
    def limited(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # Snakemake sets this for its jobs, which then need not load the controller.
        if os.environ.get("OMP_NUM_THREADS") == "1":
            return function(*arguments, **keywords)
        with _limit():
            return function(*arguments, **keywords)

    return limited


@contextlib.contextmanager
def _limit() -> Iterator[None]:
    """Hold the limit until the last of the calls that overlap has ended, on whichever thread."""
    with _LOCK:
        _HELD.append(_HELD[0] if _HELD else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            limit = _HELD.pop()
            if not _HELD:
                limit.restore_original_limits()


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
