"""This module checks that the dropout models can be fitted to a trial, and words any
notes on it.
"""

import numpy as np

from nonignorable.analysis.degeneracy import check_overlap, first_dependent, refuse_binary
from nonignorable.analysis.dropout.trial import TrialByArm
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.messages import Message, Option

_SMALL_PATTERN = 3
_LEAST_TOGETHER = 4
_MOST_MNAR_CELLS = 100_000
#: The most numbers that the posteriors of all models may hold together.
_MOST_STORED = 10**8


def check_trial(trial: TrialByArm) -> None:
    """Refuse a trial with too few completers, a binary outcome, or a visit that adds nothing."""
    for name, y in zip(trial.arm_names, trial.arms, strict=True):
        completers = y[~np.isnan(y[:, -1])]
        needed = y.shape[1] + 3
        if len(completers) < needed:
            raise InputError(
                f"Arm {name} has {len(completers)} subjects at the last visit "
                f"({trial.visit_names[-1]}); with {y.shape[1]} visits the models need {needed}."
            )
    values = np.concatenate(trial.arms).ravel()
    refuse_binary(values[~np.isnan(values)], "The outcome")
    for name, y in zip(trial.arm_names, trial.arms, strict=True):
        check_overlap(y, trial.visits, [_LEAST_TOGETHER] * y.shape[1], f" in arm {name}")
        whole = y[~np.isnan(y).any(axis=1)]
        constant = np.flatnonzero(np.nanmax(y, axis=0) == np.nanmin(y, axis=0))
        visit = int(constant[0]) if len(constant) else None
        # With many gaps, too few may have every visit to tell.
        if len(whole) >= y.shape[1] + 3:
            visit = first_dependent(whole)
        if visit is not None:
            raise InputError(
                f"Among those who completed arm {name}, {trial.visit_names[visit]} is constant or "
                "an exact function of earlier visits. Leave that visit out with ",
                trial.visits[visit].omission,
                ".",
            )


def small_pattern_notes(trial: TrialByArm) -> list[str]:
    """Return a note on the dropout patterns that have few subjects or none."""
    small = [
        f"{arm}, last seen at {visit} ({count})"
        for arm, y in zip(trial.arm_names, trial.arms, strict=True)
        for visit, count in zip(trial.visit_names, pattern_counts(y), strict=True)
        if count <= _SMALL_PATTERN
    ]
    if not small:
        return []
    return [
        f"In these empty or tiny dropout patterns, the priors steady the fit: {'; '.join(small)}."
    ]


def mnar_obstacle(trial: TrialByArm) -> str:
    """Say why the MNAR selection model does not apply, or return "" if it does."""
    if trial.has_gaps:
        return Message(
            "selection-mnar cannot take intermittent missing values; ",
            Option("cut_at_gap", True),
            " would run it on less of the data.",
        )
    cells = sum(y.size for y in trial.arms)
    if cells > _MOST_MNAR_CELLS:
        return (
            f"selection-mnar is limited to {_MOST_MNAR_CELLS:,} subjects × visits, and there are "
            f"{cells:,}."
        )
    return ""


def most_draws(trial: TrialByArm, models: int) -> int:
    visits = len(trial.visit_names)
    return _MOST_STORED // (models * len(trial.arms) * visits * (visits + 9) // 2)
