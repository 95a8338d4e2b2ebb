"""Resampling the sufficient statistics, as weighted sums over sampling units."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import SampleMoments
from nonignorable.estimators.variates import random_words

#: Resamples are drawn this many counts at a time, which keeps memory flat and them in cache.
_COUNTS_AT_ONCE = 40_000


class UnitSums(NamedTuple):
    """Each sampling unit's part of the sums that the ML estimate needs.

    That is the respondents' weight, sums and cross-products, and the others' weight and sums.
    """

    sums: Floats
    #: The point about which the covariates and outcome are summed, so that no digits are lost.
    centre: Floats

    @classmethod
    def of(
        cls, z: Floats, y: Floats, centre: Floats, weights: Floats, unit: Integers, units: int
    ) -> Self:
        """Sum the rows by `unit`, which numbers each row's unit from 0.

        `y` is NaN where missing.
        """
        return cls(_sum_by_unit(z, y, centre, weights, unit, units), centre)

    def bootstrap(self, resamples: int, state: Integers) -> Floats:
        """Return the totals of resamples of all units, in which the number of respondents varies
        too.
        """
        units = len(self.sums)
        step = max(_COUNTS_AT_ONCE // units, 50)
        batches = (min(step, resamples - done) for done in range(0, resamples, step))
        # BLAS is quicker with the narrow matrix on the left.
        return np.hstack([self.sums.T @ _counts(state, batch, units).T for batch in batches]).T


def moments_of_totals(totals: Floats, centre: Floats) -> SampleMoments:
    """Turn totals of `UnitSums` into moments, keeping any leading axes.

    The nonrespondents' covariance is left at 0.
    """
    shape, width = totals.shape[:-1], centre.shape[-1]
    flat = _moments(totals.reshape(-1, totals.shape[-1]), width)
    size, mean, covariance, size0, mean0 = (part.reshape(shape + part.shape[1:]) for part in flat)
    return SampleMoments(
        Group(size, mean + centre, covariance),
        Group(size0, mean0 + centre[..., :-1], np.zeros((width - 1, width - 1))),
    )


@kernel
def _sum_by_unit(
    z: Floats, y: Floats, centre: Floats, weights: Floats, unit: Integers, units: int
) -> Floats:
    width = len(centre)
    sums = np.zeros((units, width * (width + 5) // 2 + 1))
    row = np.empty(width + 1)
    row[0] = 1
    for i in range(len(y)):
        for j in range(width):
            row[j + 1] = (z[i, j] if j < width - 1 else y[i]) - centre[j]
        total, start = sums[unit[i]], width
        if np.isnan(y[i]):
            for j in range(width):
                total[j] += weights[i] * row[j]
            continue
        for j in range(width + 1):
            products, factor = total[start:], weights[i] * row[j]
            for k in range(j + 1):
                products[k] += factor * row[k]
            start += j + 1
    return sums


@kernel
def _moments(totals: Floats, width: int) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    count = len(totals)
    mean = np.empty((count, width))
    covariance = np.empty((count, width, width))
    mean0 = np.empty((count, width - 1))
    for b in range(count):
        for j in range(width - 1):
            mean0[b, j] = totals[b, j + 1] / totals[b, 0] if totals[b, 0] else 0.0
        share = 1 / totals[b, width] if totals[b, width] else 0.0
        start = width + 1
        for j in range(width):
            mean[b, j] = totals[b, start] * share
            for k in range(j + 1):
                value = totals[b, start + k + 1] * share - mean[b, j] * mean[b, k]
                covariance[b, j, k] = covariance[b, k, j] = value
            start += j + 2
    return totals[:, width].copy(), mean, covariance, totals[:, 0].copy(), mean0


@kernel
def _counts(state: Integers, resamples: int, units: int) -> Floats:
    """Count how often each resample takes each unit. Each half of a random word picks one."""
    counts = np.empty((resamples, units))
    tally = np.zeros(units, np.uint8)
    halves = random_words(state, (resamples * units + 1) // 2).view(np.uint32)
    for i in range(len(halves)):
        halves[i] = (np.uint64(halves[i]) * np.uint64(np.uint32(units))) >> np.uint64(32)
    for resample in range(resamples):
        picks = halves[resample * units :]
        for i in range(units):
            tally[picks[i]] += np.uint8(1)
        for i in range(units):
            counts[resample, i], tally[i] = tally[i], 0
    return counts
