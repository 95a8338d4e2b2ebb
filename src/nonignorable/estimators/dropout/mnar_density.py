"""The log posterior of one arm of the MNAR selection model, and its gradient.

A point lists, for each visit after the first, the regression's level, slopes and log SD; then the
hazard's intercepts, its slope on the last outcome seen, and its slope on the first one unseen.
"""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.dropout.hazard import UNSEEN_NODES, UNSEEN_WEIGHTS
from nonignorable.estimators.jit import kernel


class Target(NamedTuple):
    #: Standardised outcomes, and how many of them each subject has.
    y: Floats
    seen: Integers
    #: Converts each standardised visit to the hazard's common scale.
    to_common: Floats
    #: For each visit: the number seen, their means, and their scatter with the prior's added.
    sizes: Floats
    means: Floats
    scatters: Floats
    #: The power of 1/SD in each visit's density: its degrees of freedom, and one per coefficient.
    powers: Floats
    #: Of the hazard's parameters.
    prior_mean: Floats
    prior_sd: Floats


@kernel
def regression_start(visit: int) -> int:
    return (visit - 1) * (visit + 4) // 2


@kernel
def log_posterior(point: Floats, target: Target, gradient: Floats) -> float:
    """The log density up to a constant. Its gradient is written into `gradient`."""
    gradient[:] = 0
    total = 0.0
    for visit in range(1, target.y.shape[1]):
        total += _outcomes(point, target, visit, gradient)
        total += _dropout(point, target, visit, gradient)
    first = len(point) - len(target.prior_sd)
    for k, sd in enumerate(target.prior_sd):
        distance = (point[first + k] - target.prior_mean[k]) / sd
        total -= distance**2 / 2
        gradient[first + k] -= distance / sd
    return total


@kernel
def _outcomes(point: Floats, target: Target, visit: int, gradient: Floats) -> float:
    level = regression_start(visit)
    slopes, log_sd = level + 1, level + visit + 1
    precision = np.exp(-2 * point[log_sd])
    size, scatters = target.sizes[visit], target.scatters
    offset = point[level] - target.means[visit, visit]
    rss = scatters[visit, visit, visit] + size * offset**2
    for k in range(visit):
        pull = scatters[visit, k, visit]
        for other in range(visit):
            pull -= scatters[visit, k, other] * point[slopes + other]
        rss -= point[slopes + k] * (scatters[visit, k, visit] + pull)
        gradient[slopes + k] += precision * pull
    power = target.powers[visit]
    gradient[level] -= precision * size * offset
    gradient[log_sd] += precision * rss - power
    return -power * point[log_sd] - precision * rss / 2


@kernel
def _dropout(point: Floats, target: Target, visit: int, gradient: Floats) -> float:
    """The part of the likelihood that says who was seen at `visit`."""
    y, seen, to_common = target.y, target.seen, target.to_common
    level = regression_start(visit)
    slopes, log_sd = level + 1, level + visit + 1
    intercept = regression_start(y.shape[1]) + visit - 1
    sd, on_unseen = np.exp(point[log_sd]), point[-1] * to_common[visit]
    total = 0.0
    for i in range(len(y)):
        if seen[i] < visit:
            continue
        previous = y[i, visit - 1] * to_common[visit - 1]
        odds = point[intercept] + point[-2] * previous
        if seen[i] > visit:
            stay = 1 / (1 + np.exp(odds + on_unseen * y[i, visit]))
            total += np.log(stay)
            by_odds = stay - 1
            by_unseen = by_odds * y[i, visit]
        else:
            mean = point[level]
            for k in range(visit):
                mean += point[slopes + k] * (y[i, k] - target.means[visit, k])
            chance = by_odds = by_spread = 0.0
            for k in range(len(UNSEEN_NODES)):
                leave = 1 / (1 + np.exp(-odds - on_unseen * (mean + sd * UNSEEN_NODES[k])))
                chance += UNSEEN_WEIGHTS[k] * leave
                by_odds += UNSEEN_WEIGHTS[k] * leave * (1 - leave)
                by_spread += UNSEEN_WEIGHTS[k] * leave * (1 - leave) * UNSEEN_NODES[k]
            total += np.log(chance)
            by_odds, by_spread = by_odds / chance, by_spread / chance
            by_unseen = by_odds * mean + by_spread * sd
            gradient[level] += by_odds * on_unseen
            gradient[log_sd] += by_spread * on_unseen * sd
            for k in range(visit):
                gradient[slopes + k] += by_odds * on_unseen * (y[i, k] - target.means[visit, k])
        gradient[intercept] += by_odds
        gradient[-2] += by_odds * previous
        gradient[-1] += by_unseen * to_common[visit]
    return total
