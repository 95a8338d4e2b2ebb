"""This module imputes by conditional means, with a jackknife variance (Wolbers and others 2022)."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.effect.ancova import Ancova, Surface, Unseen, welch_df
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.reference_based import Events

_SUBJECTS_AT_ONCE = 64


class _Condensed(NamedTuple):
    """Hold a few rows whose conditional means move the ANCOVA just as many subjects' do.

    A conditional mean is linear in the subject's row. So subjects who are imputed alike and miss
    the same visits can be replaced by as many combinations of their rows as the design has columns.
    """

    unseen: Unseen
    influence: Floats

    @classmethod
    def of(cls, ancova: Ancova, events: Events, subjects: Integers) -> Self:
        rows, cells, _, _ = Unseen.among(ancova, events, subjects)
        visits = ancova.y.shape[1]
        kinds = np.column_stack([cells.of_subject, np.isnan(rows[:, -visits:])])
        _, block, sizes = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
        influence = ancova.influence[subjects]
        kept = np.ones(len(rows), bool)
        for large in np.flatnonzero(sizes > influence.shape[1]):
            members = np.flatnonzero(block == large)
            stay, go = np.split(members, [influence.shape[1]])
            basis, triangle = np.linalg.qr(influence[members])
            rows[stay], influence[stay], kept[go] = basis.T @ rows[members], triangle, False
        cells = cells._replace(of_subject=cells.of_subject[kept])
        return cls(Unseen.of(rows[kept], cells, visits), influence[kept])

    def coefficients(self, fits: Floats) -> Floats:
        """Give the imputed values' part of the coefficients, by fit, visit and column."""
        return self.unseen.sums(self.unseen.values(fits), self.influence, fits.shape[2])


def jackknife_surfaces(
    ancova: Ancova,
    likelihood: Likelihood,
    maximum: Floats,
    assumptions: list[Events],
    cumulative: bool,
) -> list[Surface]:
    """Give one for each of the assumptions, which must all leave the same outcomes to the fit."""
    model, y = ancova.model, ancova.y
    n, visits = y.shape
    known = np.nan_to_num(y).T @ ancova.influence
    alike, varying = ancova.split(assumptions)
    common = _Condensed.of(ancova, assumptions[0], alike)
    parts = [_Condensed.of(ancova, events, varying) for events in assumptions]
    # To leave a subject out of a regression moves it by the subject's residual, times this. The
    # only subject of a category is fitted exactly, and moves no contrast.
    slack = 1 - ancova.leverages[:, None]
    leverage = -(ancova.influence @ model.targets.T) / np.where(slack > 1e-9, slack, np.inf)

    whole = likelihood.widened(maximum)[None]
    base = known + common.coefficients(whole)
    estimates = [(base + part.coefficients(whole))[0] @ model.targets.T for part in parts]
    moves = np.empty((len(parts), n, visits, len(model.targets)))
    for start in range(0, n, _SUBJECTS_AT_ONCE):
        batch = slice(start, start + _SUBJECTS_AT_ONCE)
        refits = likelihood.without_each(maximum, batch)
        base = known + common.coefficients(refits)
        for k, (events, part) in enumerate(zip(assumptions, parts, strict=True)):
            coefficients = base + part.coefficients(refits)
            left_out = Unseen.among(ancova, events, np.arange(n)[batch])
            completed = y[batch].copy()
            rows = left_out.row
            completed[rows, left_out.visit] = left_out.values(refits)[rows, np.arange(len(rows))]
            residuals = completed - (coefficients @ model.design[batch, :, None])[..., 0]
            without = coefficients @ model.targets.T + residuals[..., None] * leverage[batch, None]
            moves[k, batch] = without - estimates[k]

    per_delta, shifted = ancova.fitted(assumptions[0].shifts(model, y, cumulative))
    seen = np.array([(~np.isnan(y[model.arm == arm])).sum(axis=0) for arm in range(model.arms)])
    surfaces = []
    for estimate, own in zip(estimates, moves, strict=True):
        quadratic = np.empty((len(model.targets), visits, 1 + model.arms, 1 + model.arms))
        for target, result in enumerate(quadratic):
            terms = np.dstack([own[..., target], shifted * leverage[:, target, None, None]])
            terms = (terms - terms.mean(axis=0)).transpose(1, 0, 2)
            result[:] = (n - 1) / n * terms.mT @ terms
        df = np.full(estimate.T.shape, np.inf)
        if model.by_arm:
            # Each arm's part of the variance then rests on that arm's subjects alone.
            by_arm = ((own - own.mean(axis=0)) ** 2).T @ np.eye(model.arms)[model.arm]
            df = welch_df(by_arm, seen.T - 1.0)
        surfaces.append(Surface(np.dstack([estimate.T, per_delta]), quadratic, df))
    return surfaces
