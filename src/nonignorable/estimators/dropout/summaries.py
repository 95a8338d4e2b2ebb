"""T1 to T4: summaries of a subject's observed record, by which predictions are judged."""

from collections.abc import Callable

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.estimators.jit import kernel

#: Takes subjects by visits, NaN where unseen, and gives one number per subject.
Summary = Callable[[Floats], Floats]


def t1(y: Floats) -> Floats:
    """The final visit, counted as 0 when unseen, minus the first."""
    return np.nan_to_num(y[:, -1]) - y[:, 0]


def t2(y: Floats) -> Floats:
    """The change from first to final visit, and 0 for those who left."""
    return np.nan_to_num(y[:, -1] - y[:, 0])


def t3(y: Floats) -> Floats:
    """The change up to the last visit seen, or the first visit when it is the only one."""
    seen = visits_seen(y)
    return y[np.arange(len(y)), seen - 1] - (seen > 1) * y[:, 0]


def t4(y: Floats) -> Floats:
    """The square of T3."""
    return t3(y) ** 2


SUMMARIES: dict[str, Summary] = {"T1": t1, "T2": t2, "T3": t3, "T4": t4}


@kernel
def add_pattern_moments(
    totals: Floats,
    weight: float,
    completed: bool,
    first_mean: float,
    first_variance: float,
    t3_mean: float,
    t3_variance: float,
) -> None:
    """Add to E(T) and E(T²) the part from one pattern, within which Y1 and T3 are normal."""
    second = t3_mean**2 + t3_variance
    if completed:
        for summary in range(2):
            totals[0, summary] += weight * t3_mean
            totals[1, summary] += weight * second
    else:
        totals[0, 0] -= weight * first_mean
        totals[1, 0] += weight * (first_mean**2 + first_variance)
    totals[0, 2] += weight * t3_mean
    totals[1, 2] += weight * second
    totals[0, 3] += weight * second
    totals[1, 3] += weight * (t3_mean**4 + 6 * t3_mean**2 * t3_variance + 3 * t3_variance**2)
