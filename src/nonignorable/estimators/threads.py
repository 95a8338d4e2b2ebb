"""This module keeps the linear algebra on one thread."""

import functools
import os
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` with one BLAS thread.

    The matrices here are small, and threads that wait for a busy core burn six times the CPU.
    """

    @functools.wraps(function)
    def limited(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # Snakemake sets this for its jobs, which then need not load the controller.
        if os.environ.get("OMP_NUM_THREADS") == "1":
            return function(*arguments, **keywords)
        with _controller().limit(limits=1, user_api="blas"):
            return function(*arguments, **keywords)

    return limited


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
