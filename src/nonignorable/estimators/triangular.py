"""This module applies Cholesky's method in place, for kernels that solve many small systems."""

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.jit import kernel

_NEGLIGIBLE = 1e-11


@kernel
def factorise(matrix: Floats, size: int, rows: int) -> None:
    """Replace the lower triangle by its Cholesky root, and solve each further row forwards.

    A column that repeats earlier ones, as in a sample that lacks a category, becomes 0.
    """
    for j in range(rows):
        for k in range(min(j + 1, size)):
            rest = matrix[j, k]
            for earlier in range(k):
                rest -= matrix[j, earlier] * matrix[k, earlier]
            if k < j:
                matrix[j, k] = rest / matrix[k, k] if matrix[k, k] > 0 else 0.0
            else:
                matrix[j, j] = np.sqrt(rest) if rest > _NEGLIGIBLE * matrix[j, j] else 0.0


@kernel
def solve_backwards(matrix: Floats, size: int, row: int) -> None:
    """Finish solving for one of those further rows."""
    for j in range(size - 1, -1, -1):
        rest = matrix[row, j]
        for later in range(j + 1, size):
            rest -= matrix[later, j] * matrix[row, later]
        matrix[row, j] = rest / matrix[j, j] if matrix[j, j] > 0 else 0.0
