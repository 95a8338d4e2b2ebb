"""Performance measures, each with its Monte Carlo standard error."""

import math
from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats


class Measure(NamedTuple):
    value: float = math.nan
    mcse: float = math.nan
    #: The largest part of the variance behind `mcse` that one replicate supplies.
    dominance: float = math.nan

    def times(self, factor: float) -> "Measure":
        return Measure(self.value * factor, self.mcse * factor, self.dominance)


def mean_of(values: Floats) -> Measure:
    if len(values) < 2:
        return Measure(float(values[0]), dominance=1.0) if len(values) else Measure()
    squares = (values - values.mean()) ** 2
    total = squares.sum()
    mcse = math.sqrt(total / (len(values) - 1) / len(values))
    return Measure(float(values.mean()), mcse, float(squares.max() / total) if total else 0.0)


def root_mean_square(errors: Floats) -> Measure:
    mean_square = mean_of(errors**2)
    root = math.sqrt(mean_square.value)
    return Measure(root, mean_square.mcse / (2 * root) if root else 0.0, mean_square.dominance)


def proportion(flags: Floats) -> Measure:
    if len(flags) == 0:
        return Measure()
    share = float(np.mean(flags))
    return Measure(share, math.sqrt(share * (1 - share) / len(flags)), 0.0)
