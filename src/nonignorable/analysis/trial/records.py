"""A trial's wide or long data, as one array of subjects by visits."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import canonical, rows_named, texts_of
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import leaving_out
from nonignorable.analysis.trial.visit_order import (
    may_be_negative,
    positions_in_time,
    times_of,
    unknown_order,
)
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.names import NUMBER, fold, listed

MOST_SUBJECTS = 20_000
MOST_VISITS = 20
#: The name of a column that seems to say where a subject was recruited.
PLACE = re.compile(r"site|cent(er|re)|countr|region|strat|clinic|hospital|investigator")
_CARRIED = r"(?i)m?[lbw]ocf|.*carried forward.*|imputed"
#: A visit seems unscheduled when it has less than this share of some later visit's subjects.
_RARE = 0.2


class TrialLayout(NamedTuple):
    """The options that `dropout` and `effect` share, under the names of their arguments."""

    visits: Sequence[Hashable] | None = None
    subject: str | Sequence[str] | None = None
    time: str | None = None
    outcome: str | None = None
    visit_order: Sequence[object] | None = None
    arm: str | None = None
    #: None leaves it to the visits' labels, and False says that there is none.
    baseline: Hashable | Literal[False] | None = None
    change: bool | None = None
    where: Sequence[str] = ()

    @property
    def identifiers(self) -> list[Hashable]:
        """Name the columns that together identify a subject."""
        if self.subject is None:
            return []
        return list(self.subject) if isinstance(self.subject, list | tuple) else [self.subject]

    @property
    def named_baseline(self) -> Hashable | None:
        return None if self.baseline is False else self.baseline


class Visit(NamedTuple):
    """One scheduled visit."""

    #: The visit as results show it, such as "week 4", and as the data spell it, such as "4".
    name: str
    label: str
    #: The option that leaves this visit out.
    omission: Option
    #: Its place among all the visits in the data.
    number: int = -1

    def is_called(self, name: object) -> bool:
        """Say whether this is the visit that a user means: "week 4" is also "Week4" and 4."""
        spellings = [
            self.name,
            self.label,
            self.name.replace(" ", ""),
            re.sub(r"^[^\d-]+", "", self.label),
        ]
        return bool(fold(name)) and bool(
            {canonical(name), canonical(name).replace(" ", "")} & set(map(canonical, spellings))
        )


class Records(NamedTuple):
    """The outcomes by subject and visit, and where each came from in the data frame."""

    #: The outcomes by subject and visit, NaN where missing.
    y: Floats
    visits: list[Visit]
    subjects: np.ndarray
    #: The subject of each of the data frame's rows.
    subject_of: Integers
    #: The names of the outcome's and the visits' columns, in long data.
    outcome: str = ""
    time: Hashable = None
    #: The number of the visit in each row of long data.
    visit_of: Integers | None = None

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
                "These subjects miss a visit and return, and those visits are taken as missing at "
                f"random: {returning}."
            ]
        return []


def wide_records(columns: Columns, layout: TrialLayout, visits: Sequence[Hashable]) -> Records:
    """Read wide data, which have a column for each visit.

    Without an order, visits stay as given unless their names differ only in a whole number.
    """
    if len(set(map(fold, visits))) < len(visits):
        raise InputError(f"A visit is named twice in {listed(visits)}.")
    names = _in_order(visits, layout, columns.notes)
    frame = columns.frame
    if layout.identifiers:
        subject_of, subjects = _subjects(columns, layout)
        if (twice := pd.Series(subject_of).duplicated().to_numpy()).any():
            raise InputError(
                "Wide data need one row per subject, but these have more: "
                f"{listed(pd.unique(subjects[subject_of[twice]]))}.",
                _what_tells_apart(columns, layout, subject_of, names),
            )
    else:
        unit = "line" if frame.index.name == "line" else "row"
        subjects = np.array([f"{unit} {label}" for label in frame.index])
    _check_size(len(frame), len(names))
    if not names:
        raise InputError("There is no visit after the baseline.")
    found = [
        Visit(label, label, Option("visits", [other for other in visits if other != name]), number)
        for number, name in enumerate(names)
        for label in [str(columns.find(name).name)]
    ]
    return Records(columns.outcomes(*names), found, subjects, np.arange(len(frame)))


def long_records(columns: Columns, layout: TrialLayout) -> Records:
    """Read long data, which have a row for each subject and visit.

    A visit without a row is the same as one with an empty outcome.
    """
    subject_of, subjects = _subjects(columns, layout)
    values = columns.outcomes(layout.outcome)[:, 0]
    seen = ~np.isnan(values)
    _refuse_carried_forward(columns, layout, seen)
    visit_of, visits = _visits(columns, layout, seen)
    _check_size(len(subjects), len(visits))
    cell = np.where(seen, subject_of * len(visits) + visit_of, -1 - np.arange(len(seen)))
    if (twice := pd.Series(cell).duplicated().to_numpy()).any():
        pairs = zip(subjects[subject_of[twice]], visit_of[twice], strict=True)
        entries = listed((f"{who} at {visits[visit].name}" for who, visit in pairs), 5)
        raise InputError(
            f"A subject and visit are entered twice: {entries}.",
            _what_tells_apart(columns, layout, cell, [layout.time, layout.outcome]),
        )
    y = np.full((len(subjects), len(visits)), np.nan)
    y[subject_of[seen], visit_of[seen]] = values[seen]
    outcome, time = (columns.find(name).name for name in (layout.outcome, layout.time))
    return Records(y, visits, subjects, subject_of, str(outcome), time, visit_of)


def _subjects(columns: Columns, layout: TrialLayout) -> tuple[Integers, np.ndarray]:
    """Give each row's subject, and the subjects' names."""
    labels = [_complete_labels(columns, name) for name in layout.identifiers]
    subject_of, subjects = pd.MultiIndex.from_arrays(labels).factorize()
    return subject_of, np.array(["/".join(parts) for parts in subjects], dtype=object)


def _in_order(visits: Sequence[Hashable], layout: TrialLayout, notes: list[str]) -> list[Hashable]:
    """Put the columns of wide data in order. A baseline that has no place in it is left out."""
    order, baseline = layout.visit_order, layout.named_baseline
    placed = fold(baseline) in map(fold, order) if order is not None else _whole_times(visits)
    given = [name for name in visits if placed or baseline is None or fold(name) != fold(baseline)]
    if order is not None:
        return [given[k] for k in np.argsort(positions_in_time(list(map(str, given)), order))]
    names = [given[k] for k in np.argsort(_whole_times(given) or range(len(given)), kind="stable")]
    if names != given and may_be_negative(list(map(str, given))):
        raise unknown_order(given)
    if names != given:
        notes.append(
            Message(
                f"Visits were put in numeric order: {listed(names)}. ",
                Option("visit_order"),
                " gives another.",
            )
        )
    return names


def _whole_times(names: Sequence[Hashable]) -> list[float] | None:
    labels = list(map(str, names))
    # The order of the columns counts for more than a fraction, which could be a date such as 3.2.
    return None if any(re.search(r"\d\.\d", label) for label in labels) else times_of(labels)


def _visits(columns: Columns, layout: TrialLayout, seen: Mask) -> tuple[Integers, list[Visit]]:
    """Give each row's visit, numbered in the order of time, and the visits."""
    column = columns.find(layout.time)
    order = layout.visit_order
    codes, labels = pd.factorize(_complete_labels(columns, column.name))
    if len(labels) > 10 * MOST_VISITS:
        raise _too_many_visits()
    if order is None and getattr(column.dtype, "ordered", False):
        categories = list(texts_of(column.cat.categories.to_series()))
        if categories != sorted(categories) or times_of(list(labels)) is None:
            order = categories
    if order is None and times_of(list(labels)) is None:
        common = np.bincount(codes) >= _RARE * np.bincount(codes).max()
        if times_of(list(labels[common])) is not None:
            _refuse_unscheduled(columns, layout, labels[~common])
    times = positions_in_time(list(labels), order)
    _, first, ranks = np.unique(times, return_index=True, return_inverse=True)
    counts = np.bincount(ranks, np.bincount(codes, seen))
    rare = (counts > 0) & (counts < _RARE * np.maximum.accumulate(counts[::-1])[::-1])
    _refuse_unscheduled(columns, layout, labels[rare[ranks]])
    visits = [
        Visit(
            f"{column.name} {label}" if re.fullmatch(NUMBER, label) else label,
            label,
            leaving_out(layout.where, column.name, labels[ranks == rank]),
            rank,
        )
        for rank, label in enumerate(labels[first])
    ]
    return ranks[codes], visits


