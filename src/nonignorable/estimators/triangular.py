"""Cholesky's method in place, and by it the distribution of missing visits given observed ones.

The latter take a normal model as a *whitener*: a row for each visit, which turns (1, covariates,
outcomes) into that visit's standard normal residual. The columns before the outcomes are never
missing.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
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


@kernel
def missing_columns(y: Floats) -> tuple[Integers, int]:
    """Find a subject's gaps, and the column after the last observed visit.

    Columns are counted in the row (1, y), so the first visit is column 1.
    """
    end = len(y)
    while end and np.isnan(y[end - 1]):
        end -= 1
    return np.flatnonzero(np.isnan(y[:end])) + 1, end + 1


@kernel
def fill_gaps(
    row: Floats, gaps: Integers, end: int, whitening: Floats, noise: Floats, root: Floats
) -> None:
    """Set the gaps of (1, y) to their conditional mean, plus standard `noise` in their own scale.

    The root of their conditional precision is left in `root`.
    """
    first = whitening.shape[1] - len(whitening)
    count = len(gaps)
    for a in range(count):
        row[gaps[a]] = root[count, a] = 0
        for b in range(a + 1):
            root[a, b] = 0
    for column in range(gaps[0] if count else end, end):
        weights, residual = whitening[column - first], 0.0
        for k in range(column + 1):
            residual += weights[k] * row[k]
        for a in range(count):
            root[count, a] -= weights[gaps[a]] * residual
            for b in range(a + 1):
                root[a, b] += weights[gaps[a]] * weights[gaps[b]]
    factorise(root, count, count + 1)
    for a in range(count):
        root[count, a] += noise[a]
    solve_backwards(root, count, count)
    for a in range(count):
        row[gaps[a]] = root[count, a]


@kernel
def add_drawn_gaps(
    total: Floats, known: Floats, whitening: Floats, root: Floats, rng: np.random.Generator
) -> None:
    """Draw the gaps of a row (1, ...), and add their products to the lower triangle of `total`."""
    row = known.copy()
    gaps, end = missing_columns(known[1:])
    noise = np.empty(len(gaps))
    for a in range(len(gaps)):
        noise[a] = rng.standard_normal()
    fill_gaps(row, gaps, end, whitening, noise, root)
    for gap in gaps:
        for k in range(end):
            if k <= gap or not np.isnan(known[k]):
                total[max(gap, k), min(gap, k)] += row[gap] * row[k]
