"""This module reads an outcome and a matrix of covariates from a data frame, by a formula."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.covariates import read_covariate
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.reasons import account_for_missing
from nonignorable.analysis.formulas import terms as syntax
from nonignorable.analysis.formulas.matrix import evaluate
from nonignorable.analysis.mean.gaps import admit_gaps
from nonignorable.analysis.mean.outcome import (
    Outcome,
    outcome_of_column,
    outcome_of_numbers,
    refuse_leftover_codes,
)
from nonignorable.analysis.mean.sample import Covariates, check_size
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.messages import Option
from nonignorable.names import listed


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
