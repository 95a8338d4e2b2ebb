"""Whether the models can be fitted to a trial, and what its reader should know."""

import numpy as np

from nonignorable.analysis.dropout.trial import Trial
from nonignorable.analysis.options import first_dependent, refuse_binary
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.patterns import pattern_counts, seen_at
from nonignorable.names import fold, listed

_CONTROLS = ("placebo", "control", "tau", "usual care", "pbo", "sham")
_SMALL_PATTERN = 3


def check_trial(trial: Trial) -> None:
    for name, y in zip(trial.arm_names, trial.arms, strict=True):
        completers, needed = y[~np.isnan(y[:, -1])], y.shape[1] + 3
        if len(completers) < needed:
            raise InputError(
                f"Arm {name} has {len(completers)} subjects at the last visit "
                f"({trial.visit_names[-1]}); with {y.shape[1]} visits the models need {needed}."
            )
    values = np.concatenate(trial.arms).ravel()
    refuse_binary(values[~np.isnan(values)], "The outcome")
    for name, y in zip(trial.arm_names, trial.arms, strict=True):
        constant = np.flatnonzero(np.ptp(y[~np.isnan(y[:, -1])], axis=0) == 0)
        last = seen_at(y, y.shape[1] - 1)
        visit = constant[0] if len(constant) else first_dependent(last.covariance)
        if visit is not None:
            raise InputError(
                f"Among those who completed arm {name}, {trial.visit_names[visit]} is constant or "
                "an exact function of earlier visits. Leave that visit out."
            )


def small_pattern_notes(trial: Trial) -> list[str]:
    small = [
        f"{arm}, last seen at {visit} ({count})"
        for arm, y in zip(trial.arm_names, trial.arms, strict=True)
        for visit, count in zip(trial.visit_names, pattern_counts(y), strict=True)
        if count <= _SMALL_PATTERN
    ]
    note = (
        f"In these empty or tiny dropout patterns, the priors steady the fit: {'; '.join(small)}."
    )
    return [note] * bool(small)


def arm_index(trial: Trial, name: object) -> int:
    names = [fold(arm) for arm in trial.arm_names]
    if fold(name) not in names:
        raise InputError(f"There is no arm {name!r}. The arms are {listed(trial.arm_names)}.")
    return names.index(fold(name))


def default_reference(trial: Trial) -> int:
    """An arm with the name of a control, and otherwise the first by name."""
    return next((k for k, arm in enumerate(trial.arm_names) if fold(arm) in _CONTROLS), 0)
