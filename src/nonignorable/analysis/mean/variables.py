"""Reading a continuous or binary outcome and its covariates, by a formula or from arrays."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis import formulas as syntax
from nonignorable.analysis.columns import cells
from nonignorable.analysis.columns.cells import parse_numbers
from nonignorable.analysis.columns.covariates import incomplete, read_covariate
from nonignorable.analysis.columns.reader import Columns, is_spelt_like_a_code, suspected_codes
from nonignorable.analysis.columns.where import account_for_missing
from nonignorable.analysis.formulas import evaluate
from nonignorable.analysis.mean.sample import Covariates, check_size
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.files.cells import as_pandas
from nonignorable.files.statistical import NO_ANSWER
from nonignorable.names import NUMBER, fold, listed

_EVENTS = ("1", "yes", "y", "t")
#: An outcome with at most this many values may be a binary one with a few strays.
_FEW_VALUES = 6
_RARE = 0.05


class Outcome(NamedTuple):
    """An outcome's values and, if it is binary, the value that is counted."""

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


def read_formula(
    columns: Columns,
    formula: str,
    reserved: Iterable[Hashable],
    event: object,
    mark_gaps: bool,
    where: Sequence[str],
) -> tuple[Outcome, Covariates]:
    """Read the formula's outcome and covariates.

    A dot in it does not stand for the `reserved` columns.
    """
    frame = columns.frame
    check_size(len(frame), 1)
    left, right = syntax.sides_of(formula, frame)
    outcome_terms = syntax.outcome_terms(left)
    for name in syntax.variables_of(outcome_terms):
        account_for_missing(columns, name, where)
    outcome = _outcome(columns, outcome_terms, event)
    outcomes = {columns.find(name).name for name in syntax.variables_of(outcome_terms)}
    terms = syntax.covariate_terms(right, frame, outcomes | set(reserved))

    variables = {}
    for name in syntax.variables_of(terms):
        # A change may be modelled on where it started.
        if outcomes == {columns.find(name).name}:
            raise InputError(f"{name} is on both sides of the formula.")
        variables[name] = read_covariate(columns, name, syntax.declared_kind(name, terms))
    if not variables:
        raise InputError("The formula has no covariate, and the proxy needs at least one.")
    table = pd.DataFrame(variables, copy=False)
    gaps = {name: rows.to_numpy() for name, rows in table.isna().items() if rows.any()}
    for name, rows in gaps.items():
        admit_gaps(columns, name, rows, outcome.values, mark_gaps)
    factors = {name: v for name, v in variables.items() if isinstance(v, pd.Categorical)}
    for name, values in factors.items():
        _refuse_unseen_levels(values, outcome.values, name)
    # Any value will do in a gap, since the columns that it enters are emptied again.
    z, names, sizes = evaluate(terms, table.ffill().bfill() if gaps else table, frame, check_size)
    for term, end, size in zip(terms[1:], np.cumsum(sizes), sizes, strict=True):
        for name in gaps.keys() & syntax.variables_of([term]):
            z[gaps[name], end - size : end] = np.nan
    return outcome, Covariates(z, names, [str(term) for term in terms][1:], factors)


def _outcome(columns: Columns, terms: Any, event: object) -> Outcome:
    names = syntax.variables_of(terms)
    if len(terms) != 1 or not names:
        raise InputError("The formula must have exactly one outcome before the ~.")
    if [factor.expr for factor in terms[0].factors] == names[:1]:
        return outcome_of_column(columns, names[0], event)
    if re.search(r"""[=!]=\s*['"]""", str(terms)):
        raise InputError(
            f"To count a label, write {names[0]} before the ~, and give it as ",
            Option("event"),
            ".",
        )
    parts = np.column_stack([columns.numbers(name, is_outcome=True) for name in names])
    columns.note_unused_codes(names)
    seen = ~np.isnan(parts.sum(axis=1))
    for name, part in zip(names, parts.T, strict=True):
        refuse_leftover_codes(columns, part, name)
    table = pd.DataFrame(parts[seen], columns=names)
    values, (name, *more), _ = evaluate(terms, table, columns.frame[seen], check_size)
    if more:
        raise InputError(f"The outcome {terms} has more than one column.")
    name = name[2:-1] if name.startswith("I(") else name
    outcome = np.full(len(seen), np.nan)
    outcome[seen] = values[:, 0]
    return outcome_of_numbers(columns, outcome, name, event)


