"""Least-squares slopes from covariances, as plain Python that Numba can compile.

For a few small problems, running it as it is takes less time than importing Numba.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats

# A column whose residual variance is below this, times 1 + its variance, adds nothing to the
# others. That happens in a bootstrap sample that lacks a rare category.
_NEGLIGIBLE = 1e-13


def solve_slopes(covariance: Floats) -> Floats:
    """Solve for each regression's slopes by Cholesky's method.

    A column that is constant, or repeats others, gets the slope 0.
    """
    width = covariance.shape[1] - 1
    slopes = np.empty((len(covariance), width))
    root = np.empty((width + 1, width))
    for b in range(len(covariance)):
        # The diagonal holds reciprocals, and the last row the outcome's part.
        for j in range(width + 1):
            for k in range(min(j + 1, width)):
                rest = covariance[b, j, k]
                for earlier in range(k):
                    rest -= root[j, earlier] * root[k, earlier]
                if k < j:
                    root[j, k] = rest * root[k, k]
                else:
                    root[j, j] = (
                        1 / np.sqrt(rest) if rest > _NEGLIGIBLE * (1 + covariance[b, j, j]) else 0.0
                    )
        for j in range(width - 1, -1, -1):
            rest = root[width, j]
            for later in range(j + 1, width):
                rest -= root[later, j] * slopes[b, later]
            slopes[b, j] = rest * root[j, j]
    return slopes
