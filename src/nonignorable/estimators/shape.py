"""The shape of a distribution: normal scores and skewness."""

from collections.abc import Iterable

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


def has_skewed_residuals(arms: Iterable[Floats], least: float = 1.0) -> bool:
    """Regress each arm's visits on the visit before, and judge all the residuals together."""
    residuals = []
    for y in arms:
        for pair in np.lib.stride_tricks.sliding_window_view(y, 2, axis=1).transpose(1, 0, 2):
            seen = pair[~np.isnan(pair).any(axis=1)]
            if len(seen) > 4:
                design = np.column_stack([np.ones(len(seen)), seen[:, 0]])
                errors = seen[:, 1] - design @ np.linalg.lstsq(design, seen[:, 1])[0]
                residuals += list(errors / errors.std()) if errors.std() else []
    return bool(residuals) and is_skewed(np.array(residuals), np.ones(len(residuals)), least)
