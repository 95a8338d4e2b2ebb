"""This module builds the hot deck's pool of donors, grouped into bins of similar Y*."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.spline import SplineDraws, segment_of

# The number of bins affects speed alone.
BINS = 64


class Pool(NamedTuple):
    """Hold the donors' values of Y*, bin after bin.

    Bin g has `values[starts[g]:starts[g + 1]]`, all between `low[g]` and `high[g]`.
    """

    values: Floats
    starts: Integers
    low: Floats
    high: Floats


@kernel
def build_pool(x: Floats, intercepts: Floats, slopes: Floats) -> Pool:
    """Make a donor (x − a) / b of each of the sorted `x`, under each line (a, b) of X on Y*."""
    a, b = intercepts.mean(), slopes.mean()
    middle = ((x[0] + x[-1]) / 2 - a) / b
    width = max(1.25 * abs((x[-1] - x[0]) / b), 1e-300) / BINS
    origin = middle - width * BINS / 2
    unsorted = np.empty(len(x) * len(slopes))
    bins = np.empty(len(unsorted), np.uint8)
    for draw in range(len(slopes)):
        row = unsorted[draw * len(x) :]
        homes = bins[draw * len(x) :]
        intercept, inverse = intercepts[draw], 1 / slopes[draw]
        for j in range(len(x)):
            row[j] = (x[j] - intercept) * inverse
            homes[j] = segment_of(row[j], origin, width, BINS - 1)
    starts = np.zeros(BINS + 1, np.int64)
    for home in bins:
        starts[home + 1] += 1
    for g in range(BINS):
        starts[g + 1] += starts[g]
    values, filled = np.empty(len(unsorted)), starts.copy()
    for i, home in enumerate(bins):
        values[filled[home]] = unsorted[i]
        filled[home] += 1
    low, high = np.empty(BINS), np.empty(BINS)
    for g in range(BINS):
        low[g], high[g] = origin + g * width, origin + (g + 1) * width
    for i in range(starts[1]):
        low[0] = min(low[0], values[i])
    for i in range(starts[-2], starts[-1]):
        high[-1] = max(high[-1], values[i])
    return Pool(values, starts, low, high)


@kernel
def spline_ranges(pool: Pool, spline: SplineDraws) -> tuple[Floats, Floats]:
    """Return the least and greatest value of the spline, by draw and bin."""
    origin, spacing, intercepts, slopes, sd = spline
    knots = len(slopes) - 1
    least = np.empty((BINS, len(sd)))
    greatest = np.empty((BINS, len(sd)))
    for g in range(BINS):
        low, high = pool.low[g], pool.high[g]
        first = np.int64(segment_of(low, origin, spacing, knots))
        last = np.int64(segment_of(high, origin, spacing, knots))
        for draw in range(len(sd)):
            least[g, draw] = greatest[g, draw] = intercepts[first, draw] + slopes[first, draw] * low
        for segment in range(first, last + 1):
            end = high if segment == last else origin + (segment + 1) * spacing
            for draw in range(len(sd)):
                value = intercepts[segment, draw] + slopes[segment, draw] * end
                least[g, draw] = min(least[g, draw], value)
                greatest[g, draw] = max(greatest[g, draw], value)
    return least.T.copy(), greatest.T.copy()
