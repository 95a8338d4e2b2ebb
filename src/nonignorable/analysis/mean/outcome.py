"""This module tells a binary outcome from a continuous one."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import cells
from nonignorable.analysis.columns.codes import is_spelt_like_a_code, suspected_codes
from nonignorable.analysis.columns.reader import Columns
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.files.statistical import NO_ANSWER
from nonignorable.messages import Message, Option
from nonignorable.names import NUMBER, fold, listed

_EVENTS = ("1", "yes", "y", "t")
#: An outcome with at most this many values may be a binary one with a few strays.
_FEW_VALUES = 6
_RARE = 0.05


class Outcome(NamedTuple):
    """Hold an outcome's values and, if it is binary, the value that is counted."""

    #: The outcome, NaN where missing. For a proportion it is 1 for the event and otherwise 0.
    values: Floats
    name: str
    #: The value that is counted; None for a mean.
    event: str | None = None
    #: Whether several answers are counted as not the event.
    has_other_answers: bool = False


def outcome_of_column(columns: Columns, name: str, event: object) -> Outcome:
    """Read a column as a binary outcome if it holds answers in words, and otherwise as numbers."""
    name = str(columns.find(name).name)
    column = columns.find(name)
    unread = cells.parse_numbers(column)[1] & ~columns.is_missing(name, is_outcome=True)
    if cells.texts_of(column[unread]).nunique() >= 2:
        labels = columns.labels(name, is_outcome=True)
        words = [label for label in labels.dropna().unique() if not re.fullmatch(NUMBER, label)]
        answers = event is not None or any(_spelling(word) in _EVENTS for word in words)
        if len(words) >= 2 and (answers or labels.nunique() == 2):
            columns.note_unused_codes([name])
            return _binary(columns, labels, name, event)
    return outcome_of_numbers(columns, columns.outcomes(name)[:, 0], name, event)


def outcome_of_numbers(columns: Columns, values: Floats, name: str, event: object) -> Outcome:
    """Take numbers as binary if they have two values or an event is named, and else as
    continuous.
    """
    distinct = pd.unique(values[~np.isnan(values)])
    if event is not None or len(distinct) == 2:
        return _binary(columns, _labels(values, distinct), name, event)
    if 2 < len(distinct) <= _FEW_VALUES:
        refuse_leftover_codes(columns, values, name)
        counts, strays = _strays(columns, _labels(values, distinct), name, [])
        if strays and counts[strays].sum() < _RARE * counts.sum():
            raise _not_binary(columns, name, counts, strays, "if they are real")
    if 2 < len(distinct) <= 4:
        columns.notes.append(
            Message(
                f"{name} takes only the values {listed(map(_spelling, np.sort(distinct)))}, and "
                "this is their mean. For a proportion, declare those that are no answer with ",
                Option("missing_codes"),
                ".",
            )
        )
    return Outcome(values, name)


def refuse_leftover_codes(columns: Columns, values: Floats, name: str) -> None:
    """Refuse a binary outcome that still has codes for no answer.

    Examples are 7 beside 1 and 2, or −1 beside 0 and 1; 7 beside 5 and 6 is no code.
    """
    distinct = pd.unique(values[~np.isnan(values)])
    plain = [value for value in distinct[:_FEW_VALUES] if not is_spelt_like_a_code(value)]
    if len(distinct) > _FEW_VALUES or len(plain) != 2:
        return
    if all(code < 0 or min(abs(plain - code)) > 2 for code in np.setdiff1d(distinct, plain)):
        counts, strays = _strays(
            columns, _labels(values, distinct), name, list(map(_spelling, plain))
        )
        if strays:
            raise _not_binary(columns, name, counts, strays, "if they are real")


def _labels(values: Floats, distinct: Floats) -> pd.Series:
    return pd.Series(values).map({value: cells.spelling_of(value) for value in distinct})


def _binary(columns: Columns, labels: pd.Series, name: str, event: object) -> Outcome:
    wanted = _EVENTS if event is None else (_spelling(event),)
    counts, strays = _strays(columns, labels, name, [*wanted, "no", "n"])
    events = [label for label in counts.index if _spelling(label) in wanted]
    if event is not None and len(counts) > 2:
        others = [v for v in counts.index if v not in events and not columns.is_real(name, v)]
        strays = _non_answers(columns, labels, name, others)
    if strays:
        raise _not_binary(columns, name, counts, strays, "to count them as not the event")
    if len(events) != 1:
        fault = "none is plainly the event" if event is None else f"never {event}"
        raise InputError(
            f"{name} takes the values {listed(sorted(labels.dropna().unique()))}, and {fault}. "
            "Name the one to count with ",
            Option("event"),
            ".",
        )
    if len(counts) > 2:
        rest = listed(sorted(set(counts.index) - set(events)))
        columns.notes.append(f"These values of {name} count as not the event: {rest}.")
    values = np.where(labels.isna(), np.nan, labels == events[0])
    return Outcome(values, name, events[0], labels.nunique() > 2)


def _strays(
    columns: Columns, labels: pd.Series, name: str, answers: list[str]
) -> tuple[pd.Series, list[str]]:
    """Count the values, and find those in doubt past two that are `answers` or the commonest."""
    counts = labels.value_counts()
    ranked = sorted(counts.index, key=lambda v: (_spelling(v) not in answers, -counts[v], v))
    return counts, [label for label in ranked[2:] if not columns.is_real(name, label)]


def _non_answers(columns: Columns, labels: pd.Series, name: str, others: list[str]) -> list[str]:
    """Find, among an event's many alternatives, those that may be no answer at all."""
    values = cells.parse_numbers(labels)[0]
    refuse_leftover_codes(columns, values, name)
    codes = set(map(cells.spelling_of, suspected_codes(values)))
    return [label for label in others if label in codes or NO_ANSWER.search(label)]


def _not_binary(
    columns: Columns, name: str, counts: pd.Series, strays: list[str], purpose: str
) -> InputError:
    # The value of an expression is in no column, so it can be real but cannot be declared missing.
    is_column = name in map(str, columns.frame.columns)
    missing = (" If those are no answer, give ", columns.missing.and_also(strays), ".")
    return InputError(
        f"{name} is mostly {' or '.join(sorted(set(counts.index) - set(strays))[:_FEW_VALUES])}, "
        f"but is {listed(strays, _FEW_VALUES)} in {counts[strays].sum():,} of {counts.sum():,} "
        "rows.",
        *(missing if is_column else ()),
        f" {purpose.capitalize()}, give ",
        columns.keeping(strays, [name]) if is_column else columns.real.and_also(strays),
        ".",
    )


def _spelling(value: object) -> str:
    return cells.canonical({"true": "1", "false": "0"}.get(fold(value), value))
