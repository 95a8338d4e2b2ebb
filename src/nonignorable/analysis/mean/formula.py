"""From a data frame and a formula to an outcome and a matrix of covariates."""

import ast
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError

from nonignorable.analysis.columns import (
    MissingCodes,
    as_labels,
    as_numbers,
    find_column,
    looks_numeric,
    rows_named,
)
from nonignorable.analysis.mean.sample import MOST_COLUMNS, Sample, check_size
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import OTHER_COLUMNS, fold, listed


class Modelled(NamedTuple):
    sample: Sample
    notes: list[str]


def sample_from_formula(frame: pd.DataFrame, formula: str, missing_codes: MissingCodes) -> Modelled:
    check_size(len(frame), 1)
    formula = _quote_names(unicodedata.normalize("NFC", formula), frame)
    if formula.count("~") != 1:
        raise InputError(f"The formula must look like 'y ~ a + b'; got {formula!r}.")
    left, right = formula.split("~")
    outcome_terms = _parse(f"0 + {left}", formula)
    outcome, outcome_name = _outcome(frame, outcome_terms, missing_codes)
    outcomes = {fold(name) for name in _variables(outcome_terms)}
    right = _expand_dot(right, frame, outcomes, formula)
    terms = _parse(f"{right} + 1", formula)

    variables, notes = {}, []
    for name in _variables(terms):
        if fold(name) in outcomes:
            raise InputError(f"{name} is on both sides of the formula.")
        declared = re.search(rf"\bC\(\s*`?{re.escape(name)}`?\s*[,)]", right) is not None
        variables[name], note = _covariate(
            find_column(frame, name), declared, outcome, missing_codes
        )
        notes += note
    if not variables:
        raise InputError("The formula has no covariate, and the proxy needs at least one.")
    covariates, names = _evaluate(terms, variables, frame, np.ones(len(frame), dtype=bool))
    return Modelled(Sample(outcome, covariates, outcome_name, names), notes)


def _quote_names(formula: str, frame: pd.DataFrame) -> str:
    """Put backticks round any column name with spaces or dots that stands there without them."""
    names = {unicodedata.normalize("NFC", str(name)) for name in frame.columns}
    awkward = [name for name in names if re.fullmatch(r"\w+([ .]+\w+)+", name)]
    pattern = "|".join(
        ["`[^`]*`", *(rf"\b{re.escape(n)}\b" for n in sorted(awkward, key=len)[::-1])]
    )
    return re.sub(pattern, lambda found: f"`{found[0].strip('`')}`", formula, flags=re.IGNORECASE)


def _expand_dot(right: str, frame: pd.DataFrame, outcomes: set[str], formula: str) -> str:
    """Spell out ".", with each name as the formula spells it, so that subtracting one works."""
    signless = re.sub(r"`[^`]*`|-", lambda found: "+" if found[0] == "-" else found[0], right)
    named = _variables(_parse(OTHER_COLUMNS.sub("1", signless), formula))
    spellings = {find_column(frame, name).name: name for name in named}
    others = [spellings.get(c, c) for c in frame.columns if fold(c) and fold(c) not in outcomes]
    return OTHER_COLUMNS.sub(lambda _: f"({' + '.join(f'`{c}`' for c in others)})", right)


def _parse(side: str, formula: str) -> Any:
    try:
        terms: Any = Formula(side)
        if not isinstance(terms, SimpleFormula):
            raise SyntaxError("It has more than one part.")
        _variables(terms)
    except (FormulaicError, SyntaxError) as error:
        raise InputError(
            f"The formula {formula!r} cannot be read: {str(error).splitlines()[0]} "
            "Put a column name with unusual characters between backticks."
        ) from error
    return terms


def _variables(terms: Any) -> list[str]:
    """The columns used. Formulaic's own list leaves out those inside poly() and the like."""
    names = set()
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.add(factor.expr)
        elif factor.eval_method.value == "python":
            names.update(re.findall("`([^`]*)`", factor.expr))
            nodes = list(ast.walk(ast.parse(re.sub("`[^`]*`", "np", factor.expr))))
            called = {node.func for node in nodes if isinstance(node, ast.Call)}
            used = {n.id for n in nodes if isinstance(n, ast.Name) and n not in called}
            names.update(used - {"np", "contr", "Treatment", "Sum", "Helmert", "Poly", "Diff"})
    return sorted(names)


