"""This module reads a trial's subjects, arms and outcomes from a wide or long data frame."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import rows_named, texts_of
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import leaving_out, rows_where
from nonignorable.analysis.trial.baseline import is_change, with_baseline
from nonignorable.analysis.trial.layout import TrialLayout
from nonignorable.analysis.trial.records import Records, long_records, wide_records
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Integers, Mask
from nonignorable.messages import Option
from nonignorable.names import fold, listed

MOST_ARMS = 12


class TrialData(NamedTuple):
    """Hold a trial as its file gives it, with the subjects in the file's order."""

    #: The first visit is the baseline, if there is one.
    records: Records
    has_baseline: bool
    #: Whether the later visits hold changes from the baseline.
    is_change: bool
    #: Each subject's arm, as a place among the names.
    arm: Integers
    arm_names: list[str]
    #: The rows that were used, with the notes on how they were read.
    columns: Columns


def read_trial(columns: Columns, layout: TrialLayout) -> TrialData:
    """Read a trial by the rules that every analysis of one shares."""
    if layout.where:
        columns = _chosen_rows(columns, layout)
    records = _records(columns, layout)
    if (adjusted := with_baseline(records, columns, layout)) is None:
        if layout.change:
            raise InputError(
                "A change needs the value that it changed from. Give ", Option("baseline"), "."
            )
        return TrialData(records, False, False, *_arms(records, columns, layout.arm), columns)
    name = adjusted.visits[0].name
    if len(adjusted.visits) < 2:
        raise InputError(f"There is no visit after the baseline ({name}).")
    if (absent := np.isnan(adjusted.y[:, 0])).any():
        raise InputError(
            f"Everyone needs the baseline ({name}), and it is missing for: "
            f"{listed(records.subjects[absent])}. Fill it in or, though that changes the "
            "population, leave those subjects out with ",
            _without(absent, records, columns, layout, name),
            ".",
        )
    changed = is_change(adjusted, layout.change, columns.notes)
    return TrialData(adjusted, True, changed, *_arms(records, columns, layout.arm), columns)


def _without(
    absent: Mask, records: Records, columns: Columns, layout: TrialLayout, baseline: str
) -> Option:
    """Give the condition that leaves out exactly the subjects who lack a baseline."""
    rows = absent[records.subject_of]
    if baseline in columns.frame and (columns.labels(baseline).isna() == rows).all():
        return leaving_out(layout.where, baseline, [""])
    for name in layout.identifiers:
        labels = columns.labels(name)
        if (labels.isin(labels[rows]) == rows).all():
            return leaving_out(layout.where, name, labels[rows].unique())
    return Option("where")


def _chosen_rows(columns: Columns, layout: TrialLayout) -> Columns:
    kept = rows_where(columns, layout.where)
    labels = [texts_of(columns.find(name)) for name in layout.identifiers]
    subjects = pd.MultiIndex.from_arrays(labels or [np.arange(len(kept))])
    everyone, left = (len(some.unique()) for some in (subjects, subjects[kept]))
    columns.notes.append(
        f"Choosing {', '.join(layout.where)} keeps {kept.sum():,} of {len(kept):,} rows, and "
        f"leaves out {everyone - left:,} of {everyone:,} subjects."
    )
    return columns.on(columns.frame[kept])


def _records(columns: Columns, layout: TrialLayout) -> Records:
    long = [layout.subject, layout.time, layout.outcome]
    if layout.visits is not None and long[1:] == [None, None]:
        return wide_records(columns, layout, layout.visits)
    if layout.visits is None and None not in long and layout.identifiers:
        return long_records(columns, layout)
    raise InputError(
        "Name the columns of wide data with ",
        Option("visits"),
        ", or those of long data with ",
        Option("subject"),
        ", ",
        Option("time"),
        " and ",
        Option("outcome"),
        ".",
    )


def _arms(records: Records, columns: Columns, name: str | None) -> tuple[Integers, list[str]]:
    if name is None:
        return np.zeros(len(records.y), int), ["all"]
    labels = columns.labels(name)
    sizes = pd.Series(records.subject_of).groupby(labels.to_numpy()).nunique()
    if 1 < len(sizes) <= MOST_ARMS and sizes.min() == 1 < sizes.max():
        rows = (labels == sizes.idxmin()).to_numpy()
        raise InputError(
            f"Only one subject has {name} {sizes.idxmin()!r} ({rows_named(labels, rows)}). If that "
            f"is mistyped, correct it. The others are {listed(sizes.index.drop(sizes.idxmin()))}."
        )
    arms = records.per_subject(labels, name)
    if (absent := arms.isna().to_numpy()).any():
        raise InputError(
            f"These subjects have no {name}: {listed(records.subjects[absent])}.",
            columns.hint_if_read_as_missing(name, labels.isna().to_numpy()),
        )
    names = sorted(sorted(set(arms)), key=fold)
    if len(names) > MOST_ARMS:
        raise InputError(f"There are {len(names):,} arms, past the limit of {MOST_ARMS}.")
    return arms.map(names.index).to_numpy(), names
