"""The proxy pattern-mixture model of a proportion (Andridge and Little 2020), and its probit.

The outcome is 1 where a latent U is positive, and the normal model holds for the proxy and U.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import log_ndtr, ndtr, ndtri

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.normal import adjustment_slope, draw_parameters, ml_second_mean
from nonignorable.estimators.variates import chi_squares, normals, normals_above

_NEWTON_STEPS = 100
#: Less information than this, per row and in any direction, means that no maximum exists.
_NO_INFORMATION = 1e-8
_MOST_CORRELATION = 0.99
_LEAST_VARIANCE = 1e-16


class SeparationError(ArithmeticError):
    """A likelihood that rises for ever as the slopes move in `direction`."""

    def __init__(self, direction: Floats, slopes: Floats) -> None:
        super().__init__("The covariates separate the outcome.")
        self.direction = direction
        #: Where the search stopped.
        self.slopes = slopes


class Probit(NamedTuple):
    """A probit regression's ML fit."""

    #: The intercept comes first.
    coefficients: Floats
    #: How the slopes move with each row's weight.
    influence: Floats


class LatentDraws(NamedTuple):
    """Each pass's slopes, and the latent outcome's mean, variance and covariance with X."""

    slopes: Floats
    mean: Floats
    variance: Floats
    covariance: Floats


def derivatives(predictor: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Differentiate each row's log likelihood by its linear predictor.

    The results are the first derivative, and minus the second.
    """
    sign = 2 * y - 1
    score = sign * np.exp(-(predictor**2) / 2 - log_ndtr(sign * predictor)) / np.sqrt(2 * np.pi)
    return score, score * (score + predictor)


def weak_prior(z: Floats) -> Floats:
    """Give precisions for the intercept and slopes, under which every slope is finite.

    The change across a column's two values, or else across two SDs, has the prior N(0, 1.5²).
    """
    is_binary = ((z == z.min(axis=0)) | (z == z.max(axis=0))).all(axis=0)
    return np.append(0, np.where(is_binary, np.ptp(z, axis=0), 2 * z.std(axis=0)) / 1.5) ** 2


def fit_probit(
    z: Floats,
    y: Floats,
    weights: Floats,
    start: Floats | None = None,
    precisions: Floats | float = 0.0,
) -> Probit:
    """Find the posterior's mode by Newton's method, from the coefficients `start` or from zero."""
    design = np.column_stack([np.ones(len(y)), z])
    gram = (design.T * weights) @ design
    step = coefficients = np.zeros(design.shape[1]) if start is None else start
    for _ in range(_NEWTON_STEPS):
        score, curvature = derivatives(design @ coefficients, y)
        information = (design.T * (weights * curvature)) @ design + precisions * np.eye(len(gram))
        if eigvalsh(information, gram)[0] < _NO_INFORMATION:
            break
        step = np.linalg.solve(information, (weights * score) @ design - precisions * coefficients)
        coefficients = coefficients + step
        if np.abs(design @ step).max() < 1e-7:
            return Probit(coefficients, score[:, None] * design @ np.linalg.inv(information)[:, 1:])
    raise SeparationError(step[1:], coefficients[1:])


def draw_latents(
    z: Floats,
    y: Floats,
    weights: Floats,
    start: Floats,
    passes: int,
    state: Integers,
    precisions: Floats | float = 0.0,
) -> LatentDraws:
    """Run Albert and Chib's sampler from the coefficients `start`. The prior's mean is 0."""
    design = np.vstack([np.ones(len(y)), z.T])
    precision = (design * weights) @ design.T + precisions * np.eye(len(design))
    root = np.linalg.inv(np.linalg.cholesky(precision))
    drawn, totals, squares = _chain(design, 2 * y - 1, weights, root, start.copy(), passes, state)
    size, slopes = weights.sum(), drawn[:, 1:]
    mean = totals[:, 0] / size
    with_z = (totals[:, 1:] - np.outer(mean, weights @ z)) / size
    return LatentDraws(slopes, mean, squares / size - mean**2, (with_z * slopes).sum(axis=1))


@kernel
def _chain(
    design: Floats,
    signs: Floats,
    weights: Floats,
    root: Floats,
    current: Floats,
    passes: int,
    state: Integers,
) -> tuple[Floats, Floats, Floats]:
    """Return each pass's coefficients, and the latent outcome's sums of products and of squares."""
    width, rows = design.shape
    drawn = np.empty((passes, width))
    totals = np.zeros((passes, width))
    squares = np.zeros(passes)
    bounds = np.empty(rows)
    for k in range(passes):
        bounds[:] = 0
        for j in range(width):
            column, coefficient = design[j], current[j]
            for i in range(rows):
                bounds[i] -= coefficient * column[i] * signs[i]
        weighted, square = normals_above(state, bounds), 0.0
        for i in range(rows):
            latent = signs[i] * (weighted[i] - bounds[i])
            weighted[i] = weights[i] * latent
            square += weighted[i] * latent
        squares[k], whitened = square, normals(state, width)
        for j in range(width):
            column, total = design[j], 0.0
            for i in range(rows):
                total += column[i] * weighted[i]
            totals[k, j] = total
            for later in range(j, width):
                whitened[later] += root[later, j] * total
        for j in range(width):
            total = 0.0
            for later in range(j, width):
                total += root[later, j] * whitened[later]
            drawn[k, j] = current[j] = total
    return drawn, totals, squares


class Biserial(NamedTuple):
    """The correlation of U with a standardised proxy t, and its first-order changes."""

    correlation: float
    #: How the correlation moves with each row's weight, and with its t.
    by_weight: Floats
    by_proxy: Floats
    #: How the correlation moves with the mean of U.
    by_mean: float


class Proportions(NamedTuple):
    """The proportion among respondents, among nonrespondents, and overall."""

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
    slope = adjustment_slope(latent, phi)
    return latent.var_y + slope**2 * (latent.var_x_missing - latent.var_x)


def two_step(latent: ProxyMoments, phi: float) -> Proportions:
    seen = ndtr(latent.mean_y)
    unseen = _share_positive(ml_second_mean(latent, phi), unseen_variance(latent, phi))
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
    observed = np.empty(len(seen))
    observed[np.argsort(seen, kind="stable")] = own_share
    unseen = ndtr(_probit(unseen) + _probit(observed) - _probit(seen))
    return Proportions(observed, unseen, unseen + drawn.share_seen * (observed - unseen))


def _probit(shares: Floats) -> Floats:
    return ndtri(np.clip(shares, 1e-12, 1 - 1e-12))


def _share_positive(mean: Floats, variance: Floats) -> Floats:
    return ndtr(mean / np.sqrt(np.maximum(variance, _LEAST_VARIANCE)))
