"""This module runs a method that a user wrote."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.interval import Estimate, t_quantile
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.attempts import Attempts
from nonignorable.studies.ppma.block import samples_of
from nonignorable.studies.ppma.design import RESERVED_COLUMNS
from nonignorable.studies.ppma.rows import joined, rows_of, statuses
from nonignorable.studies.user_code import function_of


def simulate_method(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    """Run the method on each replicate. Failures are printed, and written to `log`."""
    name, lam = recipe.settings["method"]["name"], recipe.cell["lambda_a"]
    function = function_of(recipe.settings["method"], "y x z lam rng")
    attempts = Attempts(f"The method {name}", log)
    assumed = float(lam or "nan")
    quantile = t_quantile(int(str(recipe.cell["n"])) - 1)
    parts, results = [], []
    for block in samples_of(recipe, replicates):
        values = np.full((len(block.y), 1, len(Estimate._fields)), np.nan)
        status = np.full((len(block.y), 1), block.without_a_proxy, object)
        usable = block.has_a_proxy
        taken = RESERVED_COLUMNS | block.design.levels.keys()
        for k, rng in enumerate(block.streams(name, lam)):
            numbers: dict[str, float] = {}
            if usable[k]:
                arrays = (array[k].copy() for array in (block.y, block.x, block.z))
                call = partial(function, *arrays, assumed, rng, extra=block.extras[k])
                result, status[k] = attempts.call(block.numbers[k], call)
                if result is not None:
                    numbers = _numbers_of(name, result, quantile, taken)
                    values[k] = [numbers.get(field, math.nan) for field in Estimate._fields]
                    status[k] = _status_of(numbers, values[k])
            results.append(numbers)
        parts.append(rows_of(block, [name], values, status))
    rows = dict(joined(parts))
    for key in dict.fromkeys(key for numbers in results for key in numbers if key not in rows):
        rows[key] = np.array([numbers.get(key, math.nan) for numbers in results])
    attempts.report(rows["replicate"], rows["status"])
    return rows


def _numbers_of(name: str, result: Any, quantile: float, taken: set[str]) -> dict[str, float]:
    """Name what a method returned. A standard error without limits gives a t interval."""

    def fault(cause: str) -> InputError:
        return InputError(
            f"The method {name} returned {cause}. A method returns an estimate, (estimate, se), "
            "(estimate, se, lower, upper), or a mapping of numbers that has an estimate."
        )

    if not isinstance(result, Mapping):
        items = list(result) if np.iterable(result) else [result]
        if len(items) not in (1, 2, 4):
            raise fault(f"{len(items)} items")
        result = dict(zip(Estimate._fields, items, strict=False))
    numbers = {}
    for key, value in result.items():
        if key in taken - {*Estimate._fields, "p_value"}:
            raise InputError(f"The method {name} returned {key}, which is a column already.")
        if value is not None:
            if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
                raise fault(f"something other than one number as its {key}")
            numbers[str(key)] = float(value)
    if "estimate" not in result or ("lower" in numbers) != ("upper" in numbers):
        raise fault(f"only {', '.join(numbers) or 'None'}")
    if "se" in numbers and "lower" not in numbers:
        centre = numbers.get("estimate", math.nan)
        reach = quantile * numbers["se"]
        numbers |= {"lower": centre - reach, "upper": centre + reach}
    return numbers


def _status_of(numbers: dict[str, float], values: np.ndarray) -> str:
    if not 0 <= numbers.get("p_value", 0) <= 1:
        return "failed: a p-value that is not between 0 and 1"
    if "lower" in numbers:
        return str(statuses(values)[0])
    return "ok" if math.isfinite(values[0, 0]) else "failed: no finite estimate"
