"""An estimate with its interval."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from nonignorable.arrays import Floats


class Estimate(NamedTuple):
    estimate: float
    se: float
    lower: float
    upper: float


def t_interval(estimate: float, se: float, df: float, level: float = 0.95) -> Estimate:
    half_width = stdtrit(df, (1 + level) / 2) * se
    return Estimate(*map(float, (estimate, se, estimate - half_width, estimate + half_width)))


def posterior_interval(draws: Floats, level: float = 0.95) -> Estimate:
    """The median, standard deviation and equal-tailed interval of posterior draws."""
    # The same as np.quantile, whose overhead is several times the cost of this sort.
    ranks = np.array([0.5, (1 - level) / 2, (1 + level) / 2]) * (len(draws) - 1)
    median, lower, upper = np.interp(ranks, np.arange(len(draws)), np.sort(draws))
    return Estimate(*map(float, (median, draws.std(ddof=1), lower, upper)))


def sample_mean(values: Floats, level: float = 0.95) -> Estimate:
    count = len(values)
    return t_interval(values.mean(), values.std(ddof=1) / np.sqrt(count), count - 1, level)
