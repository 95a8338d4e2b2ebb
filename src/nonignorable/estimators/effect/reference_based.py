"""This module imputes under reference-based assumptions (Carpenter, Roger and Kenward 2013).

Before its event, a subject's visits follow its own arm's regressions. From the event on they follow
the reference arm's regressions on the earlier visits' residuals, about a mean that the assumption
sets.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.conditional import fill_gaps, missing_columns
from nonignorable.estimators.effect.model import Model, means_and_roots
from nonignorable.estimators.jit import kernel

ASSUMPTIONS = ("mar", "j2r", "cr", "cir")
_MAR, _CR, _CIR = map(ASSUMPTIONS.index, ("mar", "cr", "cir"))


class Events(NamedTuple):
    """Hold each subject's intercurrent event, and the assumption that holds from then on."""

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
    """Hold the distinct ways in which subjects are imputed, and the one that each subject has."""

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
