"""Treatment effects under reference-based assumptions (Carpenter, Roger and Kenward 2013).

All arms share one covariance. So an assumption, like a shift δ, moves each value imputed under MAR
by an amount that depends only on the visit and the subject's *cell*: its arm and last visit seen.
One fit, and one set of imputations, then serves every assumption and every δ.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.estimators.group import sums_by

ASSUMPTIONS = ("mar", "j2r", "cr", "cir")


class Ancova(NamedTuple):
    """The regression of a completed visit on an intercept, the arms and centred covariates."""

    #: By subject: the arms but the reference, the covariates, and the outcomes with NaN where
    #: unseen.
    data: Floats
    arms: int
    visits: int
    design: Floats
    inverse: Floats
    #: By subject. Cells run through the arms, and within each from none seen to all.
    cell: Integers
    #: The design's sums, by cell.
    cell_sums: Floats
    #: Combinations of the coefficients: each arm's mean, and then each contrast with arm 0.
    targets: Floats

    @classmethod
    def of(cls, arm: Integers, covariates: Floats, y: Floats) -> Self:
        """Arm 0 is the reference."""
        arms, visits = int(arm.max()) + 1, y.shape[1]
        design = np.column_stack([np.eye(arms)[arm], covariates - covariates.mean(axis=0)])
        design[:, 0] = 1
        cell = arm * (visits + 1) + visits_seen(y)
        cell_sums = sums_by(cell, design, arms * (visits + 1))
        unit = np.eye(arms, design.shape[1])
        targets = np.vstack([unit[:1], unit[1:] + unit[0], unit[1:]])
        data, inverse = np.column_stack([design[:, 1:], y]), np.linalg.inv(design.T @ design)
        return cls(data, arms, visits, design, inverse, cell, cell_sums, targets)

    @property
    def by_cell(self) -> Floats:
        """By target and cell: its change when everyone in the cell has 1 more."""
        return self.targets @ self.inverse @ self.cell_sums.T

    def shifts(self, cumulative: bool) -> Floats:
        """By cell, visit and arm: the move that δ = 1 in that arm makes."""
        missed = np.maximum(np.arange(1, self.visits + 1) - np.arange(self.visits + 1)[:, None], 0)
        moves = np.einsum("ab,lj->aljb", np.eye(self.arms), missed if cumulative else missed > 0)
        return moves.reshape(-1, self.visits, self.arms)


class Surface(NamedTuple):
    """By target and visit: an estimate that is linear in d = (1, each arm's δ)."""

    linear: Floats
    #: Its variance is d′ quadratic d.
    quadratic: Floats
    #: The part of that variance that lies between imputations; None for the jackknife.
    between: Floats | None = None


def mean_paths(whiteners: Floats) -> tuple[Floats, Floats]:
    """By fit and visit: the mean's coefficients on the design, and the pull of each error."""
    columns = whiteners.shape[2] - whiteners.shape[1]
    pulls = np.linalg.inv(whiteners[:, :, columns:])
    return -pulls @ whiteners[:, :, :columns], pulls


def departures(whiteners: Floats, arms: int, assumptions: Sequence[str]) -> list[Floats]:
    """For each assumption, by fit, cell and visit: the imputed value minus that under MAR."""
    coefficients, pulls = mean_paths(whiteners)
    fits, visits, _ = coefficients.shape
    # By fit, arm and visit; the reference arm is always MAR.
    effects, direct = np.zeros((2, fits, arms, visits))
    effects[:, 1:], direct[:, 1:] = coefficients[:, :, 1:arms].mT, -whiteners[:, :, 1:arms].mT
    after = np.arange(visits) >= np.arange(visits + 1)[:, None]
    so_far = np.concatenate([np.zeros((fits, arms, 1)), effects], axis=2)

    def departure(assumption: str) -> Floats:
        if assumption == "j2r":
            return -effects[:, :, None]
        if assumption == "cir":
            return so_far[..., None] - effects[:, :, None]
        if assumption == "cr":
            # Each later visit follows the reference arm's regression, so it lacks the arm's term.
            return -(direct[:, :, None] * after) @ pulls.mT[:, None]
        return np.zeros((fits, arms, 1, 1))

    return [(departure(name) * after).reshape(fits, -1, visits) for name in assumptions]
