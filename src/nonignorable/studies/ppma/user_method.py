"""Running a method that a user wrote."""

import math
import traceback
from collections.abc import Callable, Iterable
from typing import Any, TextIO

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.interval import symmetric_intervals, t_quantile
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.failures import failure
from nonignorable.studies.ppma.block import Block
from nonignorable.studies.ppma.simulate import joined, rows_of, samples_of, statuses
from nonignorable.studies.user_code import function_of


def simulate_method(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    method = recipe.settings["method"]
    blocks, function = samples_of(recipe, replicates), function_of(method)
    return fit_users_method(blocks, method["name"], function, recipe.cell["lambda_a"], log)


def fit_users_method(
    blocks: Iterable[Block], name: str, function: Callable[..., Any], lam: str | None, log: TextIO
) -> Columns:
    """Failures are printed, and written to `log`."""
    parts, first_traceback, assumed = [], "", math.nan if lam is None else float(lam)
    for block in blocks:
        values, quantile = np.full((len(block.y), 1, 4), np.nan), t_quantile(block.y.shape[1] - 1)
        faults = dict.fromkeys(np.flatnonzero(~block.has_a_proxy).tolist(), block.without_a_proxy)
        for k, rng in enumerate(block.streams(name, lam)):
            if k in faults:
                continue
            # Written beforehand, since nothing runs after the interpreter has crashed.
            _rewrite(
                log, f"The method {name} crashed or was stopped in replicate {block.numbers[k]}.\n"
            )
            try:
                arrays = (array[k].copy() for array in (block.y, block.x, block.z))
                values[k] = _as_estimate(function(*arrays, assumed, rng), quantile)
            except (Exception, SystemExit) as error:
                faults[k], first_traceback = (
                    failure(error),
                    first_traceback or traceback.format_exc(),
                )
        status = statuses(values)
        for k, fault in faults.items():
            status[k] = fault
        parts.append(rows_of(block, [name], values, status))

    rows = joined(parts)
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
        print(message)
    _rewrite(log, message)
    return rows


def _as_estimate(result: Any, quantile: float) -> Floats:
    if np.shape(result) not in ((2,), (4,)):
        raise TypeError("a method returns (estimate, se) or (estimate, se, lower, upper)")
    numbers = np.array([math.nan if number is None else float(number) for number in result])
    return symmetric_intervals(numbers[0], numbers[1], quantile) if len(numbers) == 2 else numbers


def _rewrite(log: TextIO, text: str) -> None:
    log.seek(0)
    log.write(text)
    log.truncate()
    log.flush()