def _refuse_unscheduled(columns: Columns, layout: TrialLayout, rare: Sequence[str]) -> None:
    time = columns.find(layout.time).name
    if labels := [label for label in rare if not columns.is_real(time, label)]:
        raise InputError(
            f"Few subjects have {time} {listed(labels)}, so these seem to be unscheduled visits. "
            "Assign them to scheduled ones, or leave them out with ",
            leaving_out(layout.where, time, labels[:MOST_VISITS]),
            ". If they are scheduled, give ",
            columns.real.and_also(labels[:MOST_VISITS], time),
            ".",
        )


def _refuse_carried_forward(columns: Columns, layout: TrialLayout, seen: Mask) -> None:
    for name, column in columns.frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            kinds = column[seen].astype("str").drop_duplicates().dropna().str.strip()
            carried = kinds[kinds.str.fullmatch(_CARRIED)]
            if marks := [kind for kind in carried if not columns.is_real(name, kind)]:
                raise InputError(
                    f"Rows with {name} = {listed(marks)} seem to hold values that were filled in, "
                    "and not seen. Leave them out with ",
                    leaving_out(layout.where, name, marks),
                    ". If their outcomes were seen, give ",
                    columns.real.and_also(marks, name),
                    ".",
                )


def _what_tells_apart(
    columns: Columns, layout: TrialLayout, cell: Integers, used: Sequence[Hashable]
) -> str:
    """Give advice on a column that makes each of `cell` unique: a site, or the simplest."""
    taken = set(map(fold, [*layout.identifiers, *used, layout.baseline]))
    others = [texts_of(c) for name, c in columns.frame.items() if fold(name) not in taken]
    for values in sorted(others, key=lambda c: (not PLACE.search(fold(c.name)), c.nunique())):
        name = values.name
        is_place = PLACE.search(fold(values.name))
        repeated = pd.DataFrame({"cell": cell, "value": values.to_numpy()}).duplicated().any()
        if repeated or (values.nunique() > 100 and not is_place):
            continue
        found = f" {name} tells those rows apart ({listed(values.unique(), 6)})."
        joined = Message(
            f" If subjects' numbers start again in each {name}, give ",
            Option("subject", [name, *layout.identifiers]),
            ".",
        )
        if is_place or fold(name) == fold(layout.arm):
            return Message(found, joined)
        choice = Option("where", [*layout.where, f"{name}={values.iloc[0]}"])
        return Message(
            found, " If it says what was measured, choose one, as in ", choice, ".", joined
        )
    return ""


def _complete_labels(columns: Columns, name: Hashable) -> pd.Series:
    labels = columns.labels(name)
    if (absent := labels.isna().to_numpy()).any():
        raise InputError(
            f"Column {name} is empty in {rows_named(labels, absent)}.",
            columns.hint_if_read_as_missing(name, absent),
        )
    return labels


def _check_size(subjects: int, visits: int) -> None:
    if subjects > MOST_SUBJECTS:
        raise InputError(f"There are {subjects:,} subjects, past the limit of {MOST_SUBJECTS:,}.")
    if visits > MOST_VISITS:
        raise _too_many_visits()


def _too_many_visits() -> InputError:
    return InputError(
        f"There are more than the limit of {MOST_VISITS} visits. "
        "Times must be scheduled visits that all subjects share."
    )
