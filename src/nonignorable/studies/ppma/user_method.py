"""Running a method that a user wrote."""

import math
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import Any, TextIO

import numpy as np

from nonignorable.estimators.interval import Estimate
from nonignorable.store.recipe import Columns
from nonignorable.studies.failures import failure
from nonignorable.studies.ppma.methods import Replicate
from nonignorable.studies.ppma.simulate import NO_ESTIMATE, fit_all, status_of


def fit_users_method(
    samples: Iterable[Replicate],
    name: str,
    function: Callable[..., Any],
    lam: str | None,
    log: TextIO,
) -> Columns:
    """Failures are told to `log` and to standard error."""
    first_traceback = ""

    def fit(data: Replicate, rng: np.random.Generator) -> tuple[Estimate, str]:
        nonlocal first_traceback
        # Written beforehand, since nothing runs after the interpreter has crashed.
        _rewrite(log, f"The method {name} crashed or was stopped in replicate {data.number}.\n")
        try:
            estimate = _call(function, data, math.nan if lam is None else float(lam), rng)
        except (Exception, SystemExit) as error:
            first_traceback = first_traceback or traceback.format_exc()
            return NO_ESTIMATE, failure(error)
        return estimate, status_of(estimate)

    rows = fit_all(samples, {(name, lam): fit})
    failures = [
        row for row in zip(rows["replicate"], rows["status"], strict=True) if row[1] != "ok"
    ]
    message = ""
    if failures:
        number, status = failures[0]
        message = (
            f"The method {name} failed on {len(failures):,} of {len(rows['status']):,} replicates. "
            f"Replicate {number} {status}\n{first_traceback}"
        )
        print(message, file=sys.stderr)
    _rewrite(log, message)
    return rows


def _call(
    function: Callable[..., Any], data: Replicate, lam: float, rng: np.random.Generator
) -> Estimate:
    result = function(data.sample.y.copy(), data.x.copy(), data.sample.z.copy(), lam, rng)
    if np.shape(result) not in ((2,), (4,)):
        raise TypeError("a method returns (estimate, se) or (estimate, se, lower, upper)")
    numbers = [math.nan if number is None else float(number) for number in result]
    return data.interval(*numbers) if len(numbers) == 2 else Estimate(*numbers)


def _rewrite(log: TextIO, text: str) -> None:
    log.seek(0)
    log.write(text)
    log.truncate()
    log.flush()
