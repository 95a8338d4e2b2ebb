"""This module measures the shape of a distribution."""

import numpy as np
from scipy.special import ndtri

from nonignorable.estimators.arrays import Floats


def normal_scores(values: Floats, weights: Floats | None = None) -> Floats:
    """Give the normal quantiles of the values' mid-ranks, with NaN where they are."""
    seen = ~np.isnan(values)
    scores = np.full(len(values), np.nan)
    places = np.unique(values[seen], return_inverse=True)[1]
    counts = np.bincount(places, None if weights is None else weights[seen])
    ranks = (counts.cumsum() - counts / 2) / counts.sum()
    scores[seen] = ndtri(ranks.clip(1e-15, 1 - 1e-15))[places]
    return scores


def skewness(values: Floats, weights: Floats | None = None) -> float:
    centred = values - np.average(values, weights=weights)
    second, third = (np.average(centred**power, weights=weights) for power in (2, 3))
    return float(third / second**1.5)


def is_skewed(values: Floats, frequencies: Floats, least: float) -> bool:
    """Say whether the skewness is beyond ±`least`, and is not 0 at the level of 0.001."""
    return abs(skewness(values, frequencies)) > max(least, 3.29 * (6 / frequencies.sum()) ** 0.5)
