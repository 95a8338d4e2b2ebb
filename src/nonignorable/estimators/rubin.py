"""Rubin's rules, with Barnard and Rubin's degrees of freedom."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats


class Pooled(NamedTuple):
    estimate: Floats
    se: Floats
    df: Floats
    #: The share of the variance that is due to the missing values.
    fmi: Floats


def pooled(estimates: Floats, variances: Floats, complete_df: float) -> Pooled:
    """The first axis runs over imputations. `complete_df` may be infinite."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        fmi = np.where(total > 0, between / total, 0.0)
        observed_df = complete_df * (1 - 2 / (complete_df + 3)) * (1 - fmi)
        df = 1 / (fmi**2 / (count - 1) + (1 / observed_df if np.isfinite(complete_df) else 0))
    return Pooled(estimates.mean(axis=0), np.sqrt(total), df, fmi)
