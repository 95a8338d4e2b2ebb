"""The normal proxy pattern-mixture model (Little 1994), by maximum likelihood and by Bayes.

Missingness depends on X + λY or, which is the same, on (1 − φ)X + φY with φ = λ / (1 + λ).
"""

import math
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.variates import chi_squares, normals

_REDRAWS = 20
#: A kernel's `given` has a row for each field of `ProxyMoments`, and then one for φ.
_R, _MEAN_X, _MEAN_Y, _VAR_X, _COV_XY, _VAR_Y, _M, _MEAN_X0, _VAR_X0, _PHI = range(10)
#: Its `drawn` has one for each field of `Parameters`.
_INTERCEPT, _SLOPE, _RESIDUAL, _SHARE_SEEN = range(4)
_MEAN_SEEN, _VAR_SEEN, _MEAN_UNSEEN, _VAR_UNSEEN = range(4, 8)


def phi_of(lam: float) -> float:
    return 1.0 if math.isinf(lam) else lam / (1 + lam)


def lambda_of(phi: float) -> float:
    return math.inf if phi == 1 else phi / (1 - phi)


def adjustment_slope(moments: ProxyMoments, phi: float) -> Floats:
    """Return g, how far the mean of Y moves for each unit that nonresponse moves the mean of X."""
    return ((1 - phi) * moments.cov_xy + phi * moments.var_y) / (
        (1 - phi) * moments.var_x + phi * moments.cov_xy
    )


def adjusted_mean(moments: ProxyMoments, slope: Floats) -> Floats:
    return moments.mean_y + slope * moments.proxy_shift


def ml_mean(moments: ProxyMoments, phi: float) -> Floats:
    return adjusted_mean(moments, adjustment_slope(moments, phi))


def unexplained_variance(moments: ProxyMoments, phi: float) -> Floats:
    """Return the variance of Y − gX, which the model makes the same in both patterns."""
    slope = adjustment_slope(moments, phi)
    return moments.var_y - 2 * slope * moments.cov_xy + slope**2 * moments.var_x


def ml_second_mean(moments: ProxyMoments, phi: float) -> Floats:
    """Return the mean of Y in the second group of `moments`: nonrespondents, or a population."""
    shift = moments.mean_x_missing - moments.mean_x
    return moments.mean_y + adjustment_slope(moments, phi) * shift


class Parameters(NamedTuple):
    """Draws of a regression of v on u that respondents and nonrespondents share.

    At φ = 0 it is that of Y on X. Above it, it is that of X on Y* = (1 − φ)X + φY.
    """

    intercept: Floats
    slope: Floats
    residual: Floats
    share_seen: Floats
    #: The means and variances of u among respondents, and of X among nonrespondents.
    mean_seen: Floats
    variance_seen: Floats
    mean_unseen: Floats
    variance_unseen: Floats


class PosteriorDraws(NamedTuple):
    """Draws of the mean of Y, and of the regression of Y on X among nonrespondents."""

    mean: Floats
    intercept: Floats
    slope: Floats
    residual_sd: Floats
    #: Whether the first variances drawn implied a negative variance of Y*, and were redrawn.
    inadmissible: Mask


def draw_posterior(
    moments: ProxyMoments, phi: float | Floats, draws: int, state: Integers
) -> PosteriorDraws:
    """Draw the mean of Y, and its regression on X among nonrespondents.

    `phi`, and each moment but the counts, is one number or one for each draw (and φ is then above
    0).
    """
    return PosteriorDraws(*_draw_outcome(_by_draw(moments, phi, draws), state))


def draw_parameters(
    moments: ProxyMoments, phi: float | Floats, draws: int, state: Integers
) -> Parameters:
    """Draw the model's parameters, from which `draw_posterior` computes the mean."""
    return Parameters(*_draw_parameters(_by_draw(moments, phi, draws), state)[0])


def _by_draw(moments: ProxyMoments, phi: float | Floats, draws: int) -> Floats:
    given = np.empty((len(moments) + 1, draws))
    for row, value in zip(given, (*moments, phi), strict=True):
        row[:] = value
    return given


