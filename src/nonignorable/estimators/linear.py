"""Linear algebra in which rounding, which differs by processor, decides no tie."""

import numpy as np

from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.jit import kernel


def combined(columns: Floats, coefficients: Floats) -> Floats:
    """Combine the columns by each row of `coefficients`, so that equal rows give equal values.

    A matrix product rounds a row differently according to its position and the processor. Sorting
    its values would then order tied rows, and hand them their random numbers, in another way.
    """
    rows = _combined(
        np.ascontiguousarray(columns), np.ascontiguousarray(np.atleast_2d(coefficients))
    )
    return rows.reshape(*coefficients.shape[:-1], len(columns))


@kernel
def _combined(columns: Floats, coefficients: Floats) -> Floats:
    result = np.empty((len(coefficients), len(columns)))
    for i in range(len(columns)):
        for k in range(len(coefficients)):
            total = 0.0
            for j in range(columns.shape[1]):
                total += columns[i, j] * coefficients[k, j]
            result[k, i] = total
    return result


def principal_axes(matrices: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues and eigenvectors of a stack of positive semidefinite matrices.

    Where several eigenvalues are zero, any basis of their space is right, and rounding would choose
    it. The vectors are then found by projecting fixed directions, which also settle their signs.
    """
    values, vectors = np.linalg.eigh(matrices)
    nullities = np.count_nonzero(values <= 1e-11 * values[:, -1:], axis=1)
    for k in np.flatnonzero(nullities > 1):
        directions = np.cos(np.arange(matrices[k].size) ** 2).reshape(matrices[k].shape)
        null = vectors[k, :, : nullities[k]]
        null[:] = np.linalg.qr(null @ (null.T @ directions[:, : nullities[k]])).Q
        vectors[k] *= np.copysign(1, (vectors[k] * directions).sum(axis=0))
    return values, vectors


def is_independent(columns: Floats) -> Mask:
    """Say of each column whether it is no combination of those before it."""
    rows, count = columns.shape
    at_least_square = np.pad(columns, ((0, max(count - rows, 0)), (0, 0)))
    norms = np.abs(np.diag(np.linalg.qr(at_least_square, mode="r")))
    return norms > 1e-8 * norms.max()
