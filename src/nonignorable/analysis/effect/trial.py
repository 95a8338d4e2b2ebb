"""A trial as the estimates of its effect take it: arms, covariates, and visits after baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.effect.covariates import SubjectCovariates, read_covariates
from nonignorable.analysis.trial.layout import Layout
from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import Visit
from nonignorable.arrays import Floats, Integers
from nonignorable.errors import InputError
from nonignorable.messages import Option


class Trial(NamedTuple):
    #: By subject and visit after baseline, NaN where unseen. A change is left as one.
    y: Floats
    arm: Integers
    #: The baseline comes first, if there is one.
    covariates: SubjectCovariates
    arm_names: list[str]
    visits: list[Visit]
    baseline_name: str | None
    #: The outcome's name in long data.
    outcome_name: str
    is_change: bool
    notes: list[str]

    @property
    def visit_names(self) -> list[str]:
        return [visit.name for visit in self.visits]

    @property
    def measure(self) -> str:
        return "change from baseline" if self.is_change else self.outcome_name or "outcome"

    def contrast(self, arm: int) -> str:
        return f"{self.arm_names[arm]} - {self.arm_names[0]}"

    def with_reference_first(self, reference: int) -> "Trial":
        order = [reference, *(arm for arm in range(len(self.arm_names)) if arm != reference)]
        names = [self.arm_names[arm] for arm in order]
        return self._replace(arm=np.argsort(order)[self.arm], arm_names=names)


def with_covariates(
    data: TrialData, layout: Layout, covariates: str | Sequence[str] | None
) -> Trial:
    records, columns = data.records, data.columns
    y, visits, start = records.y, records.visits, None
    if data.has_baseline:
        y, visits, start = y[:, 1:], visits[1:], (visits[0].name, y[:, 0])
    columns.notes.extend(records.notes_on_gaps())
    if len(data.arm_names) < 2:
        raise InputError(
            "An effect needs at least two arms. Name their column with ", Option("arm"), "."
        )
    adjusted = read_covariates(columns, records, layout, covariates, start)
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort([*adjusted.values.T, *y.T, data.arm])
    described = (visits, start and start[0], records.outcome, data.is_change, columns.notes)
    return Trial(y[rows], data.arm[rows], adjusted.of_rows(rows), data.arm_names, *described)
