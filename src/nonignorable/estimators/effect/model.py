"""This module describes the terms of the mixed model for repeated measures."""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers


class Model(NamedTuple):
    """Describe normal visits with an unstructured covariance and a mean linear in `design`.

    Each column has its own coefficient at every visit, apart from the last few, which are constant.
    A model by arm has a covariance, and slopes on the baseline, for each arm.
    """

    #: Each subject's row: 1, the arms but the reference, any baseline, and the other covariates,
    #: centred.
    design: Floats
    arm: Integers
    arms: int
    has_baseline: bool
    constants: int
    by_arm: bool

    @classmethod
    def of(cls, arm: Integers, covariates: Floats, has_baseline: bool, constants: int) -> Self:
        """Make the model in which the arms share a covariance. Arm 0 is the reference."""
        arms = int(arm.max()) + 1
        centred = covariates - covariates.mean(axis=0)
        design = np.column_stack(
            [
                np.eye(arms)[arm],
                centred / np.where(np.ptp(centred, axis=0) > 0, centred.std(axis=0), 1),
            ]
        )
        design[:, 0] = 1
        return cls(design, arm, arms, has_baseline, constants, by_arm=False)

    @property
    def groups(self) -> int:
        """Return the number of covariances: one, or one for each arm."""
        return self.arms if self.by_arm else 1

    @property
    def group(self) -> Integers:
        return self.arm * self.by_arm

    @property
    def own_columns(self) -> Integers:
        """Find the columns that have a coefficient of their own at every visit, in every group."""
        if self.by_arm:
            return np.array([0, self.arms] if self.has_baseline else [0])
        return np.arange(self.design.shape[1] - self.constants)

    @property
    def tied_columns(self) -> Integers:
        """Find the columns whose coefficients several visits or groups share."""
        return np.arange(max(self.own_columns[-1] + 1, self.arms), self.design.shape[1])

    def tied_coefficients(self, visits: int) -> tuple[Integers, Floats]:
        """Give each such coefficient's place among the tied columns, and the visits it acts at."""
        varying = len(self.tied_columns) - self.constants
        places = np.append(np.arange(varying).repeat(visits), varying + np.arange(self.constants))
        acts = np.vstack([np.tile(np.eye(visits), (varying, 1)), np.ones((self.constants, visits))])
        return places, acts

    @property
    def targets(self) -> Floats:
        """Return the combinations of coefficients that give each arm's mean, then each contrast."""
        unit = np.eye(self.arms, self.design.shape[1])
        return np.vstack([unit[:1], unit[1:] + unit[0], unit[1:]])


def means_and_roots(whiteners: Floats) -> tuple[Floats, Floats]:
    """Split whiteners into the means' coefficients by visit, and the precisions' roots."""
    columns = whiteners.shape[-1] - whiteners.shape[-2]
    roots = whiteners[..., columns:]
    return -np.linalg.solve(roots, whiteners[..., :columns]), roots
