"""This module pools imputations by Rubin's rules, with Barnard and Rubin's degrees of freedom."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats


class Pooled(NamedTuple):
    """Hold estimates that were pooled over imputations."""

    estimate: Floats
    se: Floats
    df: Floats
    #: The share of the variance that is due to the missing values.
    fmi: Floats


def pooled(estimates: Floats, variances: Floats, complete_df: float) -> Pooled:
    """Pool over the first axis, which runs over imputations. `complete_df` may be infinite."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    fmi = between / np.where(total > 0, total, 1)
    return Pooled(estimates.mean(axis=0), np.sqrt(total), pooled_df(fmi, count, complete_df), fmi)


def pooled_df(fmi: Floats, count: int, complete_df: Floats | float) -> Floats:
    """Return Barnard and Rubin's degrees of freedom, but at least 1.

    Their formula falls to 0 when all information is missing.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = complete_df * (1 - 2 / (complete_df + 3)) * (1 - fmi)
        inverse = fmi**2 / (count - 1) + np.where(np.isfinite(complete_df), 1 / observed, 0)
        return np.maximum(1 / inverse, 1)
