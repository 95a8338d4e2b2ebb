"""The data of a sensitivity analysis, and whether the model can be fitted to them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns import Columns
from nonignorable.analysis.degeneracy import first_dependent, refuse_binary
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group

MOST_ROWS = 5_000_000
MOST_COLUMNS = 200
MOST_CELLS = 100_000_000
MOST_SPLINE_ROWS = 200_000
#: Below this φ, the hot deck's division by φ magnifies the gaps between donors.
LEAST_SPLINE_PHI = 0.01
_SPARE_RESPONDENTS = 10
_LEAST_NONRESPONDENTS = 3


class Sample(NamedTuple):
    #: NaN where missing.
    outcome: Floats
    covariates: Floats
    outcome_name: str
    covariate_names: list[str]
    #: The covariates as the user named them; a term may have many columns.
    terms: list[str]

    @property
    def missing(self) -> Mask:
        return np.isnan(self.outcome)


def sample_from_arrays(
    outcome: ArrayLike, covariates: ArrayLike, columns_of: Callable[[pd.DataFrame], Columns]
) -> Sample:
    labelled = [
        values for values in (outcome, covariates) if isinstance(values, pd.Series | pd.DataFrame)
    ]
    if len(labelled) == 2 and not labelled[0].index.equals(labelled[1].index):
        raise InputError("The outcome and the covariates have different indexes. Align them first.")
    if np.ndim(outcome) != 1 or np.ndim(covariates) not in (1, 2):
        raise InputError("The outcome must have one dimension, and the covariates one or two.")
    y = columns_of(pd.Series(outcome, name="outcome").to_frame()).outcomes("outcome")[:, 0]
    table = pd.DataFrame(covariates)
    check_size(*table.shape)
    if len(table) != len(y) or table.shape[1] == 0:
        raise InputError(
            f"There are {len(y)} outcomes, but the covariates have shape {table.shape}."
        )
    z = np.column_stack(
        [columns_of(column.to_frame()).numbers(name) for name, column in table.items()]
    )
    for name, absent in zip(table.columns, np.isnan(z).sum(axis=0), strict=True):
        if absent:
            raise InputError(
                f"Covariate {name} is missing in {absent:,} rows; it must be complete."
            )
    names = [str(name) for name in table.columns]
    return Sample(y, z, "outcome", names, names)


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} covariate columns is past the limits: {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS} columns and {MOST_CELLS:,} cells."
        )


def bayes_obstacle(nonrespondents: int) -> str:
    """Why the Bayesian method does not apply; empty if it does."""
    if nonrespondents < _LEAST_NONRESPONDENTS:
        return (
            f"needs at least {_LEAST_NONRESPONDENTS} nonrespondents, and there are {nonrespondents}"
        )
    return ""


def spline_obstacle(rows: int, nonrespondents: int, phis: Iterable[float] = ()) -> str:
    if rows > MOST_SPLINE_ROWS:
        return f"is limited to {MOST_SPLINE_ROWS:,} rows, and there are {rows:,}"
    if any(0 < phi < LEAST_SPLINE_PHI for phi in phis):
        return f"needs φ = 0 or φ ≥ {LEAST_SPLINE_PHI}"
    return bayes_obstacle(nonrespondents)


def obstacle(method: str, sample: Sample, phis: Iterable[float]) -> str:
    """A sentence on why `method` does not apply; empty if it does."""
    rows, nonrespondents = len(sample.outcome), int(sample.missing.sum())
    found = {
        "bayes": bayes_obstacle(nonrespondents),
        "spline": spline_obstacle(rows, nonrespondents, phis),
    }
    return f"{method} {found[method]}." if found.get(method) else ""


def check_outcome(sample: Sample) -> None:
    seen = sample.outcome[~sample.missing]
    if len(seen) == 0:
        raise InputError(f"There is no respondent: {sample.outcome_name} is missing in every row.")
    if len(seen) < 3:
        check_model(sample)
    refuse_binary(seen, sample.outcome_name)


def check_model(sample: Sample) -> None:
    """The regression of the outcome on the covariates must be defined, and not exact."""
    seen = np.column_stack([sample.covariates, sample.outcome])[~sample.missing]
    needed = len(sample.covariate_names) + _SPARE_RESPONDENTS
    if len(seen) < needed:
        raise InputError(
            f"The model needs at least {needed} respondents, and there are {len(seen)}."
        )
    for name, spread in zip(sample.covariate_names, np.ptp(seen, axis=0), strict=False):
        if spread == 0:
            raise InputError(f"The covariate {name} is constant among respondents. Leave it out.")
    dependent = first_dependent(Group.of(seen).covariance)
    if dependent == len(sample.covariate_names):
        raise InputError(
            f"{sample.outcome_name} is an exact linear function of the covariates, so its missing "
            "values can be computed and no assumption about them matters."
        )
    if dependent is not None:
        raise InputError(
            f"Among respondents, the covariate {sample.covariate_names[dependent]} duplicates "
            "another, or is a linear combination of others. Leave it out."
        )
