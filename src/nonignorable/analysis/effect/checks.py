"""This module checks that the mixed model can be fitted to a trial, within the limits of size."""

import numpy as np

from nonignorable.analysis.degeneracy import check_overlap, first_dependent, refuse_binary
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.estimators.effect.model import Model
from nonignorable.messages import Message, Option
from nonignorable.names import listed

_LEAST_IN_ARM = 3
_MOST_JACKKNIFE_WORK = 10**10
_MOST_KENWARD_ROGER_CELLS = 5 * 10**7
_MOST_TIED = 400


def check_fit(trial: PlannedTrial, model: Model, y: Floats) -> None:
    """Refuse a model that the outcomes `y` are too few, or too collinear, to fit."""
    seen, own = ~np.isnan(y), len(model.own_columns)
    varying = model.design.shape[1] - model.constants
    for place, (visit, rows) in enumerate(zip(trial.visits, seen.T, strict=True)):
        leave_out = Message("leave that visit out with ", visit.omission, ".")
        if rows.sum() < varying + place + 3:
            raise InputError(
                f"Too few subjects: {rows.sum()} were seen at {visit.name}. With {model.arms} "
                f"arms, {varying - model.arms} covariate columns and {place} earlier visits, its "
                f"regression needs {varying + place + 3}. Use fewer covariates, or ",
                _or_constant(trial),
                leave_out,
            )
        counts = np.bincount(trial.arm[rows], minlength=model.arms)
        least = own + place + 3 if model.by_arm else _LEAST_IN_ARM
        if counts.min() < least:
            sharing = Message("Give ", Option("covariance", "shared"), ", or ")
            raise InputError(
                f"Too few subjects: arm {trial.arm_names[counts.argmin()]} has {counts.min()} at "
                f"{visit.name}, and every arm needs {least} there. ",
                sharing if model.by_arm else "So ",
                leave_out,
            )
    refuse_binary(y[seen], "The outcome")
    if len(y) < model.design.shape[1] + 2 * model.arms + 1:
        raise InputError(
            f"{len(y)} subjects are too few for {model.design.shape[1]} columns of arms and "
            "covariates."
        )
    _check_rank(trial, model.design[:, 1:], np.ones(len(y), bool), "")
    for place in range(y.shape[1]):
        _check_visit(trial, model.design[:, 1:varying], y, place)
    for group in range(model.groups):
        rows = model.group == group
        where = f" in arm {trial.arm_names[group]}" if model.by_arm else ""
        check_overlap(y[rows], trial.visits, range(own + 3, own + 3 + y.shape[1]), where)
        for values in y[rows].T if model.by_arm else ():
            data = np.column_stack([model.design[rows][:, model.own_columns[1:]], values])
            if first_dependent(data[~np.isnan(values)]) is not None:
                raise InputError(
                    f"The baseline or a visit is constant{where}, so it has no covariance of its "
                    "own."
                )
    if len(model.tied_coefficients(y.shape[1])[0]) > _MOST_TIED:
        raise InputError(
            f"With a covariance for each arm, the limit is {_MOST_TIED} coefficients of "
            "covariates. Make some constant with ",
            Option("constant_covariates"),
            ".",
        )


def size_obstacle(variance: str, model: Model, y: Floats) -> str:
    """Say why a variance is past its limit of size; nothing if it is not."""
    (subjects, visits), columns = y.shape, model.design.shape[1]
    patterns = len(np.unique(np.isnan(y[gaps_in(y).any(axis=1)]), axis=0))
    tied = len(model.tied_coefficients(visits)[0])
    if variance == "jackknife":
        width = columns + visits
        work = width**2 * (patterns + visits * width // 6) + 2 * tied**2 * (visits + tied // 3)
        too_large = subjects * work > _MOST_JACKKNIFE_WORK
    else:
        entries = model.groups * visits * (visits + 1) // 2
        coefficients = model.groups * len(model.own_columns) * visits + tied
        too_large = (
            variance == "kenward-roger" and entries * coefficients**2 > _MOST_KENWARD_ROGER_CELLS
        )
    if not too_large:
        return ""
    return (
        f"The {variance} is past its limit of size, with {subjects:,} subjects, {columns} columns, "
        f"{visits} visits and {patterns:,} patterns of intermittent missingness."
    )


def _or_constant(trial: PlannedTrial) -> str:
    if not trial.covariates.factors:
        return ""
    return Message(
        "give categories one coefficient for all visits with ",
        Option("constant_covariates"),
        ", or ",
    )


def _check_visit(trial: PlannedTrial, data: Floats, y: Floats, place: int) -> None:
    visit = trial.visits[place]
    rows = ~np.isnan(y[:, place])
    for name, values in trial.covariates.factors.items():
        if empty := sorted(set(values.categories) - set(values[rows].unique())):
            raise InputError(
                f"The design loses rank at {visit.name}: nobody with {name} {listed(empty)} was "
                f"seen there. Merge that category with another, or move {name} to ",
                Option("constant_covariates"),
                ".",
            )
    _check_rank(trial, data, rows, f" at {visit.name}")
    for outcomes in (y[:, place : place + 1], y[:, : place + 1]):
        known = np.column_stack([data, outcomes])[~np.isnan(outcomes).any(axis=1)]
        last = known.shape[1] - 1
        if len(known) > last + 1 and first_dependent(known) == last:
            raise InputError(
                f"{visit.name} is constant, or an exact function of the covariates and earlier "
                "visits. Leave that visit out with ",
                visit.omission,
                ".",
            )


def _check_rank(trial: PlannedTrial, data: Floats, rows: Mask, where: str) -> None:
    if (dependent := first_dependent(data[rows])) is not None:
        name = trial.covariates.names[dependent - len(trial.arm_names) + 1]
        raise InputError(
            f"The design loses rank{where}: the covariate {name} is constant, or follows from the "
            "arm and the other covariates. Leave it out, or merge its categories."
        )
