"""Means and covariances of a set of rows."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats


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
