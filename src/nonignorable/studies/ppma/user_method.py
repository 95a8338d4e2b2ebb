"""Running a method that a user wrote."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.interval import Estimate, t_quantile
from nonignorable.estimators.streams import stream
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppma.design import RESERVED_COLUMNS
from nonignorable.studies.ppma.samples import Block, joined, rows_of, samples_of, statuses
from nonignorable.studies.user_code import Attempts, UserFunction, by_name

#: Other names that people give an estimate, its standard error and its limits, in that order.
_OTHER_NAMES = (
    r"est\w*|mean|average|mu|theta|beta|value|point",
    r"se|sem|sd|std\w*|err\w*",
    r"lo|low\w*|lb|lcl|left",
    r"hi|high|up\w*|ub|ucl|right",
)
_quantile = cache(t_quantile)


def simulate_method(
    recipe: Recipe,
    replicates: range,
    log: TextIO,
    quantile: float | None = None,
    blocks: Iterable[Block] | None = None,
) -> Columns:
    """Run the method on each replicate. Failures are printed, and written to `log`.

    Given the `quantile` of t with n − 1 degrees of freedom, a job need not import SciPy.
    `blocks` are the replicates' data sets, if they have been drawn already.
    """
    name, lam = recipe.settings["method"]["name"], recipe.cell["lambda_a"]
    function = UserFunction(recipe.settings["method"], "y x z lam rng", "fit")
    attempts = Attempts(f"The method {name}", log)
    assumed = float(lam or "nan")
    quantile = quantile or t_quantile(int(str(recipe.cell["n"])) - 1)
    parts, results = [], []
    for block in blocks or samples_of(recipe, replicates):
        taken = (RESERVED_COLUMNS | block.design.levels.keys()) - {*Estimate._fields, "p_value"}
        found, causes = [], []
        data = zip(block.keys(name, lam), block.y, block.x, block.z, block.extras, strict=True)
        for number, (key, y, x, z, extra) in zip(block.numbers.tolist(), data, strict=True):
            call = partial(
                function, key, y.copy(), x.copy(), z.copy(), assumed, stream(*key), extra=extra
            )
            result, cause = attempts.call(number, call)
            found.append({} if result is None else _numbers_of(name, result, quantile, taken))
            causes.append(cause)
        values = np.array(
            [[[own.get(field, math.nan) for field in Estimate._fields]] for own in found]
        )
        status = np.array([list(map(_status_of, causes, found, statuses(values)[:, 0]))], object).T
        parts.append(rows_of(block, [name], values, status))
        results += found
    rows = dict(joined(parts))
    for further in dict.fromkeys(n for numbers in results for n in numbers if n not in rows):
        rows[further] = np.array([numbers.get(further, math.nan) for numbers in results])
    attempts.report(rows["replicate"], rows["status"])
    return rows


def _numbers_of(name: str, result: Any, quantile: float, taken: set[str]) -> dict[str, float]:
    """Name what a method returned. A standard error without limits gives a t interval."""

    def fault(cause: str) -> InputError:
        return InputError(
            f"The method {name} returned {cause}. A method returns an estimate, (estimate, se), "
            "(estimate, se, lower, upper), or a mapping of numbers that has an estimate."
        )

    named = by_name(result)
    if isinstance(result, Mapping) or (named and not _is_in_order(list(named))):
        result = named or {}
    else:
        items = [*named.values()] if named else list(result) if np.iterable(result) else [result]
        if len(items) not in (1, 2, 4):
            raise fault(f"{len(items)} items")
        result = dict(zip(Estimate._fields, items, strict=False))
    if "estimate" not in result:
        raise fault(f"only {', '.join(map(str, result)) or 'an empty mapping'}")
    numbers = {}
    for key, value in result.items():
        if key in taken:
            raise InputError(f"The method {name} returned {key}, which is a column already.")
        if isinstance(value, float):
            numbers[str(key)] = float(value)
        elif value is not None:
            if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
                raise fault(f"something other than one number as its {key}")
            numbers[str(key)] = float(value)
    if ("lower" in numbers) != ("upper" in numbers):
        raise fault(f"only {', '.join(numbers)}")
    if "se" in numbers and "lower" not in numbers:
        centre = numbers.get("estimate", math.nan)
        reach = (_quantile(numbers["df"]) if "df" in numbers else quantile) * numbers["se"]
        numbers |= {"lower": centre - reach, "upper": centre + reach}
    return numbers


def _is_in_order(names: list[str]) -> bool:
    """Say whether each name, such as `mean` or `std_err`, plainly fits the position that it has."""
    return len(names) in (1, 2, 4) and all(
        re.search(rf"(?i)(?:^|[\W_])(?:{pattern})(?:$|[\W_])", name)
        for pattern, name in zip(_OTHER_NAMES, names, strict=False)
    )


def _status_of(of_call: str, numbers: dict[str, float], of_interval: str) -> str:
    if of_call != "ok":
        return of_call
    if not 0 <= numbers.get("p_value", 0) <= 1:
        return "failed: a p-value that is not between 0 and 1"
    if "lower" in numbers:
        return of_interval
    return (
        "ok" if math.isfinite(numbers.get("estimate", math.nan)) else "failed: no finite estimate"
    )
