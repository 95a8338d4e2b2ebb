"""This module fits the proxy pattern-mixture model of a proportion (Andridge and Little 2020).

The outcome is 1 where a latent U is positive, and the normal model holds for the proxy and U.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.ppma import ml
from nonignorable.estimators.ppma.bayes import draw_parameters
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.probit import derivatives
from nonignorable.estimators.variates import chi_squares

_MOST_CORRELATION = 0.99
_LEAST_VARIANCE = 1e-16


class Biserial(NamedTuple):
    """Hold the correlation of U with a standardised proxy t, and its first-order changes."""

    correlation: float
    #: How the correlation moves with each row's weight, and with its t.
    by_weight: Floats
    by_proxy: Floats
    #: How the correlation moves with the mean of U.
    by_mean: float


class Proportions(NamedTuple):
    """Hold the proportion among respondents, among nonrespondents, and overall."""

    seen: Floats
    unseen: Floats
    overall: Floats


def biserial(t: Floats, y: Floats, weights: Floats, start: float = 0.0) -> Biserial:
    """Estimate the biserial correlation by ML, with U's mean fixed by the observed proportion."""
    mean = ndtri(np.average(y, weights=weights))
    low = -_MOST_CORRELATION
    high = _MOST_CORRELATION
    rho = start
    while True:
        steep, lever = 1 / np.sqrt(1 - rho**2), t + rho * mean
        score, curvature = derivatives(steep * (mean + rho * t), y)
        pull = weights @ (score * lever)
        fall = weights @ (curvature * steep**3 * lever**2 - score * mean)
        low, high = (rho, high) if pull > 0 else (low, rho)
        if abs(pull) < 1e-10 * fall or high - low < 1e-10:
            break
        # Newton's step, or bisection where that would leave the bracket.
        rho = rho + pull / fall if low < rho + pull / fall < high else (low + high) / 2
    by_predictor = -curvature * steep * lever
    return Biserial(
        rho,
        score * lever / fall,
        weights * (by_predictor * rho + score) / fall,
        weights @ (by_predictor + score * rho) / fall,
    )


def latent_moments(moments: ProxyMoments, correlation: Floats | float) -> ProxyMoments:
    """Turn moments of the proxy and the binary outcome into those of the proxy and U.

    Both then have a variance of 1.
    """
    return moments.with_proxy_times(moments.var_x**-0.5)._replace(
        mean_y=_probit(moments.mean_y),
        cov_xy=np.clip(correlation, -_MOST_CORRELATION, _MOST_CORRELATION),
        var_y=np.ones_like(moments.var_x),
    )


def unseen_variance(latent: ProxyMoments, phi: float) -> Floats:
    """Return the variance of U in the second group. It is negative where the model cannot hold."""
    slope = ml.adjustment_slope(latent, phi)
    return latent.var_y + slope**2 * (latent.var_x_missing - latent.var_x)


def two_step(latent: ProxyMoments, phi: float) -> Proportions:
    seen = ndtr(latent.mean_y)
    unseen = _share_positive(ml.ml_second_mean(latent, phi), unseen_variance(latent, phi))
    return Proportions(seen, unseen, seen + latent.m / (latent.r + latent.m) * (unseen - seen))


def with_drawn_scale(latent: ProxyMoments, state: Integers) -> ProxyMoments:
    """Scale each draw's proxy to U, by a draw of the ratio of their variances."""
    of_u, of_x = (chi_squares(state, float(latent.r) - 1, len(latent.var_x)) for _ in range(2))
    return latent.with_proxy_times(np.sqrt(latent.var_y / of_u / (latent.var_x / of_x)))


def draw_proportions(
    latent: ProxyMoments, phi: float | Floats, state: Integers, own_share: Floats
) -> Proportions:
    """Give one draw for each draw of the moments. `phi` is one number, or one for each (above 0).

    `own_share` has sorted draws of the respondents' proportion that rest on no model. They replace
    the model's, rank for rank. The model then gives only how far the unseen lie from the
    respondents, on the probit scale, so that a proxy that is not normal cannot misplace both.
    """
    drawn = draw_parameters(latent, phi, len(latent.var_x), state)
    a, b, residual = drawn.intercept, drawn.slope, drawn.residual
    if np.all(phi == 0):
        seen = _share_positive(a + b * drawn.mean_seen, residual + b**2 * drawn.variance_seen)
        unseen = _share_positive(a + b * drawn.mean_unseen, residual + b**2 * drawn.variance_unseen)
    else:
        # φU = Y* − (1 − φ)X, with X regressed on Y*.
        k, noise = 1 - (1 - phi) * b, (1 - phi) ** 2 * residual
        mean = (drawn.mean_unseen - a) / b
        variance = (drawn.variance_unseen - residual) / b**2
        seen = _share_positive(
            k * drawn.mean_seen - (1 - phi) * a, k**2 * drawn.variance_seen + noise
        )
        unseen = _share_positive(k * mean - (1 - phi) * a, k**2 * variance + noise)
    own = np.empty(len(seen))
    own[np.argsort(seen, kind="stable")] = own_share
    unseen = ndtr(_probit(unseen) + _probit(own) - _probit(seen))
    return Proportions(own, unseen, unseen + drawn.share_seen * (own - unseen))


def _probit(shares: Floats) -> Floats:
    return ndtri(np.clip(shares, 1e-12, 1 - 1e-12))


def _share_positive(mean: Floats, variance: Floats) -> Floats:
    return ndtr(mean / np.sqrt(np.maximum(variance, _LEAST_VARIANCE)))
