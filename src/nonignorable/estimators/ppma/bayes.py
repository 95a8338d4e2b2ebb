"""Posterior draws under the normal proxy pattern-mixture model (Little 1994)."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import ProxyMoments

_REDRAWS = 20


class PosteriorDraws(NamedTuple):
    """Draws of the mean of Y, and of the regression of Y on X among nonrespondents."""

    mean: Floats
    intercept: Floats
    slope: Floats
    residual_sd: Floats
    #: 1 where the first variances drawn implied a negative variance of Y*, and were redrawn.
    inadmissible: Floats


def draw_posterior(
    moments: ProxyMoments, phi: float | Floats, draws: int, rng: np.random.Generator
) -> PosteriorDraws:
    """`phi` and each of the moments are one number, or one for each draw."""
    inputs = np.empty((len(moments) + 1, draws))
    for row, values in zip(inputs, (phi, *moments), strict=True):
        row[:] = values
    return PosteriorDraws(*_draw_all(inputs, rng))


def impute_normal(
    posterior: PosteriorDraws, x_missing: Floats, rng: np.random.Generator
) -> Floats:
    """A row of imputed outcomes for each draw; `x_missing` has that draw's proxy in its row."""
    noise = posterior.residual_sd[:, None] * rng.standard_normal(x_missing.shape)
    return posterior.intercept[:, None] + posterior.slope[:, None] * x_missing + noise


@kernel
def _draw_all(inputs: Floats, rng: np.random.Generator) -> Floats:
    result = np.empty((5, inputs.shape[1]))
    for draw in range(inputs.shape[1]):
        phi, r, mean_x, mean_y, var_x, cov_xy, var_y, m, mean_x0, var_x0 = inputs[:, draw]
        share = rng.beta(r + 0.5, m + 0.5)
        determinant = max(var_x * var_y - cov_xy**2, 0.0)
        var0 = m * var_x0 / rng.chisquare(m - 1)
        inadmissible = False
        if phi == 0:
            # The regression of Y on X is the same in both patterns.
            residual = r * determinant / var_x / rng.chisquare(r - 2)
            mu0 = rng.normal(mean_x0, np.sqrt(var0 / m))
            intercept, slope, mu1 = _draw_line(r, mean_x, mean_y, var_x, cov_xy, residual, rng)
            mean = intercept + slope * (share * mu1 + (1 - share) * mu0)
            sd = np.sqrt(residual)
        else:
            # The regression of X on Y* = (1 − φ)X + φY is the same in both patterns.
            mean_w = (1 - phi) * mean_x + phi * mean_y
            cov_xw = (1 - phi) * var_x + phi * cov_xy
            var_w = (1 - phi) * cov_xw + phi * ((1 - phi) * cov_xy + phi * var_y)
            rss = r * phi**2 * determinant / var_w
            residual = rss / rng.chisquare(r - 2)
            inadmissible = var0 <= residual
            for _ in range(_REDRAWS):
                if var0 > residual:
                    break
                var0 = m * var_x0 / rng.chisquare(m - 1)
                residual = rss / rng.chisquare(r - 2)
            var0 = max(var0, residual)
            mu0 = rng.normal(mean_x0, np.sqrt(var0 / m))
            a, b, w1 = _draw_line(r, mean_w, mean_x, var_w, cov_xw, residual, rng)
            w0 = (mu0 - a) / b
            overall_w = share * w1 + (1 - share) * w0
            mean = (overall_w - (1 - phi) * (a + b * overall_w)) / phi
            explained = 1 - residual / var0
            slope = (explained / b - (1 - phi)) / phi
            intercept = (w0 - explained / b * mu0) / phi
            sd = np.sqrt(explained * residual) / abs(b * phi)
        result[0, draw], result[1, draw], result[2, draw] = mean, intercept, slope
        result[3, draw], result[4, draw] = sd, inadmissible
    return result


@kernel
def _draw_line(
    r: float,
    mean_u: float,
    mean_v: float,
    var_u: float,
    cov_uv: float,
    residual: float,
    rng: np.random.Generator,
) -> tuple[float, float, float]:
    """The intercept and slope of v on u given the residual variance, and the mean of u."""
    slope = rng.normal(cov_uv / var_u, np.sqrt(residual / (r * var_u)))
    intercept = rng.normal(mean_v, np.sqrt(residual / r)) - slope * mean_u
    return intercept, slope, rng.normal(mean_u, np.sqrt(var_u / rng.chisquare(r - 1)))
