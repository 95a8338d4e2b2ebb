"""Means and covariances of a set of rows."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats, Integers


class Group(NamedTuple):
    """The number of rows, and their means and covariances (divisor `size`; 0 for no rows)."""

    size: Floats
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, columns: Floats) -> Self:
        divisor = max(len(columns), 1)
        mean = columns.sum(axis=0) / divisor
        centred = columns - mean
        return cls(np.asarray(float(len(columns))), mean, centred.T @ centred / divisor)

    @classmethod
    def weighted(cls, columns: Floats, weights: Floats) -> Self:
        """`size` is the sum of the weights. Both arrays may have a leading axis of data sets."""
        size = weights.sum(axis=-1)
        shares = (weights / np.where(size > 0, size, 1)[..., None])[..., None, :]
        mean = shares @ columns
        centred = columns - mean
        return cls(size, mean[..., 0, :], (centred.mT * shares) @ centred)


def sums_by(index: Integers, values: Floats, count: int) -> Floats:
    """The sums of the rows of `values` that have each index from 0 to `count` − 1."""
    sums = np.zeros((count, values.shape[1]))
    np.add.at(sums, index, values)
    return sums
