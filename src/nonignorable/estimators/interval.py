"""Confidence and credible intervals, and Rubin's rules for pooling imputations."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats


class Estimate(NamedTuple):
    """An estimate, its standard error, and the limits of its interval."""

    estimate: float
    se: float
    lower: float
    upper: float


def t_quantile(df: float, level: float = 0.95) -> float:
    """Return the number of standard errors that a two-sided t interval reaches."""
    # Slow to import, and the pipeline's jobs are given theirs.
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + level) / 2))


def symmetric_intervals(
    estimate: Floats | float, se: Floats | float, quantile: Floats | float
) -> Floats:
    """Stack the fields of an `Estimate` along a last axis, with limits at ± `quantile` errors."""
    return np.stack([estimate, se, estimate - quantile * se, estimate + quantile * se], axis=-1)


def t_interval(estimate: float, se: float, df: float, level: float = 0.95) -> Estimate:
    return Estimate(*symmetric_intervals(estimate, se, t_quantile(df, level)).tolist())


def holding_all(first: Estimate, *others: Estimate) -> Estimate:
    """Widen the first estimate's interval until it holds the others'."""
    *_, lower, upper = np.transpose([first, *others])
    return first._replace(lower=float(lower.min()), upper=float(upper.max()))


def tails_of(influences: Floats) -> tuple[float, float]:
    """Give an estimate's skewness, and Satterthwaite's degrees of freedom for its error.

    Both show how far a few rows with large outcomes decide the estimate.
    """
    influences = influences / np.linalg.norm(influences)
    relative_variance = max((influences**4).sum() - 1 / len(influences), 1e-12)
    return float((influences**3).sum()), 2 / float(relative_variance)


def skewed_interval(estimate: float, se: float, quantile: float, skewness: float) -> Estimate:
    """Allow for an estimate's skewness, which makes its error smallest when it is most wrong.

    The limits are DiCiccio and Efron's ABC limits of a mean, whose acceleration is a sixth of it.
    """
    # Past this, one row all but decides the estimate, and the expansion says nothing.
    acceleration = np.clip(skewness / 6, -0.2 / quantile, 0.2 / quantile)
    scores = acceleration + np.array([-quantile, quantile])
    return Estimate(
        estimate, se, *(estimate + se * scores / (1 - acceleration * scores) ** 2).tolist()
    )


def t_intervals(estimate: Floats, se: Floats, df: Floats, level: float) -> Floats:
    from scipy.special import stdtrit

    return symmetric_intervals(estimate, se, stdtrit(df, (1 + level) / 2))


def p_values(estimate: Floats, se: Floats, df: Floats) -> Floats:
    """Return the two-sided p-values of t tests against zero."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        return 2 * stdtr(df, -np.abs(estimate / se))


def posterior_intervals(draws: Floats, level: float = 0.95) -> Floats:
    """Return the median, SD and equal-tailed limits of the draws along the last axis."""
    # The same as np.quantile, whose overhead is several times the cost of this sort.
    ranks = np.array([0.5, (1 - level) / 2, (1 + level) / 2]) * (draws.shape[-1] - 1)
    below, ordered = ranks.astype(int), np.sort(draws)
    quantiles = ordered[..., below] + (ranks - below) * (
        ordered[..., below + 1] - ordered[..., below]
    )
    return np.insert(quantiles, 1, draws.std(axis=-1, ddof=1), axis=-1)


def posterior_interval(draws: Floats, level: float = 0.95) -> Estimate:
    return Estimate(*posterior_intervals(draws, level).tolist())


def wilson_interval(share: float, se: float, df: float, level: float, size: float) -> Estimate:
    """Return Wilson's interval for a proportion, at the sample size that `se` implies.

    If the share is 0 or 1, `size` is used instead.
    """
    size = share * (1 - share) / se**2 if se > 0 and 0 < share < 1 else size
    pull = np.nan if np.isnan(se) else t_quantile(df, level) ** 2 / size
    centre = share + pull / 2
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    lower, upper = np.clip(np.array([centre - reach, centre + reach]) / (1 + pull), 0, 1).tolist()
    return Estimate(share, se, lower, upper)


class Pooled(NamedTuple):
    """Estimates that were pooled over imputations."""

    estimate: Floats
    se: Floats
    df: Floats
    #: The share of the variance that is due to the missing values.
    fmi: Floats


def pooled(estimates: Floats, variances: Floats, complete_df: float) -> Pooled:
    """Pool over the first axis, which runs over imputations. `complete_df` may be infinite."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    fmi = between / np.where(total > 0, total, 1)
    return Pooled(estimates.mean(axis=0), np.sqrt(total), pooled_df(fmi, count, complete_df), fmi)


def pooled_df(fmi: Floats, count: int, complete_df: Floats | float) -> Floats:
    """Return Barnard and Rubin's degrees of freedom, but at least 1.

    Their formula falls to 0 when all information is missing.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = complete_df * (1 - 2 / (complete_df + 3)) * (1 - fmi)
        inverse = fmi**2 / (count - 1) + np.where(np.isfinite(complete_df), 1 / observed, 0)
        return np.maximum(1 / inverse, 1)