def _refuse_unseen_levels(values: pd.Categorical, outcome: Floats, name: str) -> None:
    unseen = set(values.categories) - set(values[~np.isnan(outcome)].dropna().unique())
    if 0 < len(unseen) < len(values.categories):
        raise InputError(
            f"Column {name} has a category seen only among nonrespondents: "
            f"{listed(sorted(unseen))}. Nothing predicts the outcome there, so merge it with "
            "another category."
        )


def frame_of(outcome: ArrayLike, covariates: ArrayLike) -> pd.DataFrame:
    """Put the covariates in a data frame, and after them a column named "outcome"."""
    labelled = [
        values for values in (outcome, covariates) if isinstance(values, pd.Series | pd.DataFrame)
    ]
    if len(labelled) == 2 and not labelled[0].index.equals(labelled[1].index):
        raise InputError("The outcome and the covariates have different indexes. Align them first.")
    if np.ndim(outcome) != 1 or np.ndim(covariates) not in (1, 2):
        raise InputError("The outcome must have one dimension, and the covariates one or two.")
    table = as_pandas(covariates) if np.ndim(covariates) == 2 else pd.DataFrame(covariates)
    y = pd.Series(outcome)
    check_size(*table.shape)
    if len(table) != len(y) or table.shape[1] == 0:
        raise InputError(
            f"There are {len(y)} outcomes, but the covariates have shape {table.shape}."
        )
    table = table.rename(columns=lambda name: "covariate" if name == "outcome" else str(name))
    return table.assign(outcome=y.array).set_axis(labelled[0].index if labelled else table.index)


def read_arrays(columns: Columns, event: object, mark_gaps: bool) -> tuple[Outcome, Covariates]:
    """Read the outcome and the covariates from a frame that `frame_of` made."""
    outcome = outcome_of_column(columns, "outcome", event)
    names = list(columns.frame)[:-1]
    # By position, since two columns may have one name.
    singles = (columns.on(columns.frame.iloc[:, [k]]) for k in range(len(names)))
    z = np.empty((len(outcome.values), len(names)))
    for k, (name, column) in enumerate(zip(names, singles, strict=True)):
        z[:, k] = column.numbers(name)
        if (absent := np.isnan(z[:, k])).any():
            admit_gaps(column, name, absent, outcome.values, mark_gaps)
    return outcome, Covariates(z, names, names, {})


def admit_gaps(
    columns: Columns, name: Hashable, gaps: Mask, outcome: Floats, allowed: bool
) -> None:
    """Note a covariate's gaps if the user has allowed them, and otherwise refuse them."""
    if gaps.all():
        raise InputError(f"The covariate {name} is missing in every row.")
    unseen = int(np.isnan(outcome[gaps]).sum())
    if not allowed:
        advice = Message(
            f"Of those, {unseen:,} are nonrespondents. Dropping the rows could bias the result, so "
            "keep them with ",
            Option("mark_gaps", True),
            ", or leave the covariate out.",
        )
        raise incomplete(columns, name, gaps, advice)
    is_text = not np.isfinite(parse_numbers(columns.find(name)[~gaps][:100])[0]).any()
    columns.notes.append(
        Message(
            f"{name} is missing for {gaps.sum() - unseen:,} respondents, who count but do not "
            f"shape the proxy, and for {unseen:,} nonrespondents, who are taken to be like the "
            "others.",
            columns.hint_if_read_as_missing(name, gaps) if is_text else "",
        )
    )
