"""Reading a trial's subjects, arms and outcomes, and finding its reference arm."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import canonical, rows_named, texts_of
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import leaving_out, rows_where
from nonignorable.analysis.trial.baseline import is_change, with_baseline
from nonignorable.analysis.trial.records import Records, TrialLayout, long_records, wide_records
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Integers, Mask
from nonignorable.names import fold, listed

MOST_ARMS = 12
#: A name that is a control's and nothing else, and then one that begins like a control's.
_CONTROLS = (
    re.compile(
        r"(placebo|pbo|control|sham|vehicle|wait.?list( control)?|waiting list|tau|soc"
        r"|(usual|standard( of)?) care|treatment as usual)( (arm|group))?"
    ),
    re.compile(r"(matching )?(placebo|pbo|sham|vehicle)\b[^+/]*"),
)


class TrialData(NamedTuple):
    """A trial as its file gives it, with the subjects in the file's order."""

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


def arm_index(arm_names: list[str], name: object) -> int:
    """Find an arm by its exact name or, failing that, in another letter case."""
    for names, wanted in (
        (arm_names, str(name)),
        (list(map(canonical, arm_names)), canonical(name)),
    ):
        if names.count(wanted) == 1:
            return names.index(wanted)
    raise InputError(f"There is no arm {name!r}. The arms are {listed(arm_names)}.")


def reference_arm(arm_names: list[str], name: object, notes: list[str]) -> int | None:
    """Find the arm named, the only arm, or the only one with a control's name; otherwise None."""
    if name is not None:
        return arm_index(arm_names, name)
    if len(arm_names) == 1:
        return 0
    matches = ([arm for arm in arm_names if pattern.fullmatch(fold(arm))] for pattern in _CONTROLS)
    found = next(filter(None, matches), [])
    if len(found) != 1:
        return None
    notes.append(f"By its name, {found[0]} is taken as the reference arm.")
    return arm_names.index(found[0])


def unknown_reference(arm_names: list[str], needs_it: str) -> str:
    return Message(
        f"{needs_it} which arm is the control, and the names {listed(arm_names)} do not say. Give ",
        Option("reference"),
        ".",
    )
