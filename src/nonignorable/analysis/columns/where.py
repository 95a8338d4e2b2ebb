"""Choosing rows by conditions such as PARAMCD=A, and leaving out people who were never asked.

A condition is never run as code.
"""

import operator
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import (
    canonical,
    cells_among,
    labelled_codes,
    parse_numbers,
    reasons_among,
)
from nonignorable.analysis.columns.covariates import read_dates
from nonignorable.analysis.columns.reader import Columns
from nonignorable.errors import InputError, Option
from nonignorable.estimators.arrays import Mask
from nonignorable.files.cells import Reasons, without_binary_noise
from nonignorable.files.statistical import NOT_ASKED
from nonignorable.names import NUMBER, fold, listed

_ORDERINGS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_DAY = r"\d{4}-\d\d-\d\d"
_OPERATOR = re.compile("!=|<=|>=|==|=|<|>")


class Condition(NamedTuple):
    """The three parts of a condition such as age>=60."""

    column: str
    symbol: str
    value: str


def as_conditions(where: str | Sequence[str]) -> list[str]:
    return [where] if isinstance(where, str) else list(where)


def parsed(text: str, names: Iterable[Hashable] = ()) -> Condition:
    """Split a condition at the operator that follows one of the `names`, or else at the first."""
    readings = [
        Condition(text[: found.start()].strip(), found[0], text[found.end() :].strip())
        for found in _OPERATOR.finditer(str(text))
        if text[: found.start()].strip()
    ]
    if not readings:
        raise InputError(
            f"Write a condition as COLUMN=VALUE, or with !=, <, <=, > or >=; got {text!r}."
        )
    known = set(map(fold, names))
    return next((reading for reading in readings if fold(reading.column) in known), readings[0])


def leaving_out(where: Sequence[str], column: Hashable, values: Iterable[str]) -> Option:
    """Give the option that adds, to the present conditions, that a column is none of `values`."""
    return Option("where", [*where, *(f"{column}!={value}" for value in values)])


def rows_where(columns: Columns, where: Sequence[str]) -> Mask:
    """Find the rows to keep. Values that one column must equal are alternatives."""
    keep = np.ones(len(columns.frame), bool)
    allowed = dict[Hashable, Mask]()
    conditions = [parsed(text, columns.frame.columns) for text in where]
    for name, symbol, value in conditions:
        if symbol == "!=":
            keep &= ~_equal_to(columns, name, value)
        elif symbol not in _ORDERINGS:
            column = columns.find(name).name
            allowed[column] = _equal_to(columns, name, value) | allowed.get(column, False)
    for rows in allowed.values():
        keep &= rows
    # Orderings come last, since the other rows may hold another kind of value.
    for condition in conditions:
        if condition.symbol in _ORDERINGS and keep.any():
            keep[keep] = _in_order(columns.on(columns.frame[keep]), condition)
    if where and not keep.any():
        raise InputError(f"No row has {' and '.join(where)}.")
    return keep


def _equal_to(columns: Columns, name: str, value: str) -> Mask:
    column = columns.find(name)
    if not value:
        rows = columns.labels(name).isna().to_numpy()
    elif (declared := reasons_among(columns.frame, column.name, [value])).any():
        rows = declared
    elif re.fullmatch(_DAY, value) and (dates := read_dates(columns, name)) is not None:
        rows = (dates.dt.strftime("%Y-%m-%d") == value).to_numpy()
    elif cells_among(column, [value]).any():
        # A value that is asked for by name is real, even if it is spelt NA or was declared missing.
        real = columns.real._replace(entries=(*columns.real.entries, (column.name, value)))
        labels = replace(columns, real=real, missing=columns.missing._replace(entries=()))
        spellings = labels.labels(name)
        rows = (spellings == value).to_numpy()
        rows = rows if rows.any() else cells_among(column, [value])
    else:
        # A file's decimal commas have become points.
        rows = cells_among(column, [value.replace(",", ".")])
    if not rows.any():
        found = columns.labels(name).fillna("").unique()
        raise InputError(
            f"{column.name} is never {value!r}. Its values are {listed(map(repr, found))}."
        )
    return rows


def _in_order(columns: Columns, condition: Condition) -> Mask:
    name, symbol, value = condition
    if (dates := read_dates(columns, name)) is not None:
        values = dates.dt.normalize() if re.fullmatch(_DAY, value) else dates
        limit = pd.to_datetime(value, format="ISO8601", errors="coerce", utc=True)
    else:
        is_number = re.fullmatch(NUMBER, canonical(value))
        limit = float(canonical(value)) if is_number else np.nan
        values = pd.Series(without_binary_noise(columns.numbers(name)) if is_number else [])
    if pd.isna(limit):
        raise InputError(
            f"{name}{symbol}{value} needs a number or, for dates, one written as year-month-day."
        )
    if unknown := values.isna().sum():
        columns.notes.append(
            f"{name} is missing in {unknown:,} rows, which do not meet {name}{symbol}{value}."
        )
    return _ORDERINGS[symbol](values, limit).to_numpy()


def account_for_missing(columns: Columns, name: Hashable, where: Sequence[str]) -> None:
    """Count an outcome's missing values by label, and refuse people who were never asked."""
    column = columns.find(name)
    codes = {float(code): code.label for code in labelled_codes(column)}
    if "reasons" not in columns.frame.attrs and not codes:
        return
    labels = Reasons.of(columns.frame, column.name)["label"]
    is_declared = columns.is_missing(name, is_outcome=True)
    is_missing = is_declared | labels.notna().to_numpy()
    if codes := {c: label for c, label in codes.items() if not columns.is_real(column.name, c)}:
        labels = labels.fillna(pd.Series(parse_numbers(column)[0], column.index).map(codes))
    declared = columns.missing.values_for(None, column.name)
    doubtful = labels[~(is_declared | reasons_among(columns.frame, column.name, declared))].dropna()
    if unasked := [label for label in doubtful.unique() if NOT_ASKED.search(label)]:
        raise InputError(
            f"{column.name} is {listed(map(repr, unasked))} in {doubtful.isin(unasked).sum():,} "
            "rows. People who were never asked are no nonrespondents, so leave them out with ",
            leaving_out(where, column.name, unasked),
            ". If they do have a value, count them as missing with ",
            columns.missing.and_also(unasked),
            ".",
        )
    if len(counts := labels[is_missing].value_counts()):
        said = listed(f"{count:,} as {label!r}" for label, count in counts.items())
        columns.notes.append(f"Of the missing values of {column.name}, the file labels {said}.")
