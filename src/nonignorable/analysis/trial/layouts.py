"""Wide and long data, as one array of subjects by visits."""

import shlex
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import Columns, rows_named
from nonignorable.analysis.trial.visit_order import positions_in_time, times_of
from nonignorable.arrays import Floats, Integers, Mask
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.names import fold, listed

MOST_SUBJECTS = 20_000
MOST_VISITS = 20
_CARRIED = r"(?i)m?[lbw]ocf|.*carried forward.*|imputed"
#: A visit is unscheduled when it has less than this share of some later visit's subjects.
_RARE = 0.2


class Records(NamedTuple):
    #: By subject and visit, NaN where unseen.
    y: Floats
    visits: list[str]
    subjects: np.ndarray
    #: The subject of each of the data frame's rows.
    subject_of: Integers
    #: The outcome's name in long data.
    outcome: str = ""

    def per_subject(self, values: Any, name: Hashable) -> pd.Series:
        groups = pd.Series(values).reset_index(drop=True).groupby(self.subject_of)
        if (varying := groups.nunique().to_numpy() > 1).any():
            raise InputError(
                f"These subjects have more than one {name}: {listed(self.subjects[varying])}."
            )
        return groups.first()

    def notes_on_gaps(self) -> list[str]:
        if returning := listed(self.subjects[gaps_in(self.y).any(axis=1)]):
            return [
                "These subjects miss a visit and return, and their gaps are taken as missing at "
                f"random: {returning}."
            ]
        return []


def wide_records(
    columns: Columns,
    visits: Sequence[Hashable],
    subject: str | None,
    order: Sequence[object] | None,
    baseline: Hashable | None,
) -> Records:
    """Without `order`, visits stay as given unless they differ only in a whole number."""
    if len(set(map(fold, visits))) < len(visits):
        raise InputError(f"A visit is named twice in {listed(visits)}.")
    placed = baseline is not None and fold(baseline) in map(fold, order or ())
    placed |= order is None and _whole_times(list(map(str, visits))) is not None
    given = [name for name in visits if placed or baseline is None or fold(name) != fold(baseline)]
    names, labels = given, list(map(str, given))
    if order is not None:
        names = [given[k] for k in np.argsort(positions_in_time(labels, order))]
    elif times := _whole_times(labels):
        names = [given[k] for k in np.argsort(times, kind="stable")]
        if names != given:
            columns.notes.append(f"Visits were put in numeric order: {listed(names)}. See --order.")
    frame = columns.frame
    _check_size(len(frame), len(names))
    if subject is None:
        unit = "line" if frame.index.name == "line" else "row"
        subjects = pd.Series([f"{unit} {label}" for label in frame.index])
    else:
        subjects = _complete_labels(columns, subject)
        if subjects.duplicated().any():
            twice = listed(subjects[subjects.duplicated()].unique())
            raise InputError(
                f"Wide data need one row per subject, but these have more: {twice}."
                + _what_tells_apart(columns, pd.factorize(subjects)[0], [subject, *names])
            )
    if not names:
        raise InputError("The models need subjects with at least two scheduled visits.")
    visit_names = [str(columns.find(name).name) for name in names]
    return Records(
        columns.outcomes(*names), visit_names, subjects.to_numpy(), np.arange(len(frame))
    )


def _whole_times(labels: list[str]) -> list[float] | None:
    # A fraction could be a date, such as 28.01.
    return None if any("." in label for label in labels) else times_of(labels)