@kernel
def _draw_parameters(given: Floats, state: Integers) -> tuple[Floats, Mask]:
    """Draw each variance as a sum of squares over a χ², and each mean and slope as a normal."""
    draws = given.shape[1]
    r = given[_R, 0]
    m = given[_M, 0]
    at_random = given[_PHI, 0] == 0
    mean_u, mean_v, var_u, fitted, rss = _regression(given, at_random)
    mean_x0, ss0 = given[_MEAN_X0], m * given[_VAR_X0]
    residual = rss / chi_squares(state, r - 2, draws)
    var0 = ss0 / chi_squares(state, m - 1, draws)
    inadmissible = np.zeros(draws, np.bool_) if at_random else var0 <= residual
    _redraw(var0, ss0, m - 1, residual, rss, r - 2, np.flatnonzero(inadmissible), state)
    responding = chi_squares(state, 2 * r + 1, draws)
    others = chi_squares(state, 2 * m + 1, draws)
    of_u = chi_squares(state, r - 1, draws)
    errors = normals(state, 4 * draws).reshape(4, draws)
    drawn = np.empty((8, draws))
    for d in range(draws):
        sd = np.sqrt(residual[d] / r)
        spread = var_u[d] / of_u[d]
        b = fitted[d] + sd / np.sqrt(var_u[d]) * errors[0, d]
        drawn[_INTERCEPT, d], drawn[_SLOPE, d] = mean_v[d] + sd * errors[1, d] - b * mean_u[d], b
        drawn[_RESIDUAL, d], drawn[_SHARE_SEEN, d] = (
            residual[d],
            responding[d] / (responding[d] + others[d]),
        )
        drawn[_MEAN_SEEN, d], drawn[_VAR_SEEN, d] = (
            mean_u[d] + np.sqrt(spread) * errors[2, d],
            r * spread,
        )
        drawn[_MEAN_UNSEEN, d], drawn[_VAR_UNSEEN, d] = (
            mean_x0[d] + np.sqrt(var0[d] / m) * errors[3, d],
            var0[d],
        )
    return drawn, inadmissible


@kernel
def _draw_outcome(given: Floats, state: Integers) -> tuple[Floats, Floats, Floats, Floats, Mask]:
    """Turn the parameters into the mean of Y, and its regression on X among nonrespondents.

    Above φ = 0, X = a + b Y* + error in both groups. So the nonrespondents' mean of Y* is
    (x0 − a) / b, and Y = (Y* − (1 − φ) X) / φ.
    """
    drawn, inadmissible = _draw_parameters(given, state)
    result = np.empty((4, given.shape[1]))
    at_random = given[_PHI, 0] == 0
    for d in range(given.shape[1]):
        a, b, residual, share = (
            drawn[_INTERCEPT, d],
            drawn[_SLOPE, d],
            drawn[_RESIDUAL, d],
            drawn[_SHARE_SEEN, d],
        )
        u1, x0, var0, phi = (
            drawn[_MEAN_SEEN, d],
            drawn[_MEAN_UNSEEN, d],
            drawn[_VAR_UNSEEN, d],
            given[_PHI, d],
        )
        if at_random:
            mean = a + b * (x0 + share * (u1 - x0))
            intercept = a
            slope = b
            variance = residual
        else:
            u0, u_on_x = (x0 - a) / b, (1 - residual / var0) / b
            overall = u0 + share * (u1 - u0)
            mean = (overall - (1 - phi) * (a + b * overall)) / phi
            intercept = (u0 - u_on_x * x0) / phi
            slope = (u_on_x - (1 - phi)) / phi
            variance = u_on_x * residual / b / phi**2
        result[0, d], result[1, d], result[2, d] = mean, intercept, slope
        result[3, d] = np.sqrt(max(variance, 0.0))
    return result[0], result[1], result[2], result[3], inadmissible


@kernel
def _regression(given: Floats, at_random: bool) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Return the respondents' means of u and v, variance of u, slope, and residual sum
    of squares.
    """
    result = np.empty((5, given.shape[1]))
    for d in range(given.shape[1]):
        mean_x, mean_y, phi = given[_MEAN_X, d], given[_MEAN_Y, d], given[_PHI, d]
        var_x, cov_xy, var_y = given[_VAR_X, d], given[_COV_XY, d], given[_VAR_Y, d]
        with_x = (1 - phi) * var_x + phi * cov_xy
        with_y = (1 - phi) * cov_xy + phi * var_y
        var_u = (1 - phi) * with_x + phi * with_y
        determinant = max(var_x * var_y - cov_xy**2, 0.0) * (1.0 if at_random else phi**2)
        result[0, d] = (1 - phi) * mean_x + phi * mean_y
        result[1, d], result[2, d] = mean_y if at_random else mean_x, var_u
        result[3, d] = (with_y if at_random else with_x) / var_u
        result[4, d] = given[_R, d] * determinant / var_u
    return result[0], result[1], result[2], result[3], result[4]


@kernel
def _redraw(
    larger: Floats,
    larger_ss: Floats,
    larger_df: float,
    smaller: Floats,
    smaller_ss: Floats,
    smaller_df: float,
    bad: Integers,
    state: Integers,
) -> None:
    """Redraw the `bad` pairs of variances until they are in order; in the end, make them equal."""
    count = len(bad)
    for _ in range(_REDRAWS):
        if count == 0:
            break
        first = chi_squares(state, larger_df, count)
        second = chi_squares(state, smaller_df, count)
        count = 0
        for k in range(len(first)):
            d = bad[count] = bad[k]
            larger[d], smaller[d] = larger_ss[d] / first[k], smaller_ss[d] / second[k]
            count += larger[d] <= smaller[d]
    for d in bad[:count]:
        larger[d] = smaller[d]
