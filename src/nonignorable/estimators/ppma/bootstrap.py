"""Bootstrap samples of the sufficient statistics, as case weights on cross-products."""

import functools

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.moments import SampleMoments, split_by_response

# Rows are resampled a block at a time, which keeps memory flat and the weights in cache.
_BLOCK = 1024
_upper_triangle = functools.cache(np.triu_indices)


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
    rows, width = columns.shape
    centre = columns.sum(axis=0) / rows
    first, second = _upper_triangle(width)
    sums = np.zeros((len(sizes), width + len(first)))
    left = sizes
    for start in range(0, rows, _BLOCK):
        block = columns[start : start + _BLOCK] - centre
        share = len(block) / (rows - start)
        taken = left if share == 1 else rng.binomial(left, share)
        left = left - taken
        products = np.hstack([block, block[:, first] * block[:, second]])
        sums += _case_weights(taken, len(block), rng) @ products
    sums /= np.maximum(sizes, 1)[:, None]
    mean = sums[:, :width]
    covariance = np.empty((len(sizes), width, width))
    covariance[:, first, second] = covariance[:, second, first] = (
        sums[:, width:] - mean[:, first] * mean[:, second]
    )
    return Group(sizes, mean + centre, covariance)


@kernel
def _case_weights(sizes: Integers, rows: int, rng: np.random.Generator) -> Floats:
    weights = np.zeros((len(sizes), rows))
    for resample, size in enumerate(sizes):
        # A uniform has 53 bits and a row's index needs at most 10, so each serves for three.
        position = 0.0
        for pick in range(size):
            if pick % 3 == 0:
                position = rng.random()
            position *= rows
            row = int(position)
            position -= row
            weights[resample, row] += 1
    return weights
