"""This module arranges a trial as the dropout models take it, with an array for each arm."""

from typing import NamedTuple

import numpy as np

from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import Records, Visit
from nonignorable.analysis.trial.skewness import has_skewed_residuals
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import has_gaps
from nonignorable.names import listed


class TrialByArm(NamedTuple):
    """Hold each arm's outcomes by subject and visit, NaN where missing, with their names."""

    arms: list[Floats]
    arm_names: list[str]
    visits: list[Visit]
    #: Whether the outcome was given as a change from baseline. `arms` has the baseline added back.
    is_change: bool
    notes: list[str]
    #: The name of each subject, arm after arm.
    subjects: list[str]
    #: Whether the outcome is too skewed for these models, which are all normal.
    is_skewed: bool

    @property
    def visit_names(self) -> list[str]:
        return [visit.name for visit in self.visits]

    @property
    def has_gaps(self) -> bool:
        return any(map(has_gaps, self.arms))


def by_arm(data: TrialData, cut_at_gap: bool = False) -> TrialByArm:
    """Split a trial by arm.

    With `cut_at_gap`, all that follows a subject's first missed visit is set aside.
    """
    records = data.records
    arms = data.arm
    names = data.arm_names
    notes = data.columns.notes
    if len(records.visits) < 2 or len(records.y) == 0:
        raise InputError("The models need subjects with at least two scheduled visits.")
    if (absent := np.isnan(records.y[:, 0])).any():
        raise InputError(
            f"The models need everyone's first visit ({records.visits[0].name}), and it is missing "
            f"for: {listed(records.subjects[absent])}."
        )
    if data.is_change:
        baseline = records.y[:, :1]
        records = records._replace(y=np.hstack([baseline, records.y[:, 1:] + baseline]))
    if cut_at_gap:
        records = records._replace(y=_cut(records, notes))
    notes += records.notes_on_gaps()
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort(records.y.T)
    outcomes = [records.y[rows[arms[rows] == arm]] for arm in range(len(names))]
    subjects = [str(name) for name in records.subjects[rows[np.argsort(arms[rows], kind="stable")]]]
    return TrialByArm(
        outcomes,
        names,
        records.visits,
        data.is_change,
        notes,
        subjects,
        has_skewed_residuals(outcomes),
    )


def _cut(records: Records, notes: list[str]) -> Floats:
    gone = np.logical_or.accumulate(np.isnan(records.y), axis=1)
    after_gap = gone & ~np.isnan(records.y)
    if returning := listed(records.subjects[after_gap.any(axis=1)]):
        notes.append(
            f"Cutting at the first missed visit sets aside {after_gap.sum()} later values of "
            f"these subjects: {returning}."
        )
    return np.where(gone, np.nan, records.y)
