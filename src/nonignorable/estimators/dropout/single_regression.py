"""Direct draws for a normal regression with normal coefficients and any prior on its SD."""

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.inverse_cdf import draw_from_grid
from nonignorable.estimators.dropout.priors import SdPrior
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.group import Group


def least_squares(data: Group) -> tuple[Floats, float]:
    """The slopes of the last column on the others, and the residual sum of squares."""
    covariance = data.covariance
    slopes = np.linalg.lstsq(covariance[:-1, :-1], covariance[:-1, -1])[0]
    return slopes, max(data.size * (covariance[-1, -1] - slopes @ covariance[:-1, -1]), 0.0)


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
    slopes, rss = least_squares(data)
    eigenvalues, rotation = np.linalg.eigh(data.covariance[:-1, :-1])
    # In these coordinates the coefficients are independent, in the prior and in the data.
    fitted = np.append(data.mean[-1], slopes @ rotation)[:, None]
    information = data.size * np.append(1.0, np.maximum(eigenvalues, 0))[:, None]

    power = data.size + len(slopes) if scale_free else data.size

    def log_density(log_sd: Floats) -> Floats:
        variance = np.exp(2 * log_sd)
        total = variance + coefficient_sd**2 * information
        coefficients = np.log(total / variance) + information * fitted**2 / total
        misfit = rss / variance + coefficients.sum(axis=0)
        return sd_prior.log_density(log_sd) - power * log_sd - misfit / 2

    sd = np.exp(draw_from_grid(log_density, *sd_prior.log_range, draws, rng))
    from_data = information / sd**2
    variance = 1 / (from_data + coefficient_sd**-2)
    rotated = variance * from_data * fitted + np.sqrt(variance) * rng.standard_normal(
        variance.shape
    )
    return Regression.from_centred(rotated[0], rotation @ rotated[1:], sd, data)
