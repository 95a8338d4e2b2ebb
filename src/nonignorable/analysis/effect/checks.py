"""Whether each visit's regression can be fitted."""

import numpy as np

from nonignorable.analysis.degeneracy import check_overlap, first_dependent, refuse_binary
from nonignorable.analysis.effect.trial import Trial
from nonignorable.arrays import Mask
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.names import listed

_LEAST_IN_ARM = 3
_MOST_JACKKNIFE_WORK = 10**10


def check_trial(trial: Trial) -> None:
    seen = ~np.isnan(trial.y)
    columns = len(trial.arm_names) + len(trial.covariates.names)
    for visit, (name, rows) in enumerate(zip(trial.visit_names, seen.T, strict=True), 1):
        if rows.sum() < columns + visit + 2:
            raise InputError(
                f"Too few subjects: {rows.sum()} were seen at {name}. With {len(trial.arm_names)} "
                f"arms, {len(trial.covariates.names)} covariate columns and {visit - 1} earlier "
                f"visits, its regression needs {columns + visit + 2}. Use fewer covariates, or "
                "leave that visit out with ",
                trial.visits[visit - 1].omission,
                ".",
            )
        counts = np.bincount(trial.arm[rows], minlength=len(trial.arm_names))
        if counts.min() < _LEAST_IN_ARM:
            raise InputError(
                f"Too few subjects: arm {trial.arm_names[counts.argmin()]} has {counts.min()} at "
                f"{name}, and every arm needs {_LEAST_IN_ARM} at every visit. Leave that visit out "
                "with ",
                trial.visits[visit - 1].omission,
                ".",
            )
    refuse_binary(trial.y[seen], "The outcome")
    _check_rank(trial, np.ones(len(seen), bool), None)
    for visit, rows in enumerate(seen.T):
        _check_rank(trial, rows, visit)
    check_overlap(trial.y, trial.visits, range(columns + 3, columns + 3 + seen.shape[1]))


def jackknife_obstacle(trial: Trial) -> str:
    """A sentence on why the jackknife does not apply; empty if it does."""
    (subjects, visits), gaps = trial.y.shape, gaps_in(trial.y)
    width = len(trial.arm_names) + len(trial.covariates.names) + visits
    patterns = len(np.unique(np.isnan(trial.y[gaps.any(axis=1)]), axis=0))
    work = subjects * width**2 * (patterns + visits * width // 6)
    if work > _MOST_JACKKNIFE_WORK:
        return (
            f"The jackknife is past its limit of size, with {subjects:,} subjects, {width} columns "
            f"and visits, and {patterns:,} patterns of gaps."
        )
    return ""


def _check_rank(trial: Trial, rows: Mask, visit: int | None) -> None:
    where = "" if visit is None else f" at {trial.visit_names[visit]}"
    for name, values in trial.covariates.factors.items():
        if empty := sorted(set(values) - set(values[rows])):
            raise InputError(
                f"The design loses rank{where}: nobody with {name} {listed(empty)} was seen there. "
                f"Merge that category with another, or leave {name} out."
            )
    arms = np.eye(len(trial.arm_names))[trial.arm][:, 1:]
    data = np.column_stack([arms, trial.covariates.values])
    if (dependent := first_dependent(data[rows])) is not None:
        name = trial.covariates.names[dependent - arms.shape[1]]
        raise InputError(
            f"The design loses rank{where}: the covariate {name} is constant, or follows from the "
            "arm and the other covariates. Leave it out, or merge its categories."
        )
    if visit is None:
        return
    for outcomes in (trial.y[:, visit : visit + 1], trial.y[:, : visit + 1]):
        known = np.column_stack([data, outcomes])[~np.isnan(outcomes).any(axis=1)]
        last = known.shape[1] - 1
        if len(known) > last + 1 and first_dependent(known) == last:
            raise InputError(
                f"{trial.visit_names[visit]} is constant, or an exact function of the covariates "
                "and earlier visits. Leave that visit out with ",
                trial.visits[visit].omission,
                ".",
            )
