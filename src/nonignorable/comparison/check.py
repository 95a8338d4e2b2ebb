"""The rule by which a whole reproduction passes or fails.

The rule judges each study alone. docs/reproduction.md states it.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import pandas as pd

from nonignorable.comparison.compare import Comparison, compared_rows, often_failed

FAR_OFF = 6
#: In a small run, a right implementation has many unstable numbers, and its greatest |z| is about 9
#: with 40 replications and 7 with 100. So from each number of replications on, this is the limit.
_GROSSLY_OFF = {30: 20, 100: 10}


class CheckResult(NamedTuple):
    """How a study, or a whole run, stands under the rule, and the reason."""

    standing: Literal["passes", "fails", "too-small", "nothing-published"]
    reason: str = ""


def check(comparisons: Sequence[Comparison]) -> CheckResult:
    """Judge all studies together. The reason is a sentence that a run can end with."""
    outcomes = [(each, outcome_of(each)) for each in comparisons]

    def reasons(standing: str) -> str:
        return "; ".join(
            f"in {each.study.title}, {result.reason}"
            for each, result in outcomes
            if result.standing == standing
        )

    if failures := reasons("fails"):
        return CheckResult("fails", f"The check fails: {failures}.")
    if sizes := reasons("too-small"):
        return CheckResult(
            "too-small", f"This run is too small to judge the reproduction: {sizes}."
        )
    if passing := [each for each, result in outcomes if result.standing == "passes"]:
        small = any(map(is_small, passing))
        weak = ", but with so few replications it is a weak test" if small else ""
        return CheckResult("passes", f"The check passes{weak}.")
    nothing = "This run has no published number to compare with, so there is nothing to check."
    return CheckResult("nothing-published", nothing)


def outcome_of(comparison: Comparison) -> CheckResult:
    """Judge one study. A run with few replications fails only for a gross fault."""
    compared = compared_rows(comparison.numbers)
    if compared.empty:
        return CheckResult("nothing-published")
    if not (failures := check_failures(comparison)):
        return CheckResult("passes")
    if not is_small(comparison):
        return CheckResult("fails", "; ".join(failures))
    size = replications_of(comparison)
    failures = _failed_fits(comparison)
    # An emulation is often unstable in a small run, which leaves its number unexplained.
    plain = compared[(compared["listed"] == "") & compared["as_printed"].isna()]
    limit = min((z for least, z in _GROSSLY_OFF.items() if size >= least), default=math.inf)
    if gross := (plain["z"].abs() > limit).sum():
        failures.append(f"|z| > {limit} for {gross:,} of the numbers")
    if failures:
        return CheckResult("fails", "; ".join(failures))
    needed = comparison.study.paper_replications // 2
    cause = f"with under {needed:,} a right implementation often breaks the rule too"
    return CheckResult("too-small", f"it has {size:,} replications, and {cause}")


def replications_of(comparison: Comparison) -> int:
    compared = compared_rows(comparison.numbers)
    return int((compared["replications"] + compared["failed"]).max())


def is_small(comparison: Comparison) -> bool:
    """Say whether the run has under half the paper's replications, for which the rule was made."""
    return 2 * replications_of(comparison) < comparison.study.paper_replications


def _failed_fits(comparison: Comparison) -> list[str]:
    study, numbers, _ = comparison
    fitted_by = numbers[study.cell[-1]]
    built_in = fitted_by.isin(study.methods) & (numbers["verdict"] != "not-judged")
    if failing := list(fitted_by[built_in & often_failed(numbers)].unique()):
        return [f"over 1% of a cell's fits of {' and '.join(failing)} failed"]
    return []


def check_failures(comparison: Comparison) -> list[str]:
    """Name the clauses of the rule that a study breaks."""
    numbers = comparison.numbers
    failures = _failed_fits(comparison)
    compared = compared_rows(numbers)
    others = compared[(compared["verdict"] != "explained") & (compared["listed"] == "")]
    if far_off := (others["z"].abs() > FAR_OFF).sum():
        failures.append(f"|z| > {FAR_OFF} for {far_off} of the numbers that are not explained")
    return failures + too_many((others["verdict"] != "agrees").sum(), len(compared))


def too_many(misses: int, compared: int) -> list[str]:
    if misses > max(10, 0.015 * compared):
        return [f"{misses:,} of {compared:,} numbers differ or are unstable, over 1.5%"]
    return []


def mean_square_z(numbers: pd.DataFrame) -> float:
    """Return the mean of z², which is near 1 for a right implementation.

    An explained number counts by the z of its emulation.
    """
    counted = compared_rows(numbers[numbers["listed"] == ""])
    z = counted["as_printed_z"].where(counted["verdict"] == "explained", counted["z"])
    return float((z**2).mean())
