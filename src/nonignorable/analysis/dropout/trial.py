"""A trial as the dropout models take it, with an array for each arm, and its checks."""

from typing import NamedTuple

import numpy as np

from nonignorable.analysis.checks import check_overlap, first_dependent, refuse_binary
from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import Records, Visit
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import has_gaps, pattern_counts
from nonignorable.estimators.shape import has_skewed_residuals
from nonignorable.names import listed

_SMALL_PATTERN = 3
_LEAST_TOGETHER = 4
_MOST_MNAR_CELLS = 100_000
#: The most numbers that the posteriors of all models may hold together.
_MOST_STORED = 10**8


class TrialByArm(NamedTuple):
    """Each arm's outcomes by subject and visit, NaN where missing, with their names."""

    arms: list[Floats]
    arm_names: list[str]
    visits: list[Visit]
    #: Whether the outcome was given as a change from baseline. `arms` has the baseline added back.
    is_change: bool
    notes: list[str]
    #: The name of each subject, arm after arm.
    subjects: list[str]
    #: Whether the outcome is too skewed for these models, which are all normal.
    is_skewed: bool

    @property
    def visit_names(self) -> list[str]:
        return [visit.name for visit in self.visits]

    @property
    def has_gaps(self) -> bool:
        return any(map(has_gaps, self.arms))


def by_arm(data: TrialData, cut_at_gap: bool = False) -> TrialByArm:
    """Split a trial by arm.

    With `cut_at_gap`, all that follows a subject's first missed visit is set aside.
    """
    records = data.records
    arms = data.arm
    names = data.arm_names
    notes = data.columns.notes
    if len(records.visits) < 2 or len(records.y) == 0:
        raise InputError("The models need subjects with at least two scheduled visits.")
    if (absent := np.isnan(records.y[:, 0])).any():
        raise InputError(
            f"The models need everyone's first visit ({records.visits[0].name}), and it is missing "
            f"for: {listed(records.subjects[absent])}."
        )
    if data.is_change:
        baseline = records.y[:, :1]
        records = records._replace(y=np.hstack([baseline, records.y[:, 1:] + baseline]))
    if cut_at_gap:
        records = records._replace(y=_cut(records, notes))
    notes += records.notes_on_gaps()
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort(records.y.T)
    outcomes = [records.y[rows[arms[rows] == arm]] for arm in range(len(names))]
    subjects = [str(name) for name in records.subjects[rows[np.argsort(arms[rows], kind="stable")]]]
    return TrialByArm(
        outcomes,
        names,
        records.visits,
        data.is_change,
        notes,
        subjects,
        has_skewed_residuals(outcomes),
    )


def _cut(records: Records, notes: list[str]) -> Floats:
    gone = np.logical_or.accumulate(np.isnan(records.y), axis=1)
    after_gap = gone & ~np.isnan(records.y)
    if returning := listed(records.subjects[after_gap.any(axis=1)]):
        notes.append(
            f"Cutting at the first missed visit sets aside {after_gap.sum()} later values of "
            f"these subjects: {returning}."
        )
    return np.where(gone, np.nan, records.y)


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
