"""Multiple imputation by the spline proxy pattern-mixture model, and Rubin's rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.ppma.hot_deck import hot_deck
from nonignorable.estimators.ppma.spline import (
    Chain,
    Smoother,
    SplineDraws,
    draw_predictive,
    fit_spline,
    spline_mean,
)

_DONORS_PER_NONRESPONDENT = 100
_REDRAWS = 21
#: Lines (a, b), each of which makes a donor (x − a) / b of every nonrespondent's x. They come from
#: the respondents' Y* and X, the nonrespondents' X, and the spline.
DonorLines = Callable[
    [Floats, Floats, Floats, SplineDraws, np.random.Generator], tuple[Floats, Floats]
]


class Pooled(NamedTuple):
    """A mean pooled over imputations."""

    estimate: float
    se: float
    missing_information: float


def impute_by_spline(
    x: Floats,
    y: Floats,
    weights: tuple[float, float],
    smoother: Smoother,
    chain: Chain,
    donors: DonorLines,
    rng: np.random.Generator,
) -> Floats:
    """A row of values for the NaNs of `y` from each kept draw.

    Missingness depends on Y* = weights[0] X + weights[1] Y.
    """
    missing = np.isnan(y)
    x_seen, y_seen, x_missing = x[~missing], y[~missing], x[missing]
    on_x, on_y = weights
    if on_y == 0:
        return draw_predictive(fit_spline(x_seen, y_seen, smoother, chain, rng), x_missing, rng)
    y_star = on_x * x_seen + on_y * y_seen
    spline = fit_spline(y_star, x_seen, smoother, chain, rng)
    line = donors(y_star, x_seen, x_missing, spline, rng)
    return (hot_deck(x_missing, line, spline, rng) - on_x * x_missing) / on_y


def pool_mean(y_seen: Floats, imputed: Floats) -> Pooled:
    """Rubin's rules for the mean of `y_seen` completed by each row of `imputed`."""
    imputations, n = len(imputed), len(y_seen) + imputed.shape[1]
    centre = y_seen.sum() / len(y_seen)
    seen, unseen = y_seen - centre, imputed - centre
    means = unseen.sum(axis=1) / n
    squares = seen @ seen + np.einsum("ij,ij->", unseen, unseen) / imputations
    within = (squares - n * (means @ means) / imputations) / (n - 1) / n
    between = (1 + 1 / imputations) * means.var(ddof=1)
    total = within + between
    return Pooled(centre + means.sum() / imputations, np.sqrt(total), between / total)


def shrunken_line(
    u: Floats, v: Floats, x: Floats, spline: SplineDraws, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For one spline draw: copies of a line whose donors have the spread that Y* should have.

    The nonrespondents' X is shrunk by the spline's residual variance, about a draw of its mean.
    """
    curve, residual = spline_mean(spline, u)[0], spline.sd[0] ** 2
    slope = (u - u.mean()) @ curve / (len(u) * u.var())
    intercept = curve.mean() - slope * u.mean()
    variances = len(x) * x.var() / rng.chisquare(len(x) - 1, _REDRAWS)
    variance = next((drawn for drawn in variances if drawn > residual), residual)
    centre = rng.normal(x.mean(), np.sqrt(variance / len(x)))
    shrink = np.sqrt(max(variance - residual, 1e-4 * residual) / max(x.var(), 1e-12 * residual))
    copies = np.ones(_DONORS_PER_NONRESPONDENT)
    return (x.mean() - (centre - intercept) / shrink) * copies, slope / shrink * copies


def posterior_lines(
    u: Floats, v: Floats, x: Floats, spline: SplineDraws, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Yang and Little's: posterior draws of the line of X on Y*, for all imputations alike."""
    count, draws = len(u), _DONORS_PER_NONRESPONDENT
    mean_u, mean_v = u.sum() / count, v.sum() / count
    u, v = u - mean_u, v - mean_v
    ss_u = u @ u
    slope = u @ v / ss_u
    residuals = v - slope * u
    sd = np.sqrt(residuals @ residuals / rng.chisquare(count - 2, draws))
    slopes = slope + sd / np.sqrt(ss_u) * rng.standard_normal(draws)
    return mean_v + sd / np.sqrt(count) * rng.standard_normal(draws) - slopes * mean_u, slopes
