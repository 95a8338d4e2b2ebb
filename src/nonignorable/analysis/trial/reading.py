"""From a wide or long data frame to a trial's subjects, with their arms and outcomes."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns import Columns
from nonignorable.analysis.trial.layouts import Records, long_records, wide_records
from nonignorable.arrays import Integers
from nonignorable.errors import InputError
from nonignorable.names import fold, listed

MOST_ARMS = 12


class Layout(NamedTuple):
    """The user's word on the columns."""

    visits: Sequence[Hashable] | None = None
    subject: str | None = None
    time: str | None = None
    outcome: str | None = None
    visit_order: Sequence[object] | None = None
    arm: str | None = None
    baseline: Hashable | None = None
    change: bool | None = None


def read_records(columns: Columns, layout: Layout) -> Records:
    visits, subject, time, outcome, order, _, baseline, _ = layout
    if visits is not None and time is None and outcome is None:
        return wide_records(columns, visits, subject, order, baseline)
    if visits is None and subject is not None and time is not None and outcome is not None:
        return long_records(columns, subject, time, outcome, order)
    raise InputError(
        "Name the columns of wide data with --visits, or those of long data with --id, --time "
        "and --outcome (in Python: visits, or subject, time and outcome)."
    )


def read_arms(records: Records, columns: Columns, name: str | None) -> tuple[Integers, list[str]]:
    """Each subject's arm, as a place among the names."""
    if name is None:
        return np.zeros(len(records.y), int), ["all"]
    labels = columns.labels(name)
    arms = records.per_subject(labels, name)
    if (absent := arms.isna().to_numpy()).any():
        raise InputError(
            f"These subjects have no {name}: {listed(records.subjects[absent])}."
            + columns.read_as_missing(name, labels.isna().to_numpy())
        )
    names = sorted(sorted(set(arms)), key=fold)
    if len(names) > MOST_ARMS:
        raise InputError(f"There are {len(names):,} arms, past the limit of {MOST_ARMS}.")
    return arms.map(names.index).to_numpy(), names
