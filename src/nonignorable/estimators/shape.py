"""This module measures the shape of a distribution."""

import numpy as np
from scipy.special import ndtri

from nonignorable.estimators.arrays import Floats


def normal_scores(values: Floats) -> Floats:
    """Give the normal quantiles of the values' mid-ranks, with NaN where they are."""
    seen = ~np.isnan(values)
    scores = np.full(len(values), np.nan)
    _, places, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
    scores[seen] = ndtri((counts.cumsum() - counts / 2) / seen.sum())[places]
    return scores


def skewness(values: Floats, weights: Floats | None = None) -> float:
    centred = values - np.average(values, weights=weights)
    second, third = (np.average(centred**power, weights=weights) for power in (2, 3))
    return float(third / second**1.5)


def is_skewed(values: Floats, frequencies: Floats, least: float) -> bool:
    """Say whether the skewness is beyond ±`least`, and is not 0 at the level of 0.001."""
    return abs(skewness(values, frequencies)) > max(least, 3.29 * (6 / frequencies.sum()) ** 0.5)
