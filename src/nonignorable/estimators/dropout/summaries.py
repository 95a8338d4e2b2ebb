"""This module holds T1 to T4, the summaries of a subject's record by which predictions
are judged.
"""

from collections.abc import Callable

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.estimators.jit import kernel

#: A summary takes subjects by visits, NaN where missing, and gives one number per subject.
Summary = Callable[[Floats], Floats]


def t1(y: Floats) -> Floats:
    """Return the final visit, counted as 0 when missing, minus the first."""
    return np.where(np.isnan(y[:, -1]), 0, y[:, -1]) - y[:, 0]


def t2(y: Floats) -> Floats:
    """Return the change from the first visit to the final one, and 0 for dropouts."""
    return np.where(np.isnan(y[:, -1]), 0, y[:, -1] - y[:, 0])


def t3(y: Floats) -> Floats:
    """Return the change up to the last observed visit, or the first visit if it is the only one."""
    seen = visits_seen(y)
    return y[np.arange(len(y)), seen - 1] - (seen > 1) * y[:, 0]


def t4(y: Floats) -> Floats:
    """Return the square of T3."""
    return t3(y) ** 2


SUMMARIES: dict[str, Summary] = {"T1": t1, "T2": t2, "T3": t3, "T4": t4}


#: E(T) for T1 to T4, and then E(T²).
Moments = tuple[float, float, float, float, float, float, float, float]
NO_MOMENTS: Moments = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def with_pattern(
    totals: Moments,
    weight: float,
    completed: bool,
    first_mean: float,
    first_variance: float,
    t3_mean: float,
    t3_variance: float,
) -> Moments:
    """Add the part from one pattern, within which Y1 and T3 are normal."""
    second = t3_mean**2 + t3_variance
    return (
        totals[0] + weight * (t3_mean if completed else -first_mean),
        totals[1] + weight * (t3_mean if completed else 0.0),
        totals[2] + weight * t3_mean,
        totals[3] + weight * second,
        totals[4] + weight * (second if completed else first_mean**2 + first_variance),
        totals[5] + weight * (second if completed else 0.0),
        totals[6] + weight * second,
        totals[7] + weight * (t3_mean**4 + 6 * t3_mean**2 * t3_variance + 3 * t3_variance**2),
    )
