"""This module makes copies of a user's trial, with the missing outcomes filled in."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import parse_numbers
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.errors import UnstableResultWarning
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.names import listed


def copies_of(trial: PlannedTrial, completed: Floats) -> Iterator[pd.DataFrame]:
    """Give one for each completed set of outcomes, in the layout that the data came in."""
    completed = completed[:, np.argsort(trial.subjects)]
    return (
        _wide(trial, completed)
        if trial.source.records.visit_of is None
        else _long(trial, completed, trial.source.records.visit_of)
    )


def _wide(trial: PlannedTrial, completed: Floats) -> Iterator[pd.DataFrame]:
    frame = trial.source.columns.frame
    names = {str(name): name for name in frame.columns}
    for y in completed:
        copy = frame.copy(deep=False)
        for visit, values in zip(trial.visits, y.T, strict=True):
            copy[names[visit.label]] = values
        yield copy


def _long(trial: PlannedTrial, completed: Floats, visit_of: Integers) -> Iterator[pd.DataFrame]:
    """Yield completed copies of long data.

    A visit that had no row gets one, with whatever is constant for its subject or its visit.
    """
    records, columns = trial.source.records, trial.source.columns
    frame = columns.frame.reset_index(drop=True)
    outcome = columns.find(records.outcome).name
    seen = np.where(
        columns.is_missing(outcome, is_outcome=True), np.nan, parse_numbers(frame[outcome])[0]
    )
    place_of = np.full(visit_of.max() + 1, -1)
    place_of[[visit.number for visit in trial.visits]] = range(len(trial.visits))
    # Of several rows for one visit, the one with an outcome is that visit's.
    row_of = np.full(completed.shape[1:], -1)
    rows = np.argsort(~np.isnan(seen), kind="stable")
    rows = rows[place_of[visit_of[rows]] >= 0]
    row_of[records.subject_of[rows], place_of[visit_of[rows]]] = rows
    subjects, places = np.nonzero(row_of < 0)
    numbers = np.array([visit.number for visit in trial.visits])[places]
    row_of[subjects, places] = len(frame) + np.arange(len(subjects))

    sources, unfilled = {}, []
    for name, column in frame.items():
        sources[name] = np.full(len(subjects), -1)
        # An empty cell is a value too, as in a flag that is Y or nothing.
        cells = pd.Series(pd.factorize(column.mask(column.astype("str") == ""))[0])
        is_carried = name in (outcome, records.time)
        for owner, wanted in ((visit_of, numbers), (records.subject_of, subjects)):
            if name != outcome and cells.groupby(owner).nunique().max() == 1:
                sources[name], is_carried = np.unique(owner, return_index=True)[1][wanted], True
        unfilled += [] if is_carried else [name]
    sources[records.time] = np.unique(visit_of, return_index=True)[1][numbers]
    if unfilled:
        note = (
            f"In completed copies, these columns do not follow the imputed {outcome}, and are "
            f"empty in added rows: {listed(unfilled, 30)}. Compute again any that derive from it."
        )
        if note not in trial.notes:
            trial.notes.append(note)
            warnings.warn(note, UnstableResultWarning, stacklevel=3)
    whole = pd.DataFrame(
        {name: frame[name].reindex([*frame.index, *own]).array for name, own in sources.items()}
    )
    order = np.lexsort([np.append(visit_of, numbers), np.append(records.subject_of, subjects)])
    whole = whole.iloc[order].reset_index(drop=True)
    for y in completed:
        values = np.append(seen, np.full(len(subjects), np.nan))
        values[row_of] = y
        copy = whole.copy(deep=False)
        copy[outcome] = values[order]
        yield copy