def _outcome(frame: pd.DataFrame, terms: Any, missing_codes: MissingCodes) -> tuple[Floats, str]:
    columns = {name: find_column(frame, name) for name in _variables(terms)}
    if len(terms) != 1 or not columns:
        raise InputError("The formula must have exactly one outcome before the ~.")
    variables = {name: as_numbers(column, missing_codes) for name, column in columns.items()}
    seen = ~np.isnan(sum(variables.values(), start=np.zeros(len(frame))))
    values, (name, *more) = _evaluate(terms, variables, frame, seen)
    if more:
        raise InputError(f"The outcome {terms} has more than one column.")
    return np.where(seen, values[:, 0], np.nan), str(
        columns[name].name if name in columns else name
    )


def _covariate(
    column: pd.Series, declared_categorical: bool, outcome: Floats, missing_codes: MissingCodes
) -> tuple[Any, list[str]]:
    """The column's values, and what the reader should be told of them."""
    numeric = not declared_categorical and looks_numeric(column)
    try:
        values = as_numbers(column) if numeric else as_labels(column)
    except InputError as error:
        cause = str(error).partition(" Correct it")[0]
        raise InputError(
            f"{cause} Correct it or, for categories, write C({column.name})."
        ) from None
    absent = np.asarray(pd.isna(values))
    if absent.any():
        raise InputError(
            f"The covariate {column.name} is missing in {absent.sum():,} of {len(column):,} rows "
            f"({rows_named(column, absent)}). Covariates must be complete: leave it out of the "
            "formula, or fill it in first."
        )
    if numeric:
        coded = np.isnan(as_numbers(column, missing_codes)).sum()
        note = f"{column.name} has a missing code of the outcome in {coded} rows, used as a number."
        return values, [note] * bool(coded)
    categories = _as_categories(pd.Series(values), outcome, str(column.name))
    note = f"{column.name} is taken as categories: {listed(categories.categories, 6)}."
    return categories, [note] * (not declared_categorical)


def _as_categories(labels: pd.Series, outcome: Floats, name: str) -> pd.Categorical:
    levels = set(labels.unique())
    if not 1 < len(levels) <= MOST_COLUMNS:
        raise InputError(f"{name} has {len(levels):,} categories; it needs 2 to {MOST_COLUMNS}.")
    unseen = levels - set(labels[~np.isnan(outcome)].unique())
    if unseen and unseen != levels:
        raise InputError(
            f"Column {name} has a category seen only among nonrespondents: "
            f"{listed(sorted(unseen))}. Nothing predicts the outcome there, so merge it with "
            "another category."
        )
    return pd.Categorical(labels)


def _evaluate(
    terms: Any, variables: dict[str, Any], frame: pd.DataFrame, needed: Mask
) -> tuple[Floats, list[str]]:
    """The columns other than the intercept, which must be finite in the `needed` rows."""
    try:
        with np.errstate(all="ignore"):
            # Sparse until its size is known, since interactions can multiply it.
            matrix = terms.get_model_matrix(
                pd.DataFrame(variables), na_action="ignore", output="sparse", context={}
            )
    except (FormulaicError, ValueError, TypeError) as error:
        raise InputError(
            f"The formula cannot be evaluated: {str(error).splitlines()[0]}"
        ) from error
    skipped = int(str(terms[0]) == "1")
    names = list(matrix.model_spec.column_names)[skipped:]
    check_size(len(frame), len(names))
    values = matrix[:, skipped:].toarray().astype(float, copy=False)
    for name, column in zip(names, values.T, strict=True):
        if (undefined := needed & ~np.isfinite(column)).any():
            raise InputError(f"{name} is not finite in {rows_named(frame.iloc[:, 0], undefined)}.")
    return values, names
