"""An estimate with its interval."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats


class Estimate(NamedTuple):
    estimate: float
    se: float
    lower: float
    upper: float


def t_quantile(df: float, level: float = 0.95) -> float:
    """How many standard errors a two-sided interval reaches."""
    # Slow to import, and the pipeline's jobs are given theirs.
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + level) / 2))


def symmetric_intervals(estimate: Floats | float, se: Floats | float, quantile: float) -> Floats:
    """The fields of an `Estimate`, along a last axis."""
    return np.stack([estimate, se, estimate - quantile * se, estimate + quantile * se], axis=-1)


def t_interval(estimate: float, se: float, df: float, level: float = 0.95) -> Estimate:
    return Estimate(*symmetric_intervals(estimate, se, t_quantile(df, level)).tolist())


def posterior_intervals(draws: Floats, level: float = 0.95) -> Floats:
    """The median, standard deviation and equal-tailed limits of draws, along the last axis."""
    # The same as np.quantile, whose overhead is several times the cost of this sort.
    ranks = np.array([0.5, (1 - level) / 2, (1 + level) / 2]) * (draws.shape[-1] - 1)
    below, ordered = ranks.astype(int), np.sort(draws)
    quantiles = ordered[..., below] + (ranks - below) * (
        ordered[..., below + 1] - ordered[..., below]
    )
    return np.insert(quantiles, 1, draws.std(axis=-1, ddof=1), axis=-1)


def posterior_interval(draws: Floats, level: float = 0.95) -> Estimate:
    return Estimate(*posterior_intervals(draws, level).tolist())


def sample_mean(values: Floats, level: float = 0.95) -> Estimate:
    count = len(values)
    return t_interval(values.mean(), values.std(ddof=1) / np.sqrt(count), count - 1, level)