def long_records(
    columns: Columns, subject: str, time: str, outcome: str, order: Sequence[object] | None
) -> Records:
    """A visit without a row is the same as one with an empty outcome."""
    subject_of, subjects = pd.factorize(_complete_labels(columns, subject))
    values = columns.outcomes(outcome)[:, 0]
    seen = ~np.isnan(values)
    _refuse_carried_forward(columns, seen)
    visit_of, names = _visits(columns, time, order, seen)
    _check_size(len(subjects), len(names))
    cell = np.where(seen, subject_of * len(names) + visit_of, -1 - np.arange(len(seen)))
    if (twice := pd.Series(cell).duplicated().to_numpy()).any():
        pairs = zip(subjects[subject_of[twice]], visit_of[twice], strict=True)
        entries = listed((f"{who} at {names[visit]}" for who, visit in pairs), 5)
        raise InputError(
            f"A subject and visit are entered twice: {entries}."
            + _what_tells_apart(columns, cell, [subject, time, outcome])
        )
    y = np.full((len(subjects), len(names)), np.nan)
    y[subject_of[seen], visit_of[seen]] = values[seen]
    return Records(y, names, subjects.to_numpy(), subject_of, str(columns.find(outcome).name))


def _visits(
    columns: Columns, time: str, order: Sequence[object] | None, seen: Mask
) -> tuple[Integers, list[str]]:
    """Each row's visit, numbered in the order of time, and the visits' names."""
    column = columns.find(time)
    codes, labels = pd.factorize(_complete_labels(columns, time))
    _check_size(1, len(labels) // 10)
    counts = np.bincount(codes, seen)
    if order is None and getattr(column.dtype, "ordered", False):
        categories = list(map(str, column.cat.categories))
        if categories != sorted(categories) or times_of(list(labels)) is None:
            order = categories
    if order is None and times_of(list(labels)) is None:
        common = np.bincount(codes) >= _RARE * np.bincount(codes).max()
        if times_of(list(labels[common])) is not None:
            _refuse_unscheduled(column, labels[~common])
    times = positions_in_time(list(labels), order)
    _, first, ranks = np.unique(times, return_index=True, return_inverse=True)
    counts = np.bincount(ranks, counts)
    rare = (counts > 0) & (counts < _RARE * np.maximum.accumulate(counts[::-1])[::-1])
    _refuse_unscheduled(column, labels[rare[ranks]])
    names = [
        f"{column.name} {x}" if x.lstrip("-").replace(".", "").isdigit() else x
        for x in labels[first]
    ]
    return ranks[codes], names


def _refuse_unscheduled(column: pd.Series, labels: Sequence[str]) -> None:
    if len(labels):
        conditions = shlex.join(f"{column.name}!={label}" for label in labels[:MOST_VISITS])
        raise InputError(
            f"Few subjects have {column.name} {listed(labels)}, so these seem to be unscheduled "
            f"visits. Assign them to scheduled ones, or leave them out with --where {conditions}"
        )


def _refuse_carried_forward(columns: Columns, seen: Mask) -> None:
    for name, column in columns.frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            kinds = pd.Series(column[seen].dropna().unique()).astype("str").str.strip()
            if len(carried := kinds[kinds.str.fullmatch(_CARRIED)]):
                conditions = shlex.join(f"{name}!={kind}" for kind in carried)
                raise InputError(
                    f"Rows with {name} = {listed(carried)} hold values that were filled in, and "
                    f"not seen. Leave them out with --where {conditions}"
                )


def _what_tells_apart(columns: Columns, cell: Integers, used: list[Any]) -> str:
    """A sentence on the column with the fewest values that makes each of `cell` unique."""
    others = [c for name, c in columns.frame.items() if fold(name) not in map(fold, used)]
    for column in sorted(others, key=pd.Series.nunique):
        values = column.astype("str").fillna("")
        distinct = not pd.DataFrame({"cell": cell, "value": values.to_numpy()}).duplicated().any()
        if distinct and values.nunique() <= 100:
            condition = shlex.quote(f"{column.name}={values.iloc[0]}")
            return (
                f" {column.name} tells those rows apart ({listed(values.unique(), 6)}). Choose one "
                f"of its values, as in --where {condition}"
            )
    return ""


def _complete_labels(columns: Columns, name: str) -> pd.Series:
    labels = columns.labels(name)
    if (absent := labels.isna().to_numpy()).any():
        raise InputError(
            f"Column {name} is empty in {rows_named(labels, absent)}."
            + columns.read_as_missing(name, absent)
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
