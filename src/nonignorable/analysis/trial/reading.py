"""From a wide or long data frame to each arm's array of subjects by visits."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns import Columns
from nonignorable.analysis.trial.baseline import with_baseline
from nonignorable.analysis.trial.layouts import Records, long_records, wide_records
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.names import fold, listed

MOST_ARMS = 12


class Layout(NamedTuple):
    """The user's word on the columns."""

    visits: Sequence[Hashable] | None = None
    subject: str | None = None
    time: str | None = None
    outcome: str | None = None
    visit_order: Sequence[object] | None = None
    arm: str | None = None
    baseline: Hashable | None = None
    change: bool | None = None


class Trial(NamedTuple):
    arms: list[Floats]
    arm_names: list[str]
    visit_names: list[str]
    #: Whether the outcome was given as a change from baseline. `arms` has the baseline added back.
    is_change: bool
    notes: list[str]


def read_trial(columns: Columns, layout: Layout, cut_at_gap: bool = False) -> Trial:
    visits, subject, time, outcome, order, arm, baseline, change = layout
    if visits is not None and time is None and outcome is None:
        records = wide_records(columns, visits, subject, order, baseline)
    elif visits is None and subject is not None and time is not None and outcome is not None:
        records = long_records(columns, subject, time, outcome, order)
    else:
        raise InputError(
            "Name the columns of wide data with --visits, or those of long data with --id, --time "
            "and --outcome (in Python: visits, or subject, time and outcome)."
        )
    records, is_change = with_baseline(records, columns, baseline, change)
    if len(records.visits) < 2 or len(records.y) == 0:
        raise InputError("The models need subjects with at least two scheduled visits.")
    if (absent := np.isnan(records.y[:, 0])).any():
        raise InputError(
            f"The models need everyone's first visit ({records.visits[0]}), and it is missing for: "
            f"{listed(records.subjects[absent])}."
        )
    y = _monotone(records, cut_at_gap, columns.notes)
    arms = np.full(len(y), "all") if arm is None else _arms(records, columns, arm)
    arm_names = sorted(set(map(str, arms)), key=fold)
    if len(arm_names) > MOST_ARMS:
        raise InputError(f"There are {len(arm_names):,} arms, past the limit of {MOST_ARMS}.")
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort(y.T)
    by_arm = [y[rows][arms[rows] == name] for name in arm_names]
    return Trial(by_arm, arm_names, records.visits, is_change, columns.notes)


def _arms(records: Records, columns: Columns, name: str) -> np.ndarray:
    labels = columns.labels(name)
    arms = records.per_subject(labels, name)
    if (absent := arms.isna().to_numpy()).any():
        raise InputError(
            f"These subjects have no {name}: {listed(records.subjects[absent])}."
            + columns.read_as_missing(name, labels.isna().to_numpy())
        )
    return arms.to_numpy()


def _monotone(records: Records, cut_at_gap: bool, notes: list[str]) -> Floats:
    gone = np.logical_or.accumulate(np.isnan(records.y), axis=1)
    after_gap = gone & ~np.isnan(records.y)
    if returning := listed(records.subjects[after_gap.any(axis=1)]):
        if not cut_at_gap:
            raise InputError(
                f"These subjects miss a visit and then return: {returning}. The models are for "
                "dropout alone; --cut-at-gap (in Python, cut_at_gap=True) cuts each at its first "
                "gap."
            )
        notes.append(
            f"Cut at the first gap, which sets aside {after_gap.sum()} later values: {returning}."
        )
    return np.where(gone, np.nan, records.y)
