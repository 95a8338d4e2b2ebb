"""This module reads an outcome and covariates that were given as arrays."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.mean.gaps import admit_gaps
from nonignorable.analysis.mean.outcome import Outcome, outcome_of_column
from nonignorable.analysis.mean.sample import Covariates, check_size
from nonignorable.errors import InputError
from nonignorable.files.frames import as_pandas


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
    own = (columns.on(columns.frame.iloc[:, [k]]) for k in range(len(names)))
    z = np.empty((len(outcome.values), len(names)))
    for k, (name, column) in enumerate(zip(names, own, strict=True)):
        z[:, k] = column.numbers(name)
        if (absent := np.isnan(z[:, k])).any():
            admit_gaps(column, name, absent, outcome.values, mark_gaps)
    return outcome, Covariates(z, names, names, {})
