"""A trial as the estimates of its effect take it: arms, covariates, and visits after baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns import Columns
from nonignorable.analysis.effect.covariates import SubjectCovariates, read_covariates
from nonignorable.analysis.trial.baseline import with_baseline
from nonignorable.analysis.trial.reading import Layout, read_arms, read_records
from nonignorable.analysis.trial.visit_order import apparent_baseline
from nonignorable.arrays import Floats, Integers
from nonignorable.errors import InputError
from nonignorable.names import listed


class Trial(NamedTuple):
    #: By subject and visit after baseline, NaN where unseen. A change is left as one.
    y: Floats
    arm: Integers
    #: The baseline comes first, if there is one.
    covariates: SubjectCovariates
    arm_names: list[str]
    visit_names: list[str]
    baseline_name: str | None
    #: The outcome's name in long data.
    outcome_name: str
    is_change: bool
    notes: list[str]

    @property
    def measure(self) -> str:
        return "change from baseline" if self.is_change else self.outcome_name or "outcome"

    def contrast(self, arm: int) -> str:
        return f"{self.arm_names[arm]} - {self.arm_names[0]}"

    def with_reference_first(self, reference: int) -> "Trial":
        order = [reference, *(arm for arm in range(len(self.arm_names)) if arm != reference)]
        names = [self.arm_names[arm] for arm in order]
        return self._replace(arm=np.argsort(order)[self.arm], arm_names=names)


def read_trial(columns: Columns, layout: Layout, covariates: str | Sequence[str] | None) -> Trial:
    records, baseline = read_records(columns, layout), layout.baseline
    if baseline is None and (baseline := apparent_baseline(records.visits)):
        if not np.nan_to_num(records.y[:, records.visits.index(baseline)]).any():
            raise InputError(
                f"The outcome is empty or 0 at {baseline}, so it seems to be a change. Name the "
                "column that it changed from with --baseline."
            )
        columns.notes.append(
            f"{baseline} is taken as the baseline, and the effect is adjusted for it."
        )
    records, is_change = with_baseline(records, columns, baseline, layout.change)
    y, visits, start = records.y, records.visits, None
    if baseline is not None:
        if (absent := np.isnan(y[:, 0])).any():
            raise InputError(
                f"The baseline ({visits[0]}) is a covariate, so everyone needs it, and it is "
                f"missing for: {listed(records.subjects[absent])}."
            )
        start = (visits[0], y[:, 0])
        y, visits = y[:, 1:] - (y[:, :1] if is_change else 0), visits[1:]
    if not visits:
        raise InputError("There is no visit after the baseline.")
    columns.notes += records.notes_on_gaps()
    arm, names = read_arms(records, columns, layout.arm)
    if len(names) < 2:
        raise InputError("An effect needs at least two arms. Name their column with --arm.")
    adjusted = read_covariates(columns, records, layout, covariates, start)
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort([*adjusted.values.T, *y.T, arm])
    described = (names, visits, start and start[0], records.outcome, is_change, columns.notes)
    return Trial(y[rows], arm[rows], adjusted.of_rows(rows), *described)
