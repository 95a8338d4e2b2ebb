"""Reading the covariates of a trial's subjects."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis import formulas as syntax
from nonignorable.analysis.columns.covariates import Kind, read_covariate
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.formulas import evaluate
from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import PLACE, Records, TrialLayout
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.names import fold, listed

MOST_COLUMNS = 200
_FEW_VALUES = 8
#: The right side of a formula, or the names of columns.
Terms = str | Sequence[str] | None


class SubjectCovariates(NamedTuple):
    """The covariates as a matrix with a row for each subject, and their names."""

    values: Floats
    names: list[str]
    #: The terms as the user named them. A term may have many columns.
    terms: list[str]
    #: The variables that are categories, and have a coefficient at every visit.
    factors: dict[str, pd.Categorical]
    #: How many of the last columns have one coefficient for all visits, and their terms.
    constants: int = 0
    constant_terms: tuple[str, ...] = ()

    def of_rows(self, rows: Integers) -> "SubjectCovariates":
        factors = {name: values[rows] for name, values in self.factors.items()}
        return self._replace(values=self.values[rows], factors=factors)


def read_covariates(
    data: TrialData,
    layout: TrialLayout,
    by_visit: Terms,
    constant: Terms,
    baseline: tuple[str, Floats] | None,
) -> SubjectCovariates:
    """Read the baseline, the covariates with a coefficient at each visit, and the constant ones."""

    def read(given: Terms) -> SubjectCovariates:
        if given is None or not len(given):
            return SubjectCovariates(np.empty((len(data.arm), 0)), [], [], {})
        formula = given if isinstance(given, str) else " + ".join(map(_quoted, given))
        return _from_formula(data, layout, formula, baseline and baseline[0])

    found, fixed = read(by_visit), read(constant)
    if baseline is not None:
        name, values = baseline
        # The baseline may be listed among the covariates too.
        others = [k for k, column in enumerate(found.names) if fold(column) != fold(name)]
        terms = [term for term in found.terms if fold(term) != fold(name)]
        # Listed among the constant ones, it has one slope for all visits.
        first = [] if fold(name) in map(fold, fixed.names) else [name]
        found = found._replace(
            values=np.column_stack([*[values] * len(first), found.values[:, others]]),
            names=[*first, *(found.names[k] for k in others)],
            terms=[*first, *terms],
        )
    if twice := set(map(fold, found.terms)) & set(map(fold, fixed.terms)):
        raise InputError(f"{listed(twice)} cannot be both a covariate by visit and a constant one.")
    _check_columns(len(found.names) + len(fixed.names))
    return found._replace(
        values=np.column_stack([found.values, fixed.values]),
        names=found.names + fixed.names,
        constants=len(fixed.names),
        constant_terms=tuple(fixed.terms),
    )


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"\w+\(.*\)", name) else f"`{name}`"


def _from_formula(
    data: TrialData, layout: TrialLayout, formula: str, baseline: str | None
) -> SubjectCovariates:
    columns, records = data.columns, data.records
    formula = syntax.normalised(formula.strip().removeprefix("~"), columns.frame)
    # Of several identifiers, those before the last, such as a site, may well be covariates.
    roles = [
        *layout.identifiers[-1:],
        layout.time,
        layout.outcome,
        layout.arm,
        *(layout.visits or ()),
    ]
    reserved = {columns.find(name).name for name in roles if name is not None}
    terms = syntax.covariate_terms(formula, columns.frame, reserved)
    variables = {}
    for name in syntax.variables_of(terms):
        if columns.find(name).name in reserved and fold(name) != fold(baseline):
            raise InputError(
                f"{name} is the subject, arm, visit or outcome, so it cannot be a covariate. Each "
                "arm and covariate already has its own effect at every visit."
            )
        variables[name] = _variable(columns, records, name, syntax.declared_kind(name, terms))
    for name in syntax.variables_of([term for term in terms if _has_several(term)]):
        if _is_the_arm(variables[name], data.arm):
            raise InputError(
                f"{name} follows from the arm, or the arm from it, so it cannot be a covariate. In "
                "an interaction it would give the effect where the other variable is 0."
            )
    table = pd.DataFrame(variables, pd.RangeIndex(len(records.y)))
    subjects = pd.DataFrame({"": 0}, pd.Index(records.subjects, name="subject"))
    values, names, _ = evaluate(terms, table, subjects, lambda _, size: _check_columns(size))
    factors = {name: v for name, v in variables.items() if isinstance(v, pd.Categorical)}
    return SubjectCovariates(values, names, [str(term) for term in terms][1:], factors)


def _has_several(term: Any) -> bool:
    """Say whether a term joins variables. One that does not is caught by the design's rank."""
    return len(syntax.variables_of([term])) > 1


def _is_the_arm(values: Any, arm: Integers) -> bool:
    """Say whether a variable is constant in each arm, or has a few values that each lie in one."""
    kinds, pairs = len(set(values)), len(set(zip(values, arm, strict=True)))
    return kinds > 1 and (pairs == arm.max() + 1 or pairs == kinds <= len(arm) / 4)


def _variable(columns: Columns, records: Records, name: str, kind: Kind) -> Any:
    by_row = read_covariate(columns, name, kind)
    values = records.per_subject(by_row, name)
    if (absent := values.isna().to_numpy()).any():
        raise InputError(
            f"The covariate {name} is missing for: {listed(records.subjects[absent])}.",
            columns.hint_if_read_as_missing(name, np.asarray(pd.isna(by_row))),
            " Fill it in, or leave it out. Leaving out those subjects would change the population.",
        )
    if isinstance(by_row, pd.Categorical):
        return values.array
    count = values.nunique()
    if (
        kind is None
        and count > 2
        and (values % 1 == 0).all()
        and (count <= _FEW_VALUES or PLACE.search(fold(name)))
    ):
        columns.notes.append(
            f"{name} is taken as a number. If it names categories, write C({name})."
        )
    return values.to_numpy()


def _check_columns(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The covariates make {columns:,} columns, past the limit of {MOST_COLUMNS}."
        )
