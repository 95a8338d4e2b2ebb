"""A trial as the dropout models take it: each arm's array of subjects by visits."""

from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns import Columns
from nonignorable.analysis.trial.baseline import with_baseline
from nonignorable.analysis.trial.layouts import Records
from nonignorable.analysis.trial.reading import Layout, read_arms, read_records
from nonignorable.analysis.trial.visit_order import apparent_baseline
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.patterns import has_gaps
from nonignorable.names import listed


class Trial(NamedTuple):
    arms: list[Floats]
    arm_names: list[str]
    visit_names: list[str]
    #: Whether the outcome was given as a change from baseline. `arms` has the baseline added back.
    is_change: bool
    notes: list[str]
    #: The name of each subject, arm after arm.
    subjects: list[str]

    @property
    def has_gaps(self) -> bool:
        return any(map(has_gaps, self.arms))


def read_trial(columns: Columns, layout: Layout, cut_at_gap: bool = False) -> Trial:
    records = read_records(columns, layout)
    if layout.baseline is None and (apparent := apparent_baseline(records.visits)):
        columns.notes.append(
            f"The effect is not adjusted for {apparent}, which seems to be a "
            "baseline. --baseline adjusts for it, and usually narrows the interval."
        )
    records, is_change = with_baseline(records, columns, layout.baseline, layout.change)
    if len(records.visits) < 2 or len(records.y) == 0:
        raise InputError("The models need subjects with at least two scheduled visits.")
    if (absent := np.isnan(records.y[:, 0])).any():
        raise InputError(
            f"The models need everyone's first visit ({records.visits[0]}), and it is missing for: "
            f"{listed(records.subjects[absent])}."
        )
    if cut_at_gap:
        records = records._replace(y=_cut(records, columns.notes))
    columns.notes += records.notes_on_gaps()
    arms, names = read_arms(records, columns, layout.arm)
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort(records.y.T)
    by_arm = [records.y[rows[arms[rows] == arm]] for arm in range(len(names))]
    subjects = [str(name) for name in records.subjects[rows[np.argsort(arms[rows], kind="stable")]]]
    return Trial(by_arm, names, records.visits, is_change, columns.notes, subjects)


def _cut(records: Records, notes: list[str]) -> Floats:
    gone = np.logical_or.accumulate(np.isnan(records.y), axis=1)
    after_gap = gone & ~np.isnan(records.y)
    if returning := listed(records.subjects[after_gap.any(axis=1)]):
        notes.append(
            f"Cut at the first gap, which sets aside {after_gap.sum()} later values: {returning}."
        )
    return np.where(gone, np.nan, records.y)
