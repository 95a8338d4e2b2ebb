"""The verdict on each number, and the rule by which a whole reproduction passes."""

from collections.abc import Sequence

import pandas as pd

from nonignorable.comparison.discrepancies import Discrepancy

COMPARED = ("agrees", "explained", "unstable", "differs")
VERDICTS = (*COMPARED, "illustrative", "unpublished", "not-run")
#: A number agrees with print when |z| is at most this.
Z_LIMIT = 3
_MOST_FAILED = 0.01


def judge(numbers: pd.DataFrame, known: Sequence[Discrepancy]) -> pd.DataFrame:
    """Add `z`, `verdict` and `note`. The column `se` is the standard error of the difference."""
    z = (numbers["reproduced"] - numbers["published"]) / numbers["se"]
    failing = numbers["failed"] > _MOST_FAILED * (numbers["failed"] + numbers["replications"])
    dominated = numbers["dominated"] == 1
    result = numbers.assign(z=z, verdict="differs", note="")

    def mark(rows: pd.Series, verdict: str, note: str = "") -> None:
        result.loc[rows, ["verdict", "note"]] = verdict, note

    mark(z.abs() <= Z_LIMIT, "agrees")
    mark(dominated, "unstable", "one replicate, or a few, dominate the Monte Carlo error")
    mark(failing, "unstable", "over 1% of replicates failed")
    for entry in known:
        # No listed cause is a cause of failed fits.
        missed = result["verdict"].isin(["unstable", "differs"]) & ~failing
        missed &= entry.names(numbers)
        excess = entry.excess(numbers)
        # Bounds are on expected values. An unstable number's error is too loose to allow for.
        near = ~dominated & (excess <= Z_LIMIT * numbers["se"])
        mark(missed & near, "explained", f"{entry.id}, within Monte Carlo error of its bound")
        mark(missed & (excess == 0), "explained", entry.id)
    mark(numbers["published"].isna(), "unpublished")
    mark(numbers["replications"].isna(), "not-run")
    return result


def check_failures(numbers: pd.DataFrame) -> list[str]:
    """Why the reproduction fails the check; empty if it passes."""
    verdict = numbers["verdict"]
    compared = verdict.isin(COMPARED).sum()
    far_off = ((verdict == "differs") & (numbers["z"].abs() > 6)).sum()
    unexplained = verdict.isin(["differs", "unstable"]).sum()
    failures = []
    if not compared:
        failures.append("nothing was compared with print")
    if far_off:
        failures.append(f"{far_off} of the numbers that differ have |z| > 6")
    if unexplained > max(5, 0.015 * compared):
        failures.append(f"{unexplained} of {compared} numbers differ or are unstable, over 1.5%")
    return failures
