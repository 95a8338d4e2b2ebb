"""This module tests whether a trial's arms share their covariance, without assuming normality."""

import numpy as np
from scipy.special import chdtrc

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.shape import normal_scores

_LEAST_IN_ARM = 5


def p_of_shared_covariance(arm: Integers, baseline: Floats | None, y: Floats) -> float:
    """Test each visit's variance, and its slopes on the baseline and on the visit before.

    The outcomes are replaced by their normal scores, so that skewness is not taken for a
    difference. Each visit adds a score test whose variance is that of the scores themselves, and
    not the normal's.
    """
    start = [] if baseline is None else [normal_scores(baseline)]
    visits = [normal_scores(values) for values in y.T]
    statistic, df = 0.0, 0
    for place, outcome in enumerate(visits):
        data = np.column_stack([*start, *visits[:place][-1:], outcome])
        rows = ~np.isnan(data).any(axis=1)
        in_arm = np.eye(arm.max() + 1)[arm[rows]]
        counts = in_arm.sum(axis=0)
        if counts.min() < _LEAST_IN_ARM:
            continue
        centred = data[rows] - in_arm @ (in_arm.T @ data[rows] / counts[:, None])
        predictors = centred[:, :-1]
        residuals = centred[:, -1] - predictors @ np.linalg.lstsq(predictors, centred[:, -1])[0]
        scores = residuals[:, None] * np.column_stack([predictors, residuals])
        scores -= scores.mean(axis=0)
        totals = in_arm.T @ scores
        precision = np.linalg.pinv(scores.T @ scores / len(scores))
        statistic += ((totals @ precision) * totals).sum(axis=1) @ (1 / counts)
        df += scores.shape[1] * (len(counts) - 1)
    return float(chdtrc(df, statistic)) if df else 1.0
