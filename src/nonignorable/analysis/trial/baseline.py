"""Finding a trial's baseline, and whether its outcome is a change from it."""

import re
from collections.abc import Hashable

import numpy as np

from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.trial.records import Records, TrialLayout, Visit
from nonignorable.analysis.trial.visit_order import baseline_among
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats
from nonignorable.names import fold, listed

_CHANGE = re.compile(r"(?<![a-z])(chg|change|cfb)(?![a-z])")
#: A change that is not a difference cannot be added to the baseline.
_RATIO = re.compile(r"pchg|pct|percent|%|\b(pc|perc|prop|fold|rel|relative|ratio|log\d*)\b")
_BEFORE_TREATMENT = re.compile(
    r"(?<!post.)(?<!post)baseline|screen|randomi[sz]|run.?in\b|(?<![a-z])(base|bl|pre)\b"
)


def with_baseline(records: Records, columns: Columns, layout: TrialLayout) -> Records | None:
    """Make the baseline the first visit, and set aside those before it; or give None."""
    if layout.baseline is False:
        return None
    place = baseline_among([visit.label for visit in records.visits])
    if layout.baseline is None:
        if place is None:
            if _is_named_early(records, 0, columns):
                raise InputError(
                    f"By its name, {records.visits[0].name} may come before treatment. If it is "
                    "the baseline, give ",
                    Option("baseline", records.visits[0].label),
                    "; to adjust for no baseline, give ",
                    Option("baseline", False),
                    ".",
                )
            return None
        baseline, values = records.visits[place], records.y[:, place]
        if not np.nan_to_num(values).any():
            raise InputError(
                f"The outcome is empty or 0 at {baseline.name}, so it seems to be a change. Name "
                "the column that it changed from with ",
                Option("baseline"),
                ".",
            )
        columns.notes.append(
            Message(
                f"{baseline.name} is taken as the baseline, and the effect is adjusted for it. ",
                Option("baseline", False),
                " leaves it unadjusted.",
            )
        )
    elif (named := _visit_named(records, layout.baseline)) is not None:
        place, baseline, values = named, records.visits[named], records.y[:, named]
    else:
        name = str(columns.find(layout.baseline).name)
        values = records.per_subject(columns.numbers(name, is_outcome=True), name).to_numpy()
        baseline = Visit(name, name, Option("baseline", False))
        if place is not None and _is_another_measurement(records, place, values):
            place = _unless_after_treatment(records, place, columns, name)
        place = _visit_repeating(records, values) if place is None else place
    start = 0 if place is None else place + 1
    if start < len(records.visits) and _is_named_early(records, start, columns):
        raise _maybe_early(records, start, columns, f"By its name, {records.visits[start].name}")
    earlier = zip(records.visits[:start], records.y.T, strict=False)
    if aside := [visit.name for visit, outcomes in earlier if not _adds_nothing(outcomes, values)]:
        columns.notes.append(f"Visits up to the baseline are set aside: {listed(aside)}.")
    return records._replace(
        y=np.column_stack([values, records.y[:, start:]]),
        visits=[baseline, *records.visits[start:]],
    )


def is_change(records: Records, declared: bool | None, notes: list[str]) -> bool:
    """Say whether the outcome is a difference from the baseline, which is the first visit."""
    baseline, *later = (visit.name for visit in records.visits)
    names = [fold(name) for name in ([records.outcome] if records.outcome else later)]
    if declared is not None or any(map(_RATIO.search, names)):
        return bool(declared)
    if all(map(_CHANGE.search, names)):
        notes.append(
            Message(
                f"By its name, the outcome is taken as a change from {baseline}, and means are "
                "changes too. If it is not, give ",
                Option("change", False),
                "; the effect is the same.",
            )
        )
        return True
    if _looks_like_a_change(records.y[:, 1:], records.y[:, 0]):
        raise InputError(
            f"The outcome lies round zero and {baseline} does not, so the outcome may be a change "
            "from it. If it is, give ",
            Option("change", True),
            "; if not, give ",
            Option("change", False),
            ".",
        )
    return False


def _visit_named(records: Records, baseline: Hashable) -> int | None:
    """Find a visit by its name or its label, unless it is only the zero of a change."""
    for place, (visit, values) in enumerate(zip(records.visits, records.y.T, strict=True)):
        if visit.is_called(baseline) and np.nan_to_num(values).any():
            return place
    return None


def _visit_repeating(records: Records, baseline: Floats) -> int | None:
    """Find the visit at which every outcome is the baseline's, or a first one of no change."""
    for place, values in enumerate(records.y.T[:-1]):
        if (place == 0 or np.nan_to_num(values).any()) and _adds_nothing(values, baseline):
            return place
    return None


def _is_another_measurement(records: Records, place: int, baseline: Floats) -> bool:
    """Say whether a visit that is early only by its number mostly differs from the baseline."""
    values = records.y[:, place]
    seen = np.nan_to_num(values) != 0
    repeats = np.isclose(values[seen], baseline[seen], rtol=1e-6).sum()
    return fold(records.visits[place].label) != "baseline" and 2 * repeats < seen.sum()


def _unless_after_treatment(
    records: Records, place: int, columns: Columns, name: str
) -> int | None:
    """Ask about such a visit, which may be one after a dose on day 0; then give the one before."""
    visit = records.visits[place]
    if not columns.is_real(records.time, visit.label):
        raise _maybe_early(
            records, place, columns, f"{visit.name} is not {name}, but by its time it"
        )
    return place - 1 if place else None


def _maybe_early(records: Records, place: int, columns: Columns, subject: str) -> InputError:
    visit = records.visits[place]
    return InputError(
        f"{subject} may come before treatment. If it does, leave it out with ",
        visit.omission,
        "; if not, give ",
        columns.real.and_also([visit.label], records.time),
        ".",
    )


def _adds_nothing(values: Floats, baseline: Floats) -> bool:
    seen = ~np.isnan(values)
    return not values[seen].any() or np.allclose(values[seen], baseline[seen], rtol=1e-6)


def _is_named_early(records: Records, place: int, columns: Columns) -> bool:
    """Say whether a visit's name speaks of a time before treatment, and the user has not."""
    name, last = (fold(records.visits[k].label) for k in (place, -1))
    # A word that the last visit has too, as in "week 2 vs baseline", says nothing of this one.
    stands_out = not re.search(r"\d", name) or not _BEFORE_TREATMENT.search(last)
    return bool(_BEFORE_TREATMENT.search(name) and stands_out) and not columns.is_real(
        records.time, name
    )


def _looks_like_a_change(later: Floats, baseline: Floats) -> bool:
    """Say whether the outcome lies round zero while the baseline stays on one side of zero."""
    seen = later[~np.isnan(later)]
    if not len(seen):
        return False
    one_sided = baseline.min() >= 0 or baseline.max() <= 0
    crossing = np.mean(seen * baseline.mean() < 0) > 0.1
    return bool(one_sided and crossing and abs(seen.mean()) < abs(seen.mean() - baseline.mean()))
