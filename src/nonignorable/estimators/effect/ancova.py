"""This module regresses each completed visit on the arms and covariates, which is an ANCOVA."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.effect.reference_based import Events, ImputationGroups, imputed


class Surface(NamedTuple):
    """Hold estimates and their variances as functions of the shifts δ, by target and visit.

    An estimate is linear in d = (1, each arm's δ). A target is an arm's mean or a contrast.
    """

    linear: Floats
    #: Its variance is d′ quadratic d.
    quadratic: Floats
    #: The degrees of freedom; for Rubin's rules, each arm's if nothing were missing.
    df: Floats
    #: For Rubin's rules: the part of the variance that lies between imputations, and by arm on a
    #: first axis, the rest of `quadratic`.
    between: Floats | None = None
    within: Floats | None = None


class Ancova(NamedTuple):
    """Hold the ANCOVA's design, which is the same for every visit and imputation."""

    model: Model
    #: The outcomes by subject and visit, NaN where missing.
    y: Floats
    #: How much each subject's outcome moves each coefficient.
    influence: Floats

    @classmethod
    def of(cls, model: Model, y: Floats) -> Self:
        return cls(model, y, model.design @ np.linalg.inv(model.design.T @ model.design))

    @property
    def leverages(self) -> Floats:
        return (self.influence * self.model.design).sum(axis=1)

    def fitted(self, values: Floats) -> tuple[Floats, Floats]:
        """Regress values whose first axis is the subject, and give the targets and residuals."""
        coefficients = np.tensordot(self.influence.T, values, 1)
        residuals = values - np.tensordot(self.model.design, coefficients, 1)
        return np.tensordot(self.model.targets, coefficients, 1), residuals

    def split(self, assumptions: list[Events]) -> tuple[Integers, Integers]:
        """Find the incomplete subjects whom every assumption imputes alike, and the rest."""
        varies = np.zeros(len(self.y), bool)
        for events in assumptions:
            varies |= events.departs_from_mar(self.model, self.y.shape[1])
        incomplete = np.isnan(self.y).any(axis=1)
        return np.flatnonzero(incomplete & ~varies), np.flatnonzero(incomplete & varies)


class Unseen(NamedTuple):
    """Hold some subjects' rows that have missing outcomes, and how those are imputed."""

    rows: Floats
    cells: ImputationGroups
    #: The row and the visit of each missing outcome.
    row: Integers
    visit: Integers

    @classmethod
    def of(cls, rows: Floats, cells: ImputationGroups, visits: int) -> Self:
        return cls(np.ascontiguousarray(rows), cells, *np.nonzero(np.isnan(rows[:, -visits:])))

    @classmethod
    def among(cls, ancova: Ancova, events: Events, subjects: Integers) -> Self:
        visits = ancova.y.shape[1]
        rows = np.column_stack([ancova.model.design[subjects], ancova.y[subjects]])
        return cls.of(rows, ImputationGroups.of(ancova.model, events, visits, subjects), visits)

    def values(self, fits: Floats, noise: Floats | None = None) -> Floats:
        """Impute under each fit, by conditional means unless there is standard normal `noise`."""
        noise = np.zeros((len(fits), len(self.row))) if noise is None else noise
        return imputed(self.rows, self.cells.of_subject, self.cells.whiteners(fits), noise)

    def sums(self, values: Floats, weights: Floats, visits: int) -> Floats:
        """Add up `values` by fit and visit, times each column of the rows' `weights`."""
        at = (np.flatnonzero(self.visit == visit) for visit in range(visits))
        return np.stack([values[:, own] @ weights[self.row[own]] for own in at], axis=1)


def welch_df(parts: Floats, dfs: Floats) -> Floats:
    """Give Satterthwaite's degrees of freedom from a variance's parts by arm, on a last axis."""
    return parts.sum(axis=-1) ** 2 / np.maximum((parts**2 / dfs).sum(axis=-1), 1e-300)
