"""From a wide or long data frame to each arm's array of subjects by visits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import (
    MissingCodes,
    as_labels,
    as_numbers,
    find_column,
    rows_named,
)
from nonignorable.analysis.dropout.visit_order import positions_in_time, times_of
from nonignorable.arrays import Floats, Integers
from nonignorable.errors import InputError
from nonignorable.names import fold, listed

MOST_SUBJECTS = 20_000
MOST_VISITS = 20
MOST_ARMS = 12


class Trial(NamedTuple):
    arms: list[Floats]
    arm_names: list[str]
    visit_names: list[str]
    notes: list[str]


def wide_trial(
    frame: pd.DataFrame,
    visits: Sequence[str],
    *,
    subject: str | None = None,
    arm: str | None = None,
    baseline: str | None = None,
    visit_order: Sequence[object] | None = None,
    missing_codes: MissingCodes = (),
    cut_at_gap: bool = False,
) -> Trial:
    """Without `visit_order`, visits stay as given unless they differ only in a whole number."""
    if len(set(map(fold, visits))) < len(visits):
        raise InputError(f"A visit is named twice in {listed(visits)}.")
    given = [name for name in visits if baseline is None or fold(name) != fold(baseline)]
    names, notes = given, []
    if visit_order is not None:
        names = [given[k] for k in np.argsort(positions_in_time(given, visit_order))]
    # A fraction could be a date, such as 28.01.
    elif (times := times_of(given)) and not any("." in str(name) for name in given):
        names = [given[k] for k in np.argsort(times, kind="stable")]
        if names != given:
            notes.append(f"Visits were put in numeric order: {listed(names)}. See --order.")
    first = [] if baseline is None else [baseline]
    columns = [find_column(frame, name) for name in [*first, *names]]
    _check_size(len(frame), len(columns))
    if subject is None:
        unit = "line" if frame.index.name == "line" else "row"
        subjects = pd.Series([f"{unit} {label}" for label in frame.index])
    else:
        subjects = _complete_labels(frame, subject)
        if subjects.duplicated().any():
            twice = listed(subjects[subjects.duplicated()].unique())
            raise InputError(f"Wide data need one row per subject, but these have more: {twice}.")
    y = np.column_stack([as_numbers(column, missing_codes) for column in columns])
    arms = np.full(len(y), "all") if arm is None else _complete_labels(frame, arm).to_numpy()
    trial = _split(y, subjects.to_numpy(), arms, [str(c.name) for c in columns], cut_at_gap)
    return trial._replace(notes=notes + trial.notes)


def long_trial(
    frame: pd.DataFrame,
    subject: str,
    time: str,
    outcome: str,
    *,
    arm: str | None = None,
    baseline: str | None = None,
    visit_order: Sequence[object] | None = None,
    missing_codes: MissingCodes = (),
    cut_at_gap: bool = False,
) -> Trial:
    """A visit without a row is the same as one with an empty outcome."""
    row_of, subjects = pd.factorize(_complete_labels(frame, subject))
    visit_of, names = _visits(frame, time, visit_order)
    _check_size(len(subjects), len(names))
    twice = pd.Series(row_of * len(names) + visit_of).duplicated().to_numpy()
    if twice.any():
        pairs = zip(subjects[row_of[twice]], visit_of[twice], strict=True)
        entries = listed(f"{who} at {names[visit]}" for who, visit in pairs)
        raise InputError(f"A subject and visit are entered twice: {entries}.")
    y = np.full((len(subjects), len(names)), np.nan)
    y[row_of, visit_of] = as_numbers(find_column(frame, outcome), missing_codes)

    def per_subject(values: Floats, name: str) -> Floats:
        groups = pd.Series(values).groupby(row_of)
        if (varying := groups.nunique().to_numpy() > 1).any():
            raise InputError(
                f"These subjects have more than one {name}: {listed(subjects[varying])}."
            )
        return groups.first().to_numpy()

    arms = np.full(len(y), "all")
    if arm is not None:
        arms = per_subject(as_labels(find_column(frame, arm)).to_numpy(), arm)
        if pd.isna(arms).any():
            raise InputError(f"These subjects have no {arm}: {listed(subjects[pd.isna(arms)])}.")
    names_first_visit = baseline is not None and fold(baseline) in (
        fold(names[0]),
        fold(names[0]).removeprefix(fold(time) + " "),
    )
    if baseline is not None and not names_first_visit:
        column = find_column(frame, baseline)
        y = np.column_stack([per_subject(as_numbers(column, missing_codes), baseline), y])
        names.insert(0, str(column.name))
    return _split(y, subjects.to_numpy(), arms, names, cut_at_gap)


def _visits(
    frame: pd.DataFrame, time: str, order: Sequence[object] | None
) -> tuple[Integers, list[str]]:
    """Each row's visit, numbered in the order of time, and the visits' names."""
    column = find_column(frame, time)
    codes, labels = pd.factorize(_complete_labels(frame, time))
    _check_size(1, len(labels) // 2)
    if order is None and times_of(labels) is None and getattr(column.dtype, "ordered", False):
        order = list(column.cat.categories)
    times = positions_in_time(list(labels), order)
    _, first, ranks = np.unique(times, return_index=True, return_inverse=True)
    names = [
        f"{column.name} {x}" if x.lstrip("-").replace(".", "").isdigit() else x
        for x in labels[first]
    ]
    return ranks[codes], names


def _complete_labels(frame: pd.DataFrame, name: str) -> pd.Series:
    labels = as_labels(find_column(frame, name))
    if labels.isna().any():
        raise InputError(
            f"Column {name} is empty in {rows_named(labels, labels.isna().to_numpy())}."
        )
    return labels


def _check_size(subjects: int, visits: int) -> None:
    if subjects > MOST_SUBJECTS:
        raise InputError(f"There are {subjects:,} subjects, past the limit of {MOST_SUBJECTS:,}.")
    if visits > MOST_VISITS:
        raise InputError(
            f"There are more than the limit of {MOST_VISITS} visits. "
            "Times must be scheduled visits that all subjects share."
        )


def _split(
    y: Floats, subjects: Floats, arms: Floats, visit_names: list[str], cut_at_gap: bool
) -> Trial:
    if len(visit_names) < 2 or len(y) == 0:
        raise InputError("The models need subjects with at least two scheduled visits.")
    if (absent := np.isnan(y[:, 0])).any():
        raise InputError(
            f"The models need everyone's first visit ({visit_names[0]}), and it is missing for: "
            f"{listed(subjects[absent])}."
        )
    gone = np.logical_or.accumulate(np.isnan(y), axis=1)
    after_gap = gone & ~np.isnan(y)
    returning = listed(subjects[after_gap.any(axis=1)])
    if returning and not cut_at_gap:
        raise InputError(
            f"These subjects miss a visit and then return: {returning}. The models are for dropout "
            "alone; --cut-at-gap (in Python, cut_at_gap=True) cuts each at its first gap."
        )
    note = f"Cut at the first gap, which sets aside {after_gap.sum()} later values: {returning}."
    arm_names = sorted(set(map(str, arms)), key=fold)
    if len(arm_names) > MOST_ARMS:
        raise InputError(f"There are {len(arm_names):,} arms, past the limit of {MOST_ARMS}.")
    # A fixed order of the subjects makes every result independent of the order they came in.
    y = np.where(gone, np.nan, y)
    order = np.lexsort(y.T)
    by_arm = [y[order][arms[order] == name] for name in arm_names]
    return Trial(by_arm, arm_names, visit_names, [note] * bool(returning))
