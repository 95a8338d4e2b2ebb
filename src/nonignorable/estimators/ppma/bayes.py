"""Posterior draws under the normal proxy pattern-mixture model (Little 1994)."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats, Integers, Mask
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.variates import chi_squares, normals, state_from

_REDRAWS = 20


class PosteriorDraws(NamedTuple):
    """Draws of the mean of Y, and of the regression of Y on X among nonrespondents."""

    mean: Floats
    intercept: Floats
    slope: Floats
    residual_sd: Floats
    #: Whether the first variances drawn implied a negative variance of Y*, and were redrawn.
    inadmissible: Mask

    def impute(self, x_missing: Floats, rng: np.random.Generator) -> Floats:
        """A row of outcomes for each draw; `x_missing` has that draw's proxy in its row."""
        noise = self.residual_sd[:, None] * rng.standard_normal(x_missing.shape)
        return self.intercept[:, None] + self.slope[:, None] * x_missing + noise


def draw_posterior(
    moments: ProxyMoments, phi: float | Floats, draws: int, rng: np.random.Generator
) -> PosteriorDraws:
    """`phi`, and each moment but the counts, is one number or one for each draw (then above 0)."""
    state = state_from(rng)
    r, m = float(moments.r), float(moments.m)
    _, mean_x, mean_y, var_x, cov_xy, var_y, _, mean_x0, var_x0 = moments
    responding = chi_squares(state, 2 * r + 1, draws)
    share = responding / (responding + chi_squares(state, 2 * m + 1, draws))
    determinant = np.maximum(var_x * var_y - cov_xy**2, 0)
    var0 = m * var_x0 / chi_squares(state, m - 1, draws)
    errors = normals(state, 4 * draws).reshape(4, draws)

    def draw_line(
        mean_u: Floats, mean_v: Floats, var_u: Floats, cov_uv: Floats, residual: Floats
    ) -> Floats:
        """The respondents' intercept and slope of v on u, and their mean of u."""
        sd = np.sqrt(residual / r)
        slope = cov_uv / var_u + sd / np.sqrt(var_u) * errors[0]
        centre = mean_u + np.sqrt(var_u / chi_squares(state, r - 1, draws)) * errors[1]
        return np.array([mean_v + sd * errors[2] - slope * mean_u, slope, centre])

    if np.ndim(phi) == 0 and phi == 0:
        # The regression of Y on X is the same in both patterns.
        residual = r * determinant / var_x / chi_squares(state, r - 2, draws)
        a, b, mu1 = draw_line(mean_x, mean_y, var_x, cov_xy, residual)
        mu0 = mean_x0 + np.sqrt(var0 / m) * errors[3]
        mean = a + b * (mu0 + share * (mu1 - mu0))
        return PosteriorDraws(mean, a, b, np.sqrt(residual), np.zeros(draws, dtype=bool))

    # The regression of X on Y* = (1 − φ)X + φY is the same in both patterns.
    cov_xw = (1 - phi) * var_x + phi * cov_xy
    var_w = (1 - phi) * cov_xw + phi * ((1 - phi) * cov_xy + phi * var_y)
    rss = r * phi**2 * determinant / var_w
    residual = rss / chi_squares(state, r - 2, draws)
    inadmissible = var0 <= residual
    if inadmissible.any():
        _redraw(var0, m * var_x0, m - 1, residual, rss, r - 2, state)
    a, b, w1 = draw_line((1 - phi) * mean_x + phi * mean_y, mean_x, var_w, cov_xw, residual)
    mu0 = mean_x0 + np.sqrt(var0 / m) * errors[3]
    w0 = (mu0 - a) / b
    mean_w = w0 + share * (w1 - w0)
    explained = 1 - residual / var0
    w_on_x = explained / b
    return PosteriorDraws(
        mean=(mean_w - (1 - phi) * (a + b * mean_w)) / phi,
        intercept=(w0 - w_on_x * mu0) / phi,
        slope=(w_on_x - (1 - phi)) / phi,
        residual_sd=np.sqrt(w_on_x * residual / b) / phi,
        inadmissible=inadmissible,
    )


def _redraw(
    larger: Floats,
    larger_ss: Floats,
    larger_df: float,
    smaller: Floats,
    smaller_ss: Floats,
    smaller_df: float,
    state: Integers,
) -> None:
    """Redraw pairs of variances that are out of order; in the end, make them equal."""
    larger_ss, smaller_ss, _ = np.broadcast_arrays(larger_ss, smaller_ss, larger)
    bad = np.flatnonzero(larger <= smaller)
    for _ in range(_REDRAWS):
        larger[bad] = larger_ss[bad] / chi_squares(state, larger_df, len(bad))
        smaller[bad] = smaller_ss[bad] / chi_squares(state, smaller_df, len(bad))
        bad = bad[larger[bad] <= smaller[bad]]
        if len(bad) == 0:
            break
    larger[bad] = smaller[bad]
