"""Imputation by conditional means at the ML fit, with a jackknife (Wolbers and others 2022)."""

from collections.abc import Sequence

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.pooled_ml import PooledData
from nonignorable.estimators.dropout.reference_based import Ancova, Surface, departures, mean_paths

_SUBJECTS_AT_ONCE = 200


def jackknife_surfaces(
    ancova: Ancova, pooled: PooledData, whole: Floats, assumptions: Sequence[str], cumulative: bool
) -> list[Surface]:
    """One for each assumption. `whole` is the ML fit."""
    n, shifts = len(ancova.data), ancova.shifts(cumulative)

    def estimates(whiteners: Floats, by_cell: Floats) -> Floats:
        """By assumption, target, visit, term and fit."""
        # Under MAR, regressing the conditional means gives back the fit's own coefficients.
        at_random = ancova.targets @ mean_paths(whiteners)[0].mT
        terms = np.empty((len(assumptions), *at_random.shape, 1 + ancova.arms))
        terms[..., 1:] = np.tensordot(by_cell, shifts, 1)
        for own, moves in zip(terms, departures(whiteners, ancova.arms, assumptions), strict=True):
            own[..., 0] = at_random + by_cell @ moves
        return np.moveaxis(terms, 1, -1)

    linear = estimates(whole[None], ancova.by_cell[None])
    total, products = np.zeros_like(linear), np.zeros(linear.shape[:-1] + linear.shape[-2:-1])
    for start in range(0, n, _SUBJECTS_AT_ONCE):
        subjects = slice(start, start + _SUBJECTS_AT_ONCE)
        moved = estimates(pooled.without_each(whole, subjects), _by_cell(ancova, subjects)) - linear
        total, products = total + moved.sum(axis=-1, keepdims=True), products + moved @ moved.mT
    return list(map(Surface, linear[..., 0], (n - 1) / n * (products - total @ total.mT / n)))


def _by_cell(ancova: Ancova, subjects: slice) -> Floats:
    """`Ancova.by_cell` without each of these subjects, by a rank-one update."""
    rows = ancova.design[subjects]
    pulls = rows @ ancova.inverse
    residuals = pulls @ ancova.cell_sums.T
    residuals[np.arange(len(rows)), ancova.cell[subjects]] -= 1
    slack = 1 - (pulls * rows).sum(axis=1, keepdims=True)
    # The only subject of a category is fitted exactly, and moves no contrast.
    residuals /= np.where(slack > 1e-9, slack, np.inf)
    return ancova.by_cell + (pulls @ ancova.targets.T)[:, :, None] * residuals[:, None]
