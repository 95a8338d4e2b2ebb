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
        words = [label for label in labels.dropna().unique() if not re.match(NUMBER, label)]
        answers = event is not None or any(_spelling(word) in _EVENTS for word in words)
        if len(words) < 2 or not (answers or labels.nunique() == 2):
            raise
    return _binary(columns, labels, name, event)


def outcome_of_numbers(columns: Columns, values: Floats, name: str, event: object) -> Outcome:
    distinct = pd.unique(values[~np.isnan(values)])
    if event is None and not 1 < len(distinct) <= _FEW_VALUES:
        return Outcome(values, name)
    labels = pd.Series(values).map({value: f"{value:z.15g}" for value in distinct})
    if event is not None or len(distinct) == 2:
        return _binary(columns, labels, name, event)
    plain = distinct[[not is_spelt_like_a_code(value) for value in distinct]]
    # Such as 7 beside 1 and 2, or −1 beside 0 and 1; but not 7 beside 5 and 6.
    coded = len(plain) == 2 and all(
        value < 0 or np.abs(plain - value).min() > 2 for value in np.setdiff1d(distinct, plain)
    )
    counts, strays = _strays(columns, labels, list(map(_spelling, plain)) if coded else [])
    if strays and (coded or counts[strays].sum() < _RARE * counts.sum()):
        raise _not_binary(name, counts, strays, "for the mean of all its values")
    if len(distinct) <= 4:
        columns.notes.append(
            f"{name} takes only the values {listed(sorted(counts.index, key=float))}, and this is "
            "their mean. For a proportion, declare those that are no answer with --missing."
        )
    return Outcome(values, name)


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
