"""Keeping the rows in which a covariate is missing, by giving the proxy an indicator of the gap."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.analysis.degeneracy import first_dependent
from nonignorable.analysis.mean.outcome import Outcome
from nonignorable.analysis.mean.sample import Covariates
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.messages import Message, Option

_LEAST_RESPONDENTS = 5


def gap_advice(gaps: Mask, outcome: Outcome) -> str:
    return Message(
        f"Of those, {np.isnan(outcome.values[gaps]).sum():,} are nonrespondents, so dropping them "
        "could bias the result. ",
        Option("mark_gaps", True),
        " keeps them, with an indicator of the gap in the proxy. Or leave the covariate out.",
    )


def with_stand_ins(values: Any, gaps: Mask, name: str) -> Any:
    """The mean in each gap or, until `over_categories` replaces it, the first category."""
    if gaps.all():
        raise InputError(f"The covariate {name} is missing in every row.")
    filled = values.copy()
    filled[gaps] = (
        values.categories[0] if isinstance(values, pd.Categorical) else values[~gaps].mean()
    )
    return filled


def over_categories(
    columns_of: Callable[[pd.DataFrame], Floats], variables: pd.DataFrame, name: str, gaps: Mask
) -> Floats:
    """How the gaps' rows change when each column is averaged over the categories."""
    rows, shares = variables[gaps], variables[name][~gaps].value_counts(normalize=True, sort=False)
    change = -columns_of(rows)
    for level, share in shares.items():
        levels = pd.Categorical([level] * len(rows), dtype=rows[name].dtype)
        change += share * columns_of(rows.assign(**{name: levels}))
    return change


def with_indicators(
    covariates: Covariates, gaps: dict[str, Mask], outcome: Outcome, notes: list[str]
) -> Covariates:
    """A gap has one if its respondents can show its effect."""
    z, names = covariates.values, covariates.names
    seen = ~np.isnan(outcome.values)
    for name, rows in gaps.items():
        answers, marked = outcome.values[rows & seen], np.column_stack([z, rows])
        note = f"{name} is missing in {rows.sum():,} rows, and is taken at its mean there"
        if len(answers) < _LEAST_RESPONDENTS or not np.ptp(answers):
            notes.append(f"{note}; with {len(answers)} responding, the gap's effect is not fitted.")
        elif first_dependent(marked[seen]) is not None:
            notes.append(f"{note}; other columns of the proxy mark those rows.")
        else:
            notes.append(f"{note}, with an indicator of the gap.")
            z, names = marked, [*names, f"the gap in {name}"]
    return covariates._replace(values=z, names=names)
