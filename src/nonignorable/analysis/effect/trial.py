"""This module arranges a trial as the mixed model takes it, with its covariates and events."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.effect import events
from nonignorable.analysis.effect.covariates import SubjectCovariates, Terms, read_covariates
from nonignorable.analysis.trial.layout import TrialLayout
from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import Visit
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.effect.reference_based import ASSUMPTIONS, Events
from nonignorable.messages import Option
from nonignorable.names import listed

BY_SUBJECT = "by-subject"


class Plan(NamedTuple):
    """Hold what an analysis plan says of the model and the events, under the arguments' names."""

    covariates: Terms
    constant_covariates: Terms
    event_visit: Hashable | None
    assume_by: events.AssumeBy | None
    primary_visit: object


class PlannedTrial(NamedTuple):
    """Hold a trial's outcomes after baseline, and each subject's arm, covariates and event."""

    #: The outcomes by subject and visit after baseline, NaN where missing. A change is left as one.
    y: Floats
    arm: Integers
    #: The baseline comes first, if it has a slope at every visit.
    covariates: SubjectCovariates
    #: Each subject's event, with the assumption that it has by its own reason.
    events: Events
    #: Each subject's place in `source`.
    subjects: Integers
    source: TrialData
    arm_names: list[str]
    visits: list[Visit]
    #: The assumptions by subject, in words.
    rule: str

    @property
    def notes(self) -> list[str]:
        return self.source.columns.notes

    @property
    def visit_names(self) -> list[str]:
        return [visit.name for visit in self.visits]

    @property
    def baseline_name(self) -> str | None:
        return self.source.records.visits[0].name if self.source.has_baseline else None

    @property
    def baseline(self) -> Floats | None:
        return self.source.records.y[self.subjects, 0] if self.source.has_baseline else None

    @property
    def is_change(self) -> bool:
        return self.source.is_change

    @property
    def measure(self) -> str:
        return (
            "change from baseline" if self.is_change else self.source.records.outcome or "outcome"
        )

    def model(self) -> Model:
        """Give the model in which the arms share their covariance."""
        values, constants = self.covariates.values, self.covariates.constants
        has_baseline = self.covariates.terms[:1] == [self.baseline_name]
        return Model.of(self.arm, values, has_baseline, constants)

    def events_under(self, assumption: str) -> Events:
        if assumption == BY_SUBJECT:
            return self.events
        return self.events._replace(assumption=np.full(len(self.y), ASSUMPTIONS.index(assumption)))

    def contrast(self, arm: int) -> str:
        return f"{self.arm_names[arm]} - {self.arm_names[0]}"

    def with_reference_first(self, reference: int) -> "PlannedTrial":
        order = [reference, *(arm for arm in range(len(self.arm_names)) if arm != reference)]
        names = [self.arm_names[arm] for arm in order]
        return self._replace(arm=np.argsort(order)[self.arm], arm_names=names)


def planned(data: TrialData, layout: TrialLayout, plan: Plan) -> PlannedTrial:
    """Add to a trial its covariates and events, and set aside the visits after the primary one."""
    records, columns = data.records, data.columns
    y, visits, start = records.y, records.visits, None
    if data.has_baseline:
        y, visits, start = y[:, 1:], visits[1:], (visits[0].name, y[:, 0])
    if len(data.arm_names) < 2:
        raise InputError(
            "An effect needs at least two arms. Name their column with ", Option("arm"), "."
        )
    end = len(visits)
    if plan.primary_visit is not None:
        end = events.place_of(visits, plan.primary_visit, "The primary visit") + 1
        if later := listed(visit.name for visit in visits[end:]):
            columns.notes.append(f"Visits after the primary one are set aside: {later}.")
    elif plan.event_visit is None:
        events.refuse_follow_up(y, visits)
    y = y[:, :end]
    when = events.event_visits(columns, records, plan.event_visit, visits, y)
    assumed, rule = np.zeros(len(y), int), ""
    if plan.assume_by is not None:
        assumed, rule = events.assumptions_by_subject(columns, records, plan.assume_by)
    # A visit that was missed after an event follows the assumption, and so is no gap.
    before = np.where(gaps_in(y) & (np.arange(end) >= when[:, None]), 0, y)
    columns.notes.extend(records._replace(y=before).notes_on_gaps())
    adjusted = read_covariates(data, layout, plan.covariates, plan.constant_covariates, start)
    # A fixed order of the subjects makes every result independent of the order they came in.
    rows = np.lexsort([assumed, when, *adjusted.values.T, *y.T, data.arm])
    return PlannedTrial(
        y=y[rows],
        arm=data.arm[rows],
        covariates=adjusted.of_rows(rows),
        events=Events(when[rows], assumed[rows]),
        subjects=rows,
        source=data,
        arm_names=data.arm_names,
        visits=visits[:end],
        rule=rule,
    )
