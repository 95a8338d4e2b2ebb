"""From a data frame and a formula to an outcome and a matrix of covariates."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError

from nonignorable.analysis.columns import Columns, rows_named
from nonignorable.analysis.covariates import incomplete, read_covariate
from nonignorable.analysis.mean import terms as syntax
from nonignorable.analysis.mean.gaps import gap_advice, with_gaps_marked, with_stand_ins
from nonignorable.analysis.mean.outcome import Outcome, outcome_of_column, outcome_of_numbers
from nonignorable.analysis.mean.sample import Covariates, check_size
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import listed


def read_formula(
    columns: Columns, formula: str, reserved: Iterable[Hashable], event: object, mark_gaps: bool
) -> tuple[Outcome, Covariates]:
    """A dot does not stand for the `reserved` columns."""
    frame = columns.frame
    check_size(len(frame), 1)
    left, tilde, right = syntax.normalised(formula, frame).partition("~")
    if not (left.strip() and tilde and right.strip()):
        raise InputError(f"The formula must look like 'y ~ a + b'; got {formula!r}.")
    outcome_terms = syntax.outcome_terms(left)
    outcome = _outcome(columns, outcome_terms, event)
    outcomes = {columns.find(name).name for name in syntax.variables_of(outcome_terms)}
    terms = syntax.covariate_terms(right, frame, outcomes | set(reserved))

    variables, gaps = {}, {}
    for name in syntax.variables_of(terms):
        # A change may be modelled on where it started.
        if outcomes == {columns.find(name).name}:
            raise InputError(f"{name} is on both sides of the formula.")
        declared = re.search(rf"\bC\(\s*`?{re.escape(name)}`?\s*[,)]", right) is not None
        values = read_covariate(columns, name, declared)
        if isinstance(values, pd.Categorical):
            _refuse_unseen_levels(values, outcome.values, name)
        if (absent := np.asarray(pd.isna(values))).any():
            if not mark_gaps:
                raise incomplete(columns, name, absent, gap_advice(absent, outcome))
            values, gaps[name] = with_stand_ins(values, absent, name), absent
        variables[name] = values
    if not variables:
        raise InputError("The formula has no covariate, and the proxy needs at least one.")
    z, names, uses = _evaluate(terms, variables, frame, np.ones(len(frame), dtype=bool))
    covariates = Covariates(z, names, [str(term) for term in terms][1:])
    return outcome, with_gaps_marked(covariates, uses, gaps, outcome, columns.notes)


def _outcome(columns: Columns, terms: Any, event: object) -> Outcome:
    names = syntax.variables_of(terms)
    if len(terms) != 1 or not names:
        raise InputError("The formula must have exactly one outcome before the ~.")
    if [factor.expr for factor in terms[0].factors] == names[:1]:
        return outcome_of_column(columns, names[0], event)
    parts = columns.outcomes(*names)
    seen = ~np.isnan(parts.sum(axis=1))
    values, (name, *more), _ = _evaluate(
        terms, dict(zip(names, parts.T, strict=True)), columns.frame, seen
    )
    if more:
        raise InputError(f"The outcome {terms} has more than one column.")
    name = name[2:-1] if name.startswith("I(") else name
    return outcome_of_numbers(columns, np.where(seen, values[:, 0], np.nan), name, event)


def _refuse_unseen_levels(values: pd.Categorical, outcome: Floats, name: str) -> None:
    unseen = set(values.categories) - set(values[~np.isnan(outcome)].dropna().unique())
    if 0 < len(unseen) < len(values.categories):
        raise InputError(
            f"Column {name} has a category seen only among nonrespondents: "
            f"{listed(sorted(unseen))}. Nothing predicts the outcome there, so merge it with "
            "another category."
        )


def _evaluate(
    terms: Any, variables: dict[str, Any], frame: pd.DataFrame, needed: Mask
) -> tuple[Floats, list[str], list[list[str]]]:
    """The columns but the intercept, their names, and the variables that each uses.

    They must be finite in the `needed` rows.
    """
    try:
        with np.errstate(all="ignore"):
            # Sparse until its size is known, since interactions can multiply it.
            matrix = terms.get_model_matrix(
                pd.DataFrame(variables),
                na_action="ignore",
                output="sparse",
                context=syntax.FUNCTIONS,
            )
    except (FormulaicError, ValueError, TypeError) as error:
        raise InputError(
            f"The formula cannot be evaluated: {str(error).splitlines()[0]} NumPy's functions are "
            "there as np.sin and the like, and C() makes categories."
        ) from error
    skipped = int(str(terms[0]) == "1")
    names = list(matrix.model_spec.column_names)[skipped:]
    check_size(len(frame), len(names))
    values = matrix[:, skipped:].toarray().astype(float, copy=False)
    for name, column in zip(names, values.T, strict=True):
        if (undefined := needed & ~np.isfinite(column)).any():
            raise InputError(f"{name} is not finite in {rows_named(frame.iloc[:, 0], undefined)}.")
    spec = matrix.model_spec
    uses = [syntax.variables_of([term]) for term, own in spec.term_indices.items() for _ in own]
    return values, names, uses[skipped:]
