"""Making the baseline the first visit, and an outcome that is a change from it a level again."""

import re
from collections.abc import Hashable

import numpy as np

from nonignorable.analysis.columns import Columns, as_numbers
from nonignorable.analysis.trial.layouts import Records
from nonignorable.analysis.trial.visit_order import is_before_treatment
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.names import fold, listed

_CHANGE = re.compile(r"(?<![a-z])(chg|change|cfb|delta|diff)(?![a-z])")


def with_baseline(
    records: Records, columns: Columns, baseline: Hashable | None, change: bool | None
) -> tuple[Records, bool]:
    """Also says whether the outcome is a change. `change` is None when the data must tell."""
    if baseline is None:
        if change:
            raise InputError("--change needs --baseline, the value that the outcome changed from.")
        return records, False

    visit = _visit_named(records, baseline)
    if visit is not None and np.nan_to_num(records.y[:, visit]).any():
        values, name = records.y[:, visit], records.visits[visit]
    else:
        column = columns.find(baseline)
        values = records.per_subject(as_numbers(column, columns.missing_codes), baseline).to_numpy()
        columns.refuse_codes(values, str(column.name))
        name, visit = str(column.name), _last_visit_before(records, values)
    start = 0 if visit is None else visit + 1
    earlier = zip(records.visits[:start], records.y.T, strict=False)
    if aside := [label for label, own in earlier if not _adds_nothing(own, values)]:
        columns.notes.append(f"Visits up to the baseline are set aside: {listed(aside)}.")
    later, visits = records.y[:, start:], records.visits[start:]
    if change is None and (
        change := _seems_a_change(later, values, [records.outcome or visits[-1]] if visits else [])
    ):
        columns.notes.append(
            f"The outcome is taken as a change from {name}, "
            "and means are changes too. If it is not, give --no-change; the effect is the same."
        )
    y = np.column_stack([values, later + values[:, None] if change else later])
    return records._replace(y=y, visits=[name, *visits]), bool(change)


def _visit_named(records: Records, baseline: Hashable) -> int | None:
    """In long data, the visit "week 0" is also named "0"."""
    for k, visit in enumerate(map(fold, records.visits)):
        number = visit.rpartition(" ")[2].removesuffix(".0") if records.outcome else None
        if fold(baseline) in (visit, number) or fold(baseline).removesuffix(".0") == number:
            return k
    return None


def _last_visit_before(records: Records, baseline: Floats) -> int | None:
    """One that is named as before treatment, repeats the baseline, or is no change from it."""
    found = None
    for k, (name, values) in enumerate(zip(records.visits[:-1], records.y.T, strict=False)):
        seen, early = ~np.isnan(values), is_before_treatment(name)
        repeats = np.isclose(values[seen], baseline[seen], rtol=1e-6).sum() / max(seen.sum(), 1)
        blank = not values[seen].any() and (k == 0 or early)
        if is_before_treatment(name, or_at_zero=False) or blank or (early and repeats > 0.5):
            found = k
        elif repeats == 1:
            return k
    return found


def _adds_nothing(values: Floats, baseline: Floats) -> bool:
    seen = ~np.isnan(values)
    return not values[seen].any() or np.allclose(values[seen], baseline[seen], rtol=1e-6)


def _seems_a_change(later: Floats, baseline: Floats, names: list[str]) -> bool:
    """By its name, or because it lies round zero while the baseline stays on one side of zero."""
    if any(_CHANGE.search(fold(name)) for name in names):
        return True
    seen, baseline = later[~np.isnan(later)], baseline[~np.isnan(baseline)]
    if not (len(seen) and len(baseline)):
        return False
    one_sided = baseline.min() >= 0 or baseline.max() <= 0
    crossing = np.mean(seen * baseline.mean() < 0) > 0.1
    return bool(one_sided and crossing and abs(seen.mean()) < abs(seen.mean() - baseline.mean()))
