"""Sums of log(1 + exp(a + b y)) over many outcomes y, for many draws of (a, b)."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from nonignorable.arrays import Floats

_ROWS_AT_ONCE = 16


def softplus(x: Floats) -> Floats:
    """log(1 + exp(x)), written over `x`, several times faster than np.logaddexp."""
    # An overflow gives the right limit, a likelihood of 0.
    with np.errstate(over="ignore"):
        np.exp(x, out=x)
    x += 1
    return np.log(x, out=x)


def softplus_sum(y: Floats, a: Floats, b: Floats) -> Floats:
    """By draw."""
    nodes, weights = _condense(y, a, b)
    total, buffer = np.zeros(len(a)), np.empty((_ROWS_AT_ONCE, len(a)))
    for start in range(0, len(nodes), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        terms = np.multiply(nodes[rows, None], b, out=buffer[: len(nodes[rows])])
        terms += a
        total += weights[rows] @ softplus(terms)
    return total


def _condense(y: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Fewer, weighted outcomes that give the same sums to about twelve digits.

    The summand is smooth in y, so it equals its Chebyshev interpolant, whose error falls at a rate
    set by the nearest singularity, at distance π / |b| from the real line.
    """
    middle, radius = (y.max() + y.min()) / 2, np.ptp(y) / 2
    swing = radius * np.abs(b).max()
    count = int(28 / np.arcsinh(np.pi / swing)) + 2 if swing > 1e-9 else len(y)
    could_overflow = (a + b * middle).max() + swing > 700
    if count >= len(y) or could_overflow:
        return y, np.ones(len(y))
    nodes = chebpts1(count)
    moments = chebvander((y - middle) / radius, count - 1).sum(axis=0)
    moments[1:] *= 2
    return middle + radius * nodes, chebvander(nodes, count - 1) @ moments / count
