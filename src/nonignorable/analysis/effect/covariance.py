"""The choice between a covariance for each arm and one that the arms share."""

from collections.abc import Iterable

import numpy as np

from nonignorable.analysis.effect import checks
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.errors import InputError

#: With fewer residual degrees of freedom in some arm's regression, a covariance of its own makes
#: the jackknife's interval needlessly wide.
_LEAST_DF = 8


def reason_to_share(trial: PlannedTrial, variances: Iterable[str]) -> str:
    """Say why the arms cannot each have a covariance by default, or return "" if they can."""
    shared = trial.model()
    by_arm = shared._replace(by_arm=True)
    # Outcomes after an event are left out of the imputation model's fit.
    y = trial.events_under("j2r").for_the_fit(trial.y)
    counts = np.eye(shared.arms, dtype=int)[trial.arm].T @ ~np.isnan(y)
    needed = len(by_arm.own_columns) + np.arange(y.shape[1]) + _LEAST_DF
    arm, visit = np.unravel_index((counts - needed).argmin(), counts.shape)
    if counts[arm, visit] < needed[visit]:
        return (
            f"{trial.arm_names[arm]} has {counts[arm, visit]} subjects at "
            f"{trial.visit_names[visit]}, and one of its own needs {needed[visit]}"
        )
    try:
        checks.check_fit(trial, by_arm, y)
    except InputError as refusal:
        return cannot_be_fitted(refusal)
    for variance in variances:
        obstacles = (checks.size_obstacle(variance, model, trial.y) for model in (by_arm, shared))
        if next(obstacles) and not next(obstacles):
            return f"one for each arm would take the {variance} past its limit of size"
    return ""


def cannot_be_fitted(refusal: InputError) -> str:
    cause = str(refusal).partition(". ")[0].removesuffix(".")
    return f"one for each arm cannot be fitted ({cause[0].lower()}{cause[1:]})"
