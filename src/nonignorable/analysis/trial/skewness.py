"""This module tests whether a trial's outcome is too skewed for a normal model of each arm."""

from collections.abc import Iterable

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.shape import is_skewed


def has_skewed_residuals(arms: Iterable[Floats], least: float = 1.0) -> bool:
    """Regress each arm's visits on the visit before, and judge all the residuals together."""
    residuals = []
    for y in arms:
        for pair in np.lib.stride_tricks.sliding_window_view(y, 2, axis=1).transpose(1, 0, 2):
            seen = pair[~np.isnan(pair).any(axis=1)]
            if len(seen) > 4:
                design = np.column_stack([np.ones(len(seen)), seen[:, 0]])
                own = seen[:, 1] - design @ np.linalg.lstsq(design, seen[:, 1])[0]
                residuals += list(own / own.std()) if own.std() else []
    return bool(residuals) and is_skewed(np.array(residuals), np.ones(len(residuals)), least)
