"""This module reads when each subject's intercurrent event was, and what is assumed after it.

An intercurrent event is one, such as stopping treatment, after which an assumption other than
missing at random may hold.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from nonignorable.analysis.columns.declarations import cells_among
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.options import chosen
from nonignorable.analysis.trial.records import Records, Visit
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.estimators.effect.reference_based import ASSUMPTIONS
from nonignorable.messages import Option
from nonignorable.names import listed

#: A column and the assumption for some of its values: ("reason", {"Adverse event": "j2r"}), or
#: ["reason", "Adverse event=j2r"].
AssumeBy = Sequence[Any] | Mapping[Hashable, Mapping[Any, str]]
_LEAST_RETURNING = 5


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
        (value.strip(), own.strip()) for value, _, own in (r.rpartition("=") for r in rest)
    ]
