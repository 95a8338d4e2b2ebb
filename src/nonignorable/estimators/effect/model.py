"""The mixed model's terms, and reference-based imputation (Carpenter, Roger and Kenward 2013).

Before its event, a subject's visits follow its own arm's regressions. From the event on they follow
the reference arm's regressions on the earlier visits' residuals, about a mean that the assumption
sets.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.triangular import fill_gaps, missing_columns

ASSUMPTIONS = ("mar", "j2r", "cr", "cir")
_MAR, _CR, _CIR = map(ASSUMPTIONS.index, ("mar", "cr", "cir"))


class Model(NamedTuple):
    """Normal visits with an unstructured covariance and a mean linear in `design`.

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


class Events(NamedTuple):
    """Each subject's intercurrent event, and the assumption that holds from then on."""

    #: Each subject's first visit under its assumption, or the number of visits if there is none;
    #: and that assumption's place in `ASSUMPTIONS`.
    visit: Integers
    assumption: Integers

    def from_event_on(self, visits: int) -> Integers:
        """Give, by subject and visit, 1 at the event, 2 at the next visit and so on; 0 before."""
        return np.maximum(np.arange(1, visits + 1) - self.visit[:, None], 0)

    def for_the_fit(self, y: Floats) -> Floats:
        """Leave out the outcomes seen after an event that is not MAR, in the reference arm too."""
        after = (self.from_event_on(y.shape[1]) > 0) & (self.assumption != _MAR)[:, None]
        return np.where(after, np.nan, y)

    def departs_from_mar(self, model: Model, visits: int) -> Mask:
        """Find the subjects whose assumption changes their imputations. No reference arm's does."""
        return (self.assumption != _MAR) & (model.arm > 0) & (self.visit < visits)

    def shifts(self, model: Model, y: Floats, cumulative: bool) -> Floats:
        """Give, by subject, visit and arm, the move that δ = 1 in that arm makes."""
        missed = self.from_event_on(y.shape[1]) * np.isnan(y)
        return (missed if cumulative else missed > 0)[:, :, None] * np.eye(model.arms)[
            model.arm, None
        ]


class ImputationGroups(NamedTuple):
    """The distinct ways in which subjects are imputed, and the one that each subject has."""

    #: Each cell's group, visit of the event, and assumption.
    kinds: Integers
    of_subject: Integers
    arms: int

    @classmethod
    def of(cls, model: Model, events: Events, visits: int, subjects: Integers) -> Self:
        moves = events.departs_from_mar(model, visits)
        kinds = [model.group, np.where(moves, events.visit, visits), moves * events.assumption]
        return cls(
            *np.unique(np.column_stack(kinds)[subjects], axis=0, return_inverse=True), model.arms
        )

    def whiteners(self, fits: Floats) -> Floats:
        """Turn whiteners by fit and group into ones by fit and cell."""
        result = fits[:, self.kinds[:, 0]]
        if (self.kinds[:, 2] == _MAR).all():
            return np.ascontiguousarray(result)
        means, roots = means_and_roots(fits)
        visits = fits.shape[2]
        reference = means[:, 0].copy()
        reference[..., 1 : self.arms] = 0
        for cell, (group, event, assumption) in enumerate(self.kinds):
            path = reference.copy()
            if assumption != _CR:
                path[:, :event] = means[:, group, :event]
            if assumption == _CIR and event > 0:
                path[:, event:] += (means[:, group] - reference)[:, event - 1, None]
            result[:, cell, event:, :-visits] = -roots[:, 0, event:] @ path
            result[:, cell, event:, -visits:] = roots[:, 0, event:]
        return np.ascontiguousarray(result)


@kernel
def imputed(rows: Floats, cell: Integers, whiteners: Floats, noise: Floats) -> Floats:
    """Give a value for each NaN of the rows (design, outcomes) in turn, under each fit.

    `noise` is standard normal, with the result's shape. If it is 0, they are conditional means.
    """
    fits, _, visits, width = whiteners.shape
    first = width - visits
    root = np.empty((visits + 1, visits))
    used = 0
    values = np.empty(noise.shape)
    completed = np.empty((fits, width))
    for i in range(len(rows)):
        own = np.uint64(cell[i])
        gaps, end = missing_columns(rows[i, 1:])
        for fit in range(fits):
            for column in range(end):
                completed[fit, column] = rows[i, column]
        for fit in range(fits if len(gaps) else 0):
            fill_gaps(completed[fit], gaps, end, whiteners[fit, own], noise[fit, used:], root)
            for place, gap in enumerate(gaps):
                values[fit, used + place] = completed[fit, gap]
        # Each visit waits for the one before, so the fits take turns to keep the processor busy.
        for column in range(end, width):
            visit = np.uint64(column - first)
            at = np.uint64(used + len(gaps) + column - end)
            for fit in range(fits):
                rest = noise[fit, at]
                for k in range(column):
                    rest -= whiteners[fit, own, visit, k] * completed[fit, k]
                values[fit, at] = completed[fit, column] = rest / whiteners[fit, own, visit, column]
        used += len(gaps) + width - end
    return values
