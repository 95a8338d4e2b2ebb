"""This module makes multiple imputations under a probit selection model, by Gibbs sampling.

Y given X is a normal regression, and Y is missing where a latent U ~ N(c0 + c1 w, 1) is positive.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.spline import Chain
from nonignorable.estimators.variates import chi_squares, normals, normals_above


def impute_by_regression(x: Floats, y: Floats, count: int, state: Integers) -> Floats:
    """Draw proper imputations from the regression of Y on X, for when U does not depend on Y.

    The result has a row for each nonrespondent and `count` columns. `state` is the random stream.
    """
    x, y, x_missing, centre = _centred(x, y)
    slope = x @ y / (x @ x)
    sd = np.sqrt(np.sum((y - slope * x) ** 2) / chi_squares(state, len(x) - 2.0, count))
    errors = normals(state, (len(x_missing) + 2) * count).reshape(-1, count) * sd
    slopes = slope + errors[0] / np.sqrt(x @ x)
    return centre + errors[1] / np.sqrt(len(x)) + x_missing[:, None] * slopes + errors[2:]


def impute_by_selection(x: Floats, y: Floats, on_x: float, chain: Chain, state: Integers) -> Floats:
    """Impute the NaNs of `y` when w = `on_x` X + Y. The result has a column for each draw."""
    x, y, x_missing, centre = _centred(x, y)
    return np.add(centre, _gibbs(x, y, x_missing, on_x, chain, state).T, order="C")


def _centred(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Return the respondents' X and Y and the others' X, all centred, and the centre of Y."""
    missing = np.isnan(y)
    x, centre = x - x[~missing].mean(), y[~missing].mean()
    return x[~missing], y[~missing] - centre, x[missing], centre


@kernel
def _gibbs(
    x: Floats, y: Floats, x_missing: Floats, on_x: float, chain: Chain, state: Integers
) -> Floats:
    """Run the sampler, and return the kept imputations.

    `x` and `y` are the respondents', and have mean 0.
    """
    r = len(x)
    m = len(x_missing)
    iterations = chain.burn_in + chain.thin * chain.kept
    ss_x = (x * x).sum()
    slope = (x * y).sum() / ss_x
    residuals = y - slope * x
    line_rss = (residuals * residuals).sum()
    w = np.concatenate((on_x * x + y, (on_x + slope) * x_missing))
    # U is negative for respondents, so its error is the negative of one that is bounded below.
    sign = np.concatenate((-np.ones(r), np.ones(m)))
    bounds = np.empty(r + m)
    u = np.empty(r + m)
    imputed = np.empty((chain.kept, m))
    variances = chi_squares(state, r - 3.0, iterations)
    errors = normals(state, 5 * iterations)
    c0 = c1 = 0.0
    for iteration in range(iterations):
        z = errors[5 * iteration :]
        # Draw each unit's latent U, and then the probit's intercept c0 and slope c1 on w.
        for i in range(r + m):
            bounds[i] = -sign[i] * (c0 + c1 * w[i])
        above = normals_above(state, bounds)
        sum_w = ss_w = total = with_w = 0.0
        for i in range(r + m):
            u[i] = sign[i] * (above[i] - bounds[i])
            sum_w, ss_w = sum_w + w[i], ss_w + w[i] * w[i]
            total, with_w = total + u[i], with_w + u[i] * w[i]
        mean_w = sum_w / (r + m)
        ss_w -= sum_w * mean_w
        c1 = (with_w - total * mean_w) / ss_w + z[0] / np.sqrt(ss_w)
        c0 = total / (r + m) - c1 * mean_w + z[1] / np.sqrt(r + m)

        # Given U, response says no more about Y. So draw the respondents' regression of Y on X and
        # U, whose coefficients are `level`, `by_x` and `by_u`, and impute from it.
        total = ss_u = with_x = with_residuals = 0.0
        for i in range(r):
            total, ss_u = total + u[i], ss_u + u[i] * u[i]
            with_x = with_x + u[i] * x[i]
            with_residuals = with_residuals + u[i] * residuals[i]
        ss_u -= total**2 / r + with_x**2 / ss_x
        sd = np.sqrt((line_rss - with_residuals**2 / ss_u) / variances[iteration])
        by_u = with_residuals / ss_u + sd * z[2] / np.sqrt(ss_u)
        by_x = slope - by_u * with_x / ss_x + sd * z[3] / np.sqrt(ss_x)
        level = -by_u * total / r + sd * z[4] / np.sqrt(r)

        row = max((iteration - chain.burn_in) // chain.thin, 0)
        noise = normals(state, m)
        values, u_missing, w_missing = imputed[row], u[r:], w[r:]
        for j in range(m):
            values[j] = level + by_x * x_missing[j] + by_u * u_missing[j] + sd * noise[j]
            w_missing[j] = on_x * x_missing[j] + values[j]
    return imputed
