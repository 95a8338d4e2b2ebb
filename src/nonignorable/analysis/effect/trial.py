"""A trial as the mixed model takes it, with each subject's intercurrent event.

An intercurrent event is one, such as stopping treatment, after which an assumption other than
missing at random may hold.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from nonignorable.analysis.checks import chosen
from nonignorable.analysis.columns.cells import cells_among
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.effect.covariates import SubjectCovariates, Terms, read_covariates
from nonignorable.analysis.trial.reading import TrialData
from nonignorable.analysis.trial.records import Records, TrialLayout, Visit
from nonignorable.errors import InputError, Option
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.patterns import gaps_in, visits_seen
from nonignorable.estimators.effect.model import ASSUMPTIONS, Events, Model
from nonignorable.names import listed

#: A column and the assumption for some of its values: ("reason", {"Adverse event": "j2r"}), or
#: ["reason", "Adverse event=j2r"].
AssumeBy = Sequence[Any] | Mapping[Hashable, Mapping[Any, str]]
_LEAST_RETURNING = 5
BY_SUBJECT = "by-subject"


def place_of(visits: Sequence[Visit], name: object, role: str) -> int:
    """Find a visit after the baseline. `role` says who named it."""
    found = [place for place, visit in enumerate(visits) if visit.label == str(name)]
    found = found or [place for place, visit in enumerate(visits) if visit.is_called(name)]
    if len(found) != 1:
        raise InputError(
            f"{role} {str(name)!r} is not a visit after the baseline. Those are "
            f"{listed((visit.name for visit in visits), 20)}."
        )
    return found[0]


def refuse_follow_up(y: Floats, visits: Sequence[Visit]) -> None:
    """Refuse a visit that dropouts come back for, which would turn their dropout into gaps.

    Its sign is that far more subjects return there, after missing the visit before, than at any
    other visit.
    """
    seen = ~np.isnan(y)
    returning = (seen[:, 1:] & ~seen[:, :-1]).sum(axis=0)
    counts = seen.sum(axis=0)
    for place, count in enumerate(returning, start=1):
        by_chance = bdtrc(count - 1, returning.sum(), 1 / max(len(returning), 2))
        # Before the last visit a follow-up is rarer, so it must also account for most returns.
        is_clear = by_chance < 0.001 and (
            place == len(returning) or count > 2 / 3 * returning.sum()
        )
        if is_clear and count >= _LEAST_RETURNING and counts[place] > 1.1 * counts[place - 1]:
            late, before = visits[place], visits[place - 1]
            raise InputError(
                f"{late.name} has {counts[place]:,} subjects and {before.name} only "
                f"{counts[place - 1]:,}, so it seems to be a follow-up that dropouts attend. Their "
                "dropout would count as missed visits, which no assumption or δ applies to. To "
                "set it aside, give ",
                Option("primary_visit", before.label),
                ". To use it, say when each subject stopped with ",
                Option("event_visit"),
                " or, if it is an ordinary visit, give ",
                Option("primary_visit", visits[-1].label),
                ".",
            )


def event_visits(
    columns: Columns, records: Records, name: Hashable | None, visits: Sequence[Visit], y: Floats
) -> Integers:
    """Give each subject's first visit under its assumption. `y` has those up to the primary one."""
    events = visits_seen(y)
    if name is not None:
        given = records.per_subject(columns.labels(name), name)
        role = f"In {columns.find(name).name}, the event at"
        places = {label: place_of(visits, label, role) for label in given.dropna().unique()}
        events = np.where(given.isna(), events, given.map(places).fillna(0)).astype(int)
    return np.minimum(events, y.shape[1])


def assumptions_by_subject(
    columns: Columns, records: Records, given: AssumeBy
) -> tuple[Integers, str]:
    """Give each subject's assumption as a place in `ASSUMPTIONS`, and the rule in words."""
    name, rules = _rules(given)
    reasons = records.per_subject(columns.labels(name), name)
    assumed = np.full(len(reasons), -1)
    for value, assumption in rules:
        subjects = (reasons == str(value)).to_numpy()
        subjects = subjects if subjects.any() else cells_among(reasons, [str(value)])
        if not subjects.any():
            raise InputError(
                f"{name} is never {str(value)!r}. Its values are "
                f"{listed(map(repr, reasons.dropna().unique()))}."
            )
        if (assumed[subjects] >= 0).any():
            raise InputError(f"{name} = {value} is given an assumption twice.")
        assumed[subjects] = ASSUMPTIONS.index(chosen("assumptions", assumption, ASSUMPTIONS)[0])
    said = [f"{assumption.lower()} if {name} is {value}" for value, assumption in rules]
    return np.maximum(assumed, 0), f"{', '.join(said)}, and otherwise mar"


def _rules(given: Any) -> tuple[Hashable, list[tuple[Any, str]]]:
    if isinstance(given, Mapping) and len(given) == 1:
        (given,) = given.items()
    name, *rest = given if isinstance(given, list | tuple) and given else [given]
    if len(rest) == 1 and isinstance(rest[0], Mapping | pd.Series) and len(rest[0]):
        return name, list(rest[0].items())
    if not rest or not all(isinstance(rule, str) and "=" in rule for rule in rest):
        raise InputError(
            "Give a column, and then the assumption for some of its values, as in ",
            Option("assume_by", ["reason", "Adverse event=j2r"]),
            ".",
        )
    return name, [
        (value.strip(), assumption.strip())
        for value, _, assumption in (r.rpartition("=") for r in rest)
    ]


class Plan(NamedTuple):
    """What an analysis plan says of the model and the events, under the arguments' names."""

    covariates: Terms
    constant_covariates: Terms
    event_visit: Hashable | None
    assume_by: AssumeBy | None
    primary_visit: object


class PlannedTrial(NamedTuple):
    """A trial's outcomes after baseline, and each subject's arm, covariates and event."""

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
        end = place_of(visits, plan.primary_visit, "The primary visit") + 1
        if later := listed(visit.name for visit in visits[end:]):
            columns.notes.append(f"Visits after the primary one are set aside: {later}.")
    elif plan.event_visit is None:
        refuse_follow_up(y, visits)
    y = y[:, :end]
    when = event_visits(columns, records, plan.event_visit, visits, y)
    assumed, rule = np.zeros(len(y), int), ""
    if plan.assume_by is not None:
        assumed, rule = assumptions_by_subject(columns, records, plan.assume_by)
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
