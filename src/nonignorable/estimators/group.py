"""The means and covariances of sets of rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers

_BLOCK = 500_000


class Group(NamedTuple):
    """The number of rows in a set, and their means and covariances.

    The covariances have the divisor `size`, and are 0 for no rows.
    """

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
        """Compute weighted moments, whose `size` is the sum of the weights.

        Both arrays may have a leading axis of data sets.
        """
        size = weights.sum(axis=-1)
        shares = (weights / np.where(size > 0, size, 1)[..., None])[..., None, :]
        mean = shares @ columns
        centred = columns - mean
        return cls(size, mean[..., 0, :], (centred.mT * shares) @ centred)

    @classmethod
    def in_blocks(cls, parts: Sequence[Floats], weights: Floats) -> Self:
        """Give the weighted moments of some arrays side by side, without copying all of them.

        Rows of weight 0 may hold NaN. A constant column's variance is exactly 0.
        """
        rows = np.flatnonzero(weights)
        origin = np.hstack([part[rows[0]] for part in parts])
        sums = np.zeros(len(origin))
        products = np.zeros((len(origin), len(origin)))
        for block in np.array_split(rows, len(rows) * len(origin) // _BLOCK + 1):
            centred = np.column_stack([part[block] for part in parts]) - origin
            weighted = centred.T * weights[block]
            sums = sums + weighted.sum(axis=1)
            products = products + weighted @ centred
        size = np.asarray(weights.sum(), dtype=float)
        return cls(size, origin + sums / size, products / size - np.outer(sums, sums) / size**2)


def sums_by(index: Integers, values: Floats, count: int) -> Floats:
    """Sum the rows of `values` that have each index from 0 to `count` − 1."""
    sums = np.zeros((count, values.shape[1]))
    np.add.at(sums, index, values)
    return sums


def products_by(rows: Floats, index: Integers, count: int) -> Floats:
    """Give the cross-products of the rows that have each index from 0 to `count` − 1."""
    order = np.argsort(index, kind="stable")
    parts = np.split(rows[order], np.searchsorted(index[order], np.arange(count + 1)))[1:-1]
    return np.reshape([part.T @ part for part in parts], (count, rows.shape[1], rows.shape[1]))
