"""The data of a sensitivity analysis, and whether the model can be fitted to them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns import MissingCodes, as_numbers
from nonignorable.analysis.options import first_dependent, refuse_binary
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group

MOST_ROWS = 5_000_000
MOST_COLUMNS = 200
MOST_CELLS = 100_000_000
MOST_SPLINE_ROWS = 200_000
_SPARE_RESPONDENTS = 10
_LEAST_NONRESPONDENTS = 3


class Sample(NamedTuple):
    #: NaN where missing.
    outcome: Floats
    covariates: Floats
    outcome_name: str
    covariate_names: list[str]

    @property
    def missing(self) -> Mask:
        return np.isnan(self.outcome)


def sample_from_arrays(
    outcome: ArrayLike, covariates: ArrayLike, missing_codes: MissingCodes
) -> Sample:
    labelled = [
        values for values in (outcome, covariates) if isinstance(values, pd.Series | pd.DataFrame)
    ]
    if len(labelled) == 2 and not labelled[0].index.equals(labelled[1].index):
        raise InputError("The outcome and the covariates have different indexes. Align them first.")
    if np.ndim(outcome) != 1 or np.ndim(covariates) not in (1, 2):
        raise InputError("The outcome must have one dimension, and the covariates one or two.")
    y = as_numbers(pd.Series(outcome, name="outcome"), missing_codes)
    table = pd.DataFrame(covariates)
    check_size(*table.shape)
    if len(table) != len(y) or table.shape[1] == 0:
        raise InputError(
            f"There are {len(y)} outcomes, but the covariates have shape {table.shape}."
        )
    z = np.column_stack([as_numbers(column) for _, column in table.items()])
    for name, absent in zip(table.columns, np.isnan(z).sum(axis=0), strict=True):
        if absent:
            raise InputError(
                f"Covariate {name} is missing in {absent:,} rows; it must be complete."
            )
    return Sample(y, z, "outcome", [str(name) for name in table.columns])


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} covariate columns is past the limits: {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS} columns and {MOST_CELLS:,} cells."
        )


def check_spline_size(rows: int) -> None:
    if rows > MOST_SPLINE_ROWS:
        raise InputError(
            f"The spline is limited to {MOST_SPLINE_ROWS:,} rows, and there are {rows:,}. "
            "Choose the other methods: --method cc ml bayes."
        )


def check_outcome(sample: Sample) -> None:
    seen = sample.outcome[~sample.missing]
    if len(seen) == 0:
        raise InputError(f"There is no respondent: {sample.outcome_name} is missing in every row.")
    if len(seen) < 3:
        check_model(sample)
    refuse_binary(seen, sample.outcome_name)


def check_nonrespondents(sample: Sample) -> None:
    if (m := sample.missing.sum()) < _LEAST_NONRESPONDENTS:
        raise InputError(
            f"The Bayesian and spline methods need at least {_LEAST_NONRESPONDENTS} "
            f"nonrespondents, and there are {m}. Choose the other methods: --method cc ml."
        )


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
