"""Performance measures, each with its Monte Carlo standard error."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.estimators.arrays import Floats, Mask

#: The columns of a measure, after its keys. `artefact` is empty unless the row emulates one.
VALUES = ["value", "mcse", "dominated", "used", "failed", "artefact"]
#: The same columns as they are computed, before `artefact` takes the place of the last.
MEASURED = [*VALUES[:-1], "influence"]
#: The measures that are shares of the replicates, and what each is out of.
SHARES = ("coverage", "bias_eliminated_coverage", "rejection", "picked")
WHOLES = {**dict.fromkeys(SHARES, 1), "noncoverage": 1000}
#: This ends the name of a measure that is the SD over replications of another's values.
SD = "_sd"


class Measure(NamedTuple):
    """A performance measure and its Monte Carlo standard error."""

    value: float = math.nan
    mcse: float = math.nan
    #: Whether one replicate, or a few, supply most of the variance behind `mcse`.
    dominated: bool = False
    #: Each replicate's share of the error. Two runs on the same data sets are compared by these.
    influence: Floats | None = None

    def record(self, replicates: Any, fits: int) -> tuple[Any, ...]:
        """Give the columns `MEASURED`, from the numbers of the replicates that were used."""
        influence = None if self.influence is None else (replicates, self.influence)
        return *self[:3], len(replicates), fits - len(replicates), influence

    def times(self, factor: float, value: float) -> "Measure":
        """Apply the delta method, for a function with this slope and this value."""
        influence = None if self.influence is None else factor * self.influence
        return Measure(value, abs(factor) * self.mcse, self.dominated, influence)


def mean_of(values: Floats) -> Measure:
    """Average over replicates, and note whether a few of them dominate the Monte Carlo error."""
    if len(values) < 2:
        return Measure(float(values[0]), dominated=True) if len(values) else Measure()
    squares = np.sort((values - values.mean()) ** 2)[::-1]
    total = squares.sum()
    # Several like explosions would each supply under half, and pass for a wide spread.
    few = min(len(values) // 10, max(len(values) // 100, 5))
    dominated = squares[0] > 0.5 * total or squares[:few].sum() > 0.95 * total
    mcse = math.sqrt(total / (len(values) - 1) / len(values))
    return Measure(
        float(values.mean()), mcse, bool(dominated), (values - values.mean()) / len(values)
    )


def root_mean_square(errors: Floats) -> Measure:
    mean_square = mean_of(errors**2)
    root = math.sqrt(mean_square.value)
    return mean_square.times(1 / (2 * root) if root else 0.0, root)


def standard_deviation(values: Floats) -> Measure:
    """Measure the SD over replicates.

    Its error rests on the fourth moment, and so holds when the values are not normal.
    """
    if len(values) < 2:
        return Measure()
    return root_mean_square((values - values.mean()) * math.sqrt(len(values) / (len(values) - 1)))


def relative_error(standard_errors: Floats, estimates: Floats) -> Measure:
    """Measure, in per cent, how far the standard errors' root mean square exceeds the true SD."""
    claimed = root_mean_square(standard_errors).value
    actual = standard_deviation(estimates).value
    if not (claimed > 0 and actual > 0):
        return Measure()
    squares = (estimates - estimates.mean()) ** 2
    influence = mean_of((standard_errors / claimed) ** 2 - squares / squares.mean())
    ratio = claimed / actual
    return influence.times(50 * ratio, 100 * (ratio - 1))


def relative_precision(estimates: Floats, reference: Floats) -> Measure:
    """Measure, in per cent, how far the estimates' precision exceeds that of paired ones."""
    if len(estimates) < 2 or not (np.ptp(estimates) > 0 and np.ptp(reference) > 0):
        return Measure()
    ours, theirs = ((values - values.mean()) ** 2 for values in (estimates, reference))
    ratio = theirs.mean() / ours.mean()
    return mean_of(theirs / theirs.mean() - ours / ours.mean()).times(
        100 * ratio, 100 * (ratio - 1)
    )


def replications_needed(mcse: pd.Series, fits: pd.Series, wanted: float) -> pd.Series:
    """Count the replications that would bring each Monte Carlo error down to `wanted`.

    `fits` includes those that failed, since as large a share of any more would fail.
    """
    return pd.Series(np.ceil(fits.astype(float) * (mcse / wanted) ** 2)).where(mcse > 0)


def proportion(flags: Mask | Floats) -> Measure:
    if len(flags) == 0:
        return Measure()
    share = float(np.mean(flags))
    return Measure(
        share,
        math.sqrt(share * (1 - share) / len(flags)),
        False,
        (np.asarray(flags, float) - share) / len(flags),
    )


def widen(measures: pd.DataFrame, labels: list[str], extras: list[str]) -> pd.DataFrame:
    """Pivot the measures to a row for each combination of `labels`.

    Each measure gets a column, and so does each of its `extras`, such as its mcse.
    """
    records: dict[tuple[str, ...], dict[str, Any]] = {}
    for row in measures.to_dict("records"):
        record = records.setdefault(tuple(row[label] for label in labels), {})
        # The counts are those of the first measure, since a user's criterion has its own.
        record |= {label: record.get(label, row[label]) for label in (*labels, "used", "failed")}
        record[row["measure"]] = row["value"]
        record |= {f"{row['measure']}_{extra}": row[extra] for extra in extras}
    names = list(measures["measure"].unique())
    more = [f"{name}_{extra}" for extra in extras for name in names]
    return pd.DataFrame(records.values(), columns=[*labels, *names, *more, "used", "failed"])


def combined_error(numbers: pd.DataFrame) -> pd.Series:
    """Give the standard error of each number's difference from the published one.

    It counts the Monte Carlo errors of both, and the `rounding` of the published number. Where
    neither an error nor an SD is published, ours stands in.
    """
    ours, theirs = numbers["replications"], numbers["published_replications"]
    given = numbers.reindex(columns=["published_mcse", "published_sd"]).astype(float)
    stated = (given["published_mcse"] ** 2).fillna(given["published_sd"] ** 2 / theirs)
    variance = numbers["mcse"] ** 2 + stated.fillna(numbers["mcse"] ** 2 * ours / theirs)
    # Pooling keeps a share of none or all from passing as exact.
    whole = numbers["measure"].map(WHOLES).where(stated.fillna(0) == 0)
    pooled = (numbers["reproduced"] * ours + numbers["published"] * theirs) / (ours + theirs)
    variance = (pooled * (whole - pooled) * (1 / ours + 1 / theirs)).fillna(variance)
    return np.sqrt(variance + numbers["rounding"] ** 2 / 12)
