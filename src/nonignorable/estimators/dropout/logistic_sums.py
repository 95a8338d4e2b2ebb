"""This module sums log(1 + exp(a + b y)) over many outcomes y, for many draws of (a, b).

Those sums are the costly part of a logistic regression's likelihood.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.elementary import exp, log
from nonignorable.estimators.jit import kernel


def softplus(x: Floats) -> Floats:
    """Overwrite `x` with log(1 + exp(x)), several times faster than np.logaddexp does."""
    # An overflow gives the right limit, a likelihood of 0.
    with np.errstate(over="ignore"):
        np.exp(x, out=x)
    x += 1
    return np.log(x, out=x)


@kernel
def softplus_sum(y: Floats, a: Floats, b: Floats) -> Floats:
    """Sum log(1 + exp(a + b y)) over the outcomes `y`, for each draw of `a` and `b`."""
    nodes, weights = _condense(y, b)
    total, terms = np.zeros(len(a)), np.empty(len(a))
    for k in range(len(nodes)):
        node, weight = nodes[k], weights[k]
        # The processor overlaps more of two short loops than of one long one.
        for d in range(len(a)):
            terms[d] = 1 + exp(-abs(a[d] + b[d] * node))
        for d in range(len(a)):
            total[d] += weight * (max(a[d] + b[d] * node, 0.0) + log(terms[d]))
    return total


@kernel
def _condense(y: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Replace the outcomes by fewer, weighted ones that give the same sums to twelve digits.

    The summand is smooth in y, so it equals its Chebyshev interpolant, whose error falls at a rate
    set by the nearest singularity, at distance π / |b| from the real line.
    """
    middle = (y.max() + y.min()) / 2
    radius = (y.max() - y.min()) / 2
    swing = radius * np.abs(b).max()
    count = int(28 / np.arcsinh(np.pi / swing)) + 2 if 1e-9 < swing < 1e3 else len(y)
    if count >= min(len(y), len(b)):
        return y.copy(), np.ones(len(y))
    scaled = (y - middle) / radius
    angles = np.pi * (np.arange(count) + 0.5) / count
    weights = np.full(count, len(y) / count)
    older = np.ones(len(y))
    newer = scaled.copy()
    for degree in range(1, count):
        moment = 0.0
        for i in range(len(y)):
            moment += newer[i]
            older[i], newer[i] = newer[i], 2 * scaled[i] * newer[i] - older[i]
        for k in range(count):
            weights[k] += 2 * moment / count * np.cos(degree * angles[k])
    return middle + radius * np.cos(angles), weights
