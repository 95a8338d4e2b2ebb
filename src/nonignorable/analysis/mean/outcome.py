"""Telling a binary outcome from a continuous one."""

import re
import shlex
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.codes import is_spelt_like_a_code
from nonignorable.analysis.columns import Columns, NotANumberError, as_list
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.names import NUMBER, fold, listed

_EVENTS = ("1", "yes", "y", "t")
#: An outcome with at most this many values may be a binary one with a few strays.
_FEW_VALUES = 6
_RARE = 0.05
#: A number, perhaps as the reader of labelled files spells it.
_CODE = rf"{NUMBER}( \(.*\))?"


class Outcome(NamedTuple):
    #: NaN where missing. For a proportion, 1 for the event and otherwise 0.
    values: Floats
    name: str
    #: The value that is counted; None for a mean.
    event: str | None = None
    #: Whether several answers are counted as not the event.
    has_other_answers: bool = False


def outcome_of_column(columns: Columns, name: str, event: object) -> Outcome:
    name = str(columns.find(name).name)
    try:
        return outcome_of_numbers(columns, columns.outcomes(name)[:, 0], name, event)
    except NotANumberError:
        labels = columns.outcome_labels(name)
        words = [label for label in labels.dropna().unique() if not re.fullmatch(_CODE, label)]
        answers = event is not None or any(_spelling(word) in _EVENTS for word in words)
        if len(words) < 2 or not (answers or labels.nunique() == 2):
            raise
    return _binary(columns, labels, name, event)


def outcome_of_numbers(columns: Columns, values: Floats, name: str, event: object) -> Outcome:
    distinct = pd.unique(values[~np.isnan(values)])
    if event is not None or len(distinct) == 2:
        return _binary(columns, _labels(values, distinct), name, event)
    if 2 < len(distinct) <= _FEW_VALUES:
        refuse_leftover_codes(columns, values, name)
        counts, strays = _strays(columns, _labels(values, distinct), [])
        if strays and counts[strays].sum() < _RARE * counts.sum():
            raise _not_binary(name, counts, strays, "if they are real")
    if 2 < len(distinct) <= 4:
        columns.notes.append(
            f"{name} takes only the values {listed(map(_spelling, np.sort(distinct)))}, and this "
            "is their mean. For a proportion, declare those that are no answer with --missing."
        )
    return Outcome(values, name)


def refuse_leftover_codes(columns: Columns, values: Floats, name: str) -> None:
    """Such as 7 beside 1 and 2, or −1 beside 0 and 1; but not 7 beside 5 and 6."""
    distinct = pd.unique(values[~np.isnan(values)])
    plain = [value for value in distinct[:_FEW_VALUES] if not is_spelt_like_a_code(value)]
    if len(distinct) > _FEW_VALUES or len(plain) != 2:
        return
    if all(code < 0 or min(abs(plain - code)) > 2 for code in np.setdiff1d(distinct, plain)):
        counts, strays = _strays(columns, _labels(values, distinct), list(map(_spelling, plain)))
        if strays:
            raise _not_binary(name, counts, strays, "if they are real")


def _labels(values: Floats, distinct: Floats) -> pd.Series:
    return pd.Series(values).map({value: f"{value:z.15g}" for value in distinct})


def _binary(columns: Columns, labels: pd.Series, name: str, event: object) -> Outcome:
    wanted = _EVENTS if event is None else (_spelling(event),)
    counts, strays = _strays(columns, labels, [*wanted, "no", "n"])
    events = [label for label in counts.index if _spelling(label) in wanted]
    if strays:
        raise _not_binary(name, counts, strays, "to count them as not the event")
    if len(events) != 1:
        fault = "none is plainly the event" if event is None else f"never {event}"
        raise InputError(
            f"{name} takes the values {listed(sorted(labels.dropna().unique()))}, and {fault}. "
            "Name the one to count with --event."
        )
    values = np.where(labels.isna(), np.nan, labels == events[0])
    return Outcome(values, name, events[0], labels.nunique() > 2)


def _strays(columns: Columns, labels: pd.Series, answers: list[str]) -> tuple[pd.Series, list[str]]:
    """Each value's count; and those not kept, past two that are `answers` or the commonest."""
    counts = labels.value_counts()
    ranked = sorted(counts.index, key=lambda v: (_spelling(v) not in answers, -counts[v], v))
    kept = set(map(_spelling, as_list(columns.keep_values)))
    return counts, [label for label in ranked[2:] if _spelling(label) not in kept]


def _not_binary(name: str, counts: pd.Series, strays: list[str], purpose: str) -> InputError:
    typed = shlex.join(strays[:_FEW_VALUES])
    return InputError(
        f"{name} is mostly {' or '.join(sorted(set(counts.index) - set(strays))[:_FEW_VALUES])}, "
        f"but is {listed(strays, _FEW_VALUES)} in {counts[strays].sum():,} of {counts.sum():,} "
        f"rows. If those are no answer, give --missing {typed}; {purpose}, give --keep {typed} (in "
        "Python, missing_codes and keep_values)."
    )


def _spelling(value: object) -> str:
    text = {"true": "1", "false": "0"}.get(fold(value), fold(value))
    return f"{float(text):z.15g}" if re.fullmatch(NUMBER, text) else text
