"""This module fills in nonrespondents' missing covariates, as missing at random among them."""

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group


def fill_gaps(
    z: Floats, weights: Floats, respondents: Group, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Give the covariates without NaNs, and what to add to them in a replicate's sums.

    A gap takes its regression on the row's other columns, about the means of the nonrespondents who
    have no gap, and the residual of one of those. The respondents help only with the slopes. The
    residuals are centred, so that they add spread and leave the means as they are.

    The second array moves the filled rows' influence on the means to the rows that they rest on.
    """
    absent = np.isnan(z)
    whole = ~absent.any(axis=1)
    own = Group.weighted(z[whole], weights[whole])
    pooled = own.size * own.covariance + respondents.size * respondents.covariance
    centred = z[whole] - own.mean
    chances = weights[whole] / own.size
    filled = z.copy()
    influence = np.zeros(z.shape)
    lent = np.zeros(pooled.shape)
    patterns, pattern_of = np.unique(absent[~whole], axis=0, return_inverse=True)
    donors = centred[rng.choice(len(centred), len(pattern_of), p=chances)]
    for k, gone in enumerate(patterns):
        rows = np.flatnonzero(~whole)[pattern_of == k]
        # This turns centred rows into their residuals, which are 0 in the columns that were seen.
        to_residuals = np.diag(gone.astype(float))
        slopes = np.linalg.solve(pooled[np.ix_(~gone, ~gone)], pooled[np.ix_(~gone, gone)])
        to_residuals[np.ix_(~gone, gone)] = -slopes
        known = np.where(gone, 0, z[rows] - own.mean)
        influence[rows] = -donors[pattern_of == k] @ to_residuals
        filled[rows] = own.mean + known - known @ to_residuals
        lent += weights[rows].sum() / own.size * to_residuals
    influence[~whole] -= np.average(influence[~whole], axis=0, weights=weights[~whole])
    filled -= influence
    influence[whole] = centred @ lent
    return filled, influence
