"""The rule by which a whole reproduction passes. It judges each study alone."""

from collections.abc import Sequence

import pandas as pd

from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.verdicts import COMPARED, often_failed

FAR_OFF = 6


def check_sentence(comparisons: Sequence[Comparison]) -> tuple[bool, str]:
    failures = [
        f"in {comparison.study.title}, {failure}"
        for comparison in comparisons
        for failure in check_failures(comparison)
    ]
    if not any(numbers["verdict"].isin(COMPARED).any() for _, numbers in comparisons):
        failures.append("nothing was compared with print")
    if failures:
        return False, f"The check fails: {'; '.join(failures)}."
    return True, "The check passes."


def check_failures(comparison: Comparison) -> list[str]:
    study, numbers = comparison
    failures = []
    fitted_by = numbers[study.cell[-1]]
    built_in = fitted_by.isin(study.methods) & (numbers["verdict"] != "not-judged")
    if failing := list(fitted_by[built_in & often_failed(numbers)].unique()):
        failures.append(f"over 1% of a cell's fits of {' and '.join(failing)} failed")
    compared = numbers[numbers["verdict"].isin(COMPARED)]
    others = compared[(compared["verdict"] != "explained") & (compared["listed"] == "")]
    if far_off := (others["z"].abs() > FAR_OFF).sum():
        failures.append(f"|z| > {FAR_OFF} for {far_off} of the numbers that are not explained")
    return failures + too_many((others["verdict"] != "agrees").sum(), len(compared))


def too_many(misses: int, compared: int) -> list[str]:
    if misses > max(10, 0.015 * compared):
        return [f"{misses:,} of {compared:,} numbers differ or are unstable, over 1.5%"]
    return []


def mean_square_z(numbers: pd.DataFrame) -> float:
    """Near 1 for a right implementation. An explained number counts by its emulation."""
    counted = numbers[numbers["verdict"].isin(COMPARED) & (numbers["listed"] == "")]
    z = counted["as_printed_z"].where(counted["verdict"] == "explained", counted["z"])
    return float((z**2).mean())
