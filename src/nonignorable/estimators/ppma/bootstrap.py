"""Bootstrap samples of the sufficient statistics, as case weights on cross-products."""

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import SampleMoments, split_by_response
from nonignorable.estimators.ppma.variates import state_from, uniforms

# Rows are resampled a block at a time, which keeps memory flat and the weights in cache.
_BLOCK = 1024


def bootstrap_moments(
    covariates: Floats, y: Floats, resamples: int, rng: np.random.Generator
) -> SampleMoments:
    """Resample all units, so that the number of respondents varies too."""
    respondents, nonrespondents = split_by_response(covariates, y)
    r = rng.binomial(len(y), len(respondents) / len(y), resamples)
    return SampleMoments(
        bootstrap_group(respondents, r, rng), bootstrap_group(nonrespondents, len(y) - r, rng)
    )


def bootstrap_group(columns: Floats, sizes: Integers, rng: np.random.Generator) -> Group:
    """The moments of one resample of the rows for each of `sizes`."""
    centre, state = columns.sum(axis=0) / len(columns), state_from(rng)
    left, sums = sizes, np.zeros((1, 1))
    for start in range(0, len(columns), _BLOCK):
        block = columns[start : start + _BLOCK] - centre
        share = len(block) / (len(columns) - start)
        taken = left if share == 1 else rng.binomial(left, share)
        left = left - taken
        sums = sums + _resampled_sums(block, taken, state)
    mean, covariance = _moments_of_sums(sums, sizes, len(centre))
    return Group(sizes.astype(float), mean + centre, covariance)


@kernel
def _resampled_sums(block: Floats, sizes: Integers, state: Integers) -> Floats:
    """For each resample, the sums of the columns and then of their distinct products."""
    rows, width = block.shape
    terms = np.empty((rows, width * (width + 3) // 2))
    for row in range(rows):
        product = width
        for j in range(width):
            terms[row, j] = block[row, j]
            for k in range(j + 1):
                terms[row, product] = block[row, j] * block[row, k]
                product += 1
    weights = np.zeros((len(sizes), rows))
    for resample, size in enumerate(sizes):
        for position in uniforms(state, size):
            weights[resample, np.uint32(position * rows)] += 1
    return weights @ terms


@kernel
def _moments_of_sums(sums: Floats, sizes: Integers, width: int) -> tuple[Floats, Floats]:
    mean, covariance = np.empty((len(sizes), width)), np.empty((len(sizes), width, width))
    for b, size in enumerate(sizes):
        product, weight = width, 1 / max(size, 1)
        for j in range(width):
            mean[b, j] = sums[b, j] * weight
            for k in range(j + 1):
                value = sums[b, product] * weight - mean[b, j] * mean[b, k]
                covariance[b, j, k] = covariance[b, k, j] = value
                product += 1
    return mean, covariance
