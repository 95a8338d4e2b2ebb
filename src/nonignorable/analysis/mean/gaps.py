"""Keeping the rows in which a covariate is missing, by giving the proxy an indicator of the gap."""

from typing import Any

import numpy as np

from nonignorable.analysis.degeneracy import first_dependent
from nonignorable.analysis.mean.outcome import Outcome
from nonignorable.analysis.mean.sample import Covariates
from nonignorable.arrays import Mask
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group

_LEAST_RESPONDENTS = 5


def gap_advice(gaps: Mask, outcome: Outcome) -> str:
    return (
        f"Of those, {np.isnan(outcome.values[gaps]).sum():,} are nonrespondents, so dropping them "
        "could bias the result. --mark-gaps (in Python, mark_gaps=True) keeps them, with an "
        "indicator of the gap in the proxy. Or leave the covariate out."
    )


def with_stand_ins(values: Any, gaps: Mask, name: str) -> Any:
    """One of its own values in each gap, so that any transformation of the covariate is defined."""
    if gaps.all():
        raise InputError(f"The covariate {name} is missing in every row.")
    filled, known = values.copy(), values[~gaps]
    filled[gaps] = known[known.argsort()[len(known) // 2]]
    return filled


def with_gaps_marked(
    covariates: Covariates,
    uses: list[list[str]],
    gaps: dict[str, Mask],
    outcome: Outcome,
    notes: list[str],
) -> Covariates:
    """`uses` has each column's variables. A gap has an indicator if respondents show its effect."""
    z, names, terms = covariates
    for column, variables in zip(z.T, uses, strict=True):
        if own := [gaps[name] for name in variables if name in gaps]:
            rows = np.any(own, axis=0)
            column[rows] = 0 if rows.all() else column[~rows].mean()
    seen = ~np.isnan(outcome.values)
    for name, rows in gaps.items():
        answers, marked = outcome.values[rows & seen], np.column_stack([z, rows])
        note = f"{name} is missing in {rows.sum():,} rows, and is taken at its mean there"
        if len(answers) < _LEAST_RESPONDENTS or not np.ptp(answers):
            notes.append(f"{note}; with {len(answers)} responding, the gap's effect is not fitted.")
        elif first_dependent(Group.of(marked[seen]).covariance) is not None:
            notes.append(f"{note}; other columns of the proxy mark those rows.")
        else:
            notes.append(f"{note}, with an indicator of the gap.")
            z, names = marked, [*names, f"the gap in {name}"]
    return Covariates(z, names, terms)
