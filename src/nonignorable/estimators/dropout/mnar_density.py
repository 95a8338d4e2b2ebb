"""This module computes one arm's log posterior under the MNAR selection model, and its gradient.

A point lists, for each visit after the first, the regression's level, slopes and log SD; then the
hazard's intercepts, its slope on the last outcome seen, and its slope on the first one unseen.
"""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.elementary import exp, log
from nonignorable.estimators.jit import inlined_kernel, kernel


class Target(NamedTuple):
    """Hold one arm's data and priors, in the form that the compiled density takes."""

    #: Standardised outcomes by visit and subject, with those who stayed longest first.
    y: Floats
    #: The factors that convert each standardised visit to the hazard's common scale.
    to_common: Floats
    #: For each visit: the number seen, their means, and their scatter with the prior's added.
    sizes: Floats
    means: Floats
    scatters: Floats
    #: The power of 1/SD in each visit's density: its degrees of freedom, and one per coefficient.
    powers: Floats
    #: The normal priors of the hazard's parameters.
    prior_mean: Floats
    prior_sd: Floats
    #: The quadrature over a missing outcome.
    nodes: Floats
    weights: Floats


@kernel
def regression_start(visit: int) -> int:
    return (visit - 1) * (visit + 4) // 2


@inlined_kernel
def log_posterior(point: Floats, target: Target, gradient: Floats) -> float:
    """Return the log density up to a constant, and write its gradient into `gradient`."""
    gradient[:] = 0
    total = 0.0
    for visit in range(1, len(target.y)):
        total += _outcomes(point, target, visit, gradient)
        total += _dropout(point, target, visit, gradient)
    first = len(point) - len(target.prior_sd)
    for k, sd in enumerate(target.prior_sd):
        distance = (point[first + k] - target.prior_mean[k]) / sd
        total -= distance**2 / 2
        gradient[first + k] -= distance / sd
    return total


@inlined_kernel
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


@inlined_kernel
def _dropout(point: Floats, target: Target, visit: int, gradient: Floats) -> float:
    """Return the log likelihood of who stayed for `visit`, and add its part of the gradient."""
    y, to_common = target.y, target.to_common
    level = regression_start(visit)
    slopes, log_sd = level + 1, level + visit + 1
    intercept = regression_start(len(y)) + visit - 1
    base, sd = point[intercept], np.exp(point[log_sd])
    on_seen = point[-2] * to_common[visit - 1]
    on_unseen = point[-1] * to_common[visit]
    stayed = int(target.sizes[visit])
    at_risk = int(target.sizes[visit - 1])
    previous, current = y[visit - 1], y[visit]
    total = by_base = by_seen = by_unseen = 0.0
    for i in range(stayed):
        inverse = 1 + exp(base + on_seen * previous[i] + on_unseen * current[i])
        pull = 1 / inverse - 1
        total, by_base = total - log(inverse), by_base + pull
        by_seen = by_seen + pull * previous[i]
        by_unseen = by_unseen + pull * current[i]

    # For those who left, the unseen outcome is integrated out.
    left = at_risk - stayed
    previous = previous[stayed:at_risk]
    mean = np.zeros(left)
    chance = np.empty(left)
    pulls = np.empty(left)
    spreads = np.empty(left)
    for k in range(visit):
        earlier = y[k, stayed:at_risk]
        for i in range(left):
            mean[i] += point[slopes + k] * (earlier[i] - target.means[visit, k])
    for i in range(left):
        mean[i] += point[level]
        odds = base + on_seen * previous[i] + on_unseen * mean[i]
        share = 0.0
        pull = 0.0
        spread = 0.0
        for k in range(len(target.nodes)):
            leave = 1 / (1 + exp(-odds - on_unseen * sd * target.nodes[k]))
            share += target.weights[k] * leave
            pull += target.weights[k] * leave * (1 - leave)
            spread += target.weights[k] * leave * (1 - leave) * target.nodes[k]
        chance[i], pulls[i], spreads[i] = share, pull / share, spread / share
    pull = spread = 0.0
    for i in range(left):
        total = total + log(chance[i])
        pull = pull + pulls[i]
        spread = spread + spreads[i]
        by_seen = by_seen + pulls[i] * previous[i]
        by_unseen = by_unseen + pulls[i] * mean[i]
    for k in range(visit):
        earlier, with_earlier = y[k, stayed:at_risk], 0.0
        for i in range(left):
            with_earlier += pulls[i] * earlier[i]
        gradient[slopes + k] += on_unseen * (with_earlier - pull * target.means[visit, k])
    gradient[level] += pull * on_unseen
    gradient[log_sd] += spread * on_unseen * sd
    gradient[intercept] += by_base + pull
    gradient[-2] += by_seen * to_common[visit - 1]
    gradient[-1] += (by_unseen + spread * sd) * to_common[visit]
    return total
