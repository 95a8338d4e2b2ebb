"""This module gives each number its verdict.

A number that misses is called explained only if it agrees once a known artefact of the published
computation is emulated.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

COMPARED = ("agrees", "explained", "unstable", "differs")
VERDICTS = (*COMPARED, "not-judged", "unpublished", "not-run")
#: A number agrees with the published one when |z| is at most this.
Z_LIMIT = 3
_MOST_FAILED = 0.01


def judge(numbers: pd.DataFrame, exceptions: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Add `verdict`, `note`, and `listed`, which is the kind of exception that a number is.

    Where an `artefact` of the published computation was emulated, `as_printed_z` is its z.
    """
    result = numbers.assign(verdict="differs", note="", listed="")

    def mark(rows: pd.Series, verdict: str, note: str | pd.Series = "") -> None:
        result.loc[rows, "verdict"] = verdict
        result["note"] = result["note"].mask(rows, note)

    agrees = numbers["z"].abs() <= Z_LIMIT
    mark(agrees, "agrees")
    dominated = numbers["dominated"] == 1
    mark(dominated, "unstable", "One replicate, or a few, dominate the Monte Carlo error.")
    mark(~agrees & (numbers["as_printed_z"].abs() <= Z_LIMIT), "explained", numbers["artefact"])
    for exception in (each for each in exceptions if "numbers" in each):
        named = selected(numbers, exception["numbers"])
        result.loc[named, "listed"] = exception["kind"]
        if exception["kind"] == "open":
            mark(named & ~agrees, "differs", exception["reason"])
        else:
            mark(named, "unstable", exception["reason"])
    mark(often_failed(numbers), "unstable", "Over 1% of replicates failed.")
    mark(numbers["published"].isna(), "unpublished")
    mark(numbers["replications"].isna(), "not-run")
    return result


def compared_rows(numbers: pd.DataFrame) -> pd.DataFrame:
    """Keep the numbers that were both published and reproduced, and have a z."""
    return numbers[numbers["verdict"].isin(COMPARED)]


def often_failed(numbers: pd.DataFrame) -> pd.Series:
    failed = numbers["failed"].astype(float)
    return failed > _MOST_FAILED * (failed + numbers["replications"].astype(float))


def selected(numbers: pd.DataFrame, selector: Mapping[str, Sequence[Any]]) -> pd.Series:
    """Find the rows that have, in every column of `selector`, one of its values."""
    wanted = {key: [str(value) for value in values] for key, values in selector.items()}
    return numbers.reindex(columns=list(wanted)).isin(wanted).all(axis=1)
