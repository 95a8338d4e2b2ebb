"""This module draws a normal regression directly, with normal coefficients and any
prior on its SD.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.inverse_cdf import draw_from_grid
from nonignorable.estimators.dropout.priors import SdPrior
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.elementary import exp, log
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import normals, state_from

#: A share of the largest variance below which a component's is rounding error.
_NEGLIGIBLE = 1e-15


def least_squares(data: Group) -> tuple[Floats, Floats, Floats, float]:
    """Regress the last column on the principal components of the others.

    Returns their variances and axes, the slopes on them, and the residual sum of squares. A
    component that does not vary gets the slope 0.
    """
    if len(data.mean) == 1:
        return np.empty(0), np.empty((0, 0)), np.empty(0), float(data.size * data.covariance[0, 0])
    variances, axes = np.linalg.eigh(data.covariance[:-1, :-1])
    variances[variances < _NEGLIGIBLE * variances[-1]] = 0
    covariances = data.covariance[-1, :-1] @ axes
    slopes = covariances / np.where(variances > 0, variances, np.inf)
    rss = data.size * (data.covariance[-1, -1] - slopes @ covariances)
    return variances, axes, slopes, max(rss, 0.0)


def draw_regression(
    data: Group,
    coefficient_sd: float,
    sd_prior: SdPrior,
    draws: int,
    rng: np.random.Generator,
    scale_free: bool = False,
) -> Regression:
    """Regress the last column on the others, centred. Any number of rows will do, even none.

    The SD is drawn with the coefficients integrated out, and then the coefficients given it.
    With `scale_free`, the prior has a further power of 1/SD for each slope.
    """
    variances, axes, slopes, rss = least_squares(data)
    # In these coordinates the coefficients are independent, in the prior and in the data.
    fitted = np.array([data.mean[-1], *slopes])
    information = data.size * np.array([1.0, *variances])
    power = data.size + len(slopes) if scale_free else data.size

    def log_density(log_sd: Floats) -> Floats:
        misfit = _misfit(log_sd, rss, fitted, information, float(coefficient_sd))
        return sd_prior.log_density(log_sd) - power * log_sd - misfit / 2

    state = state_from(rng)
    sd = np.exp(draw_from_grid(log_density, *sd_prior.log_range, draws, state))
    drawn = _coefficients(sd, fitted, information, float(coefficient_sd), state)
    return Regression.from_centred(drawn[0], axes @ drawn[1:], sd, data)


@kernel
def _misfit(
    log_sd: Floats, rss: float, fitted: Floats, information: Floats, prior_sd: float
) -> Floats:
    """Give −2 log likelihood of each SD, with the coefficients integrated out, up to its power."""
    variance = np.empty(len(log_sd))
    misfit = np.empty(len(log_sd))
    for i in range(len(log_sd)):
        variance[i] = exp(2 * log_sd[i])
        misfit[i] = rss / variance[i]
    for k in range(len(fitted)):
        from_prior = prior_sd**2 * information[k]
        signal = information[k] * fitted[k] ** 2
        for i in range(len(log_sd)):
            total = variance[i] + from_prior
            misfit[i] += log(total) - 2 * log_sd[i] + signal / total
    return misfit


@kernel
def _coefficients(
    sd: Floats, fitted: Floats, information: Floats, prior_sd: float, state: Integers
) -> Floats:
    """Draw the independent coefficients, given each draw of the SD."""
    drawn = normals(state, len(fitted) * len(sd)).reshape(len(fitted), len(sd))
    for k in range(len(fitted)):
        row, own, estimate = drawn[k], information[k], fitted[k]
        for d in range(len(sd)):
            root = 1 / np.sqrt(own + (sd[d] / prior_sd) ** 2)
            row[d] = root * (root * own * estimate + sd[d] * row[d])
    return drawn
