"""Tipping points: how far an assumption must move before an interval includes a value."""

import math
from collections.abc import Callable, Sequence

import numpy as np


def first_inclusion(
    interval_at: Callable[[float], tuple[float, float]],
    value: float,
    grid: Sequence[float],
    tolerance: float,
) -> float:
    """Find the first point along `grid` at which the interval includes `value`, or return NaN."""

    def side(point: float) -> int:
        lower, upper = interval_at(point)
        return int(lower > value) - int(upper < value)

    before, start = grid[0], side(grid[0])
    if start == 0:
        return before
    for after in grid[1:]:
        # A narrow interval can pass right over the value between two points of the grid.
        if side(after) != start:
            while abs(after - before) > tolerance:
                middle = (before + after) / 2
                before, after = (middle, after) if side(middle) == start else (before, middle)
            return after
        before = after
    return math.nan


def tipping_shift(
    interval_at: Callable[[float], tuple[float, float]], direction: float, scale: float
) -> float:
    """Find the shift nearest 0, of the sign of `direction`, whose interval includes zero.

    NaN if none within 100 × `scale` does.
    """
    grid = math.copysign(scale, direction) * np.geomspace(0.1, 100, 13)
    return first_inclusion(interval_at, 0, [0.0, *grid.tolist()], 1e-4 * scale)
