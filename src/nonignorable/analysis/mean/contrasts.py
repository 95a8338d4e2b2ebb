"""This module estimates differences between subgroups, under the same assumption in both."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns.cells import canonical
from nonignorable.analysis.mean.assess import Analysis, MeanRow, tipping_phi
from nonignorable.analysis.mean.sample import Sample
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.interval import Estimate, t_interval
from nonignorable.estimators.survey.replication import Replication
from nonignorable.names import listed


class Contrast(NamedTuple):
    """Hold the results for one subgroup minus another."""

    #: The contrast's name, such as "male - female".
    name: str
    #: The rows of both subgroups.
    sample: Sample
    rows: tuple[MeanRow, ...]
    tipping: dict[str, float]


class _Side(NamedTuple):
    """Hold one of the two subgroups, with its members' places among the whole sample's rows."""

    analysis: Analysis
    members: Mask
    #: The deviations of its respondents' mean, which stands for every method if it has no model.
    plain_deviations: Floats

    def estimate(self, method: str, phi: float) -> Estimate:
        for row in self.analysis.rows:
            if row.method == method and (
                row.phi == phi or method == "cc" or not self.analysis.model
            ):
                return Estimate(row.estimate, row.se, row.lower, row.upper)
        return getattr(self.analysis.model, method)(phi).interval

    def deviations(self, phi: float) -> Floats:
        model = self.analysis.model
        if model is None:
            return self.plain_deviations
        return model.data.scale * model.variance.deviations(phi)


def reference_group(names: Sequence[str], level: object) -> int:
    """Find the subgroup that the others are compared with. `level` may be a list."""
    parts = level if isinstance(level, list | tuple) else [level]

    def key(text: str) -> list[str]:
        return [canonical(part) for part in text.split(",")]

    wanted = ", ".join(map(str, parts))
    found = [k for k, name in enumerate(names) if name == wanted]
    found = found or [k for k, name in enumerate(names) if key(name) == key(wanted)]
    if len(found) != 1:
        raise InputError(f"There is no subgroup {wanted!r}. They are {listed(map(repr, names))}.")
    return found[0]


def contrasts_with(
    reference: int,
    analyses: Sequence[Analysis],
    sample: Sample,
    replication: Replication,
    threshold: float | None,
    level: float,
) -> Iterator[Contrast]:
    """Give each other subgroup minus the reference, by the methods that both have."""
    sides = [_side(analysis, sample, replication) for analysis in analyses]
    for side in sides[:reference] + sides[reference + 1 :]:
        if not (side.analysis.sample.missing.all() or analyses[reference].sample.missing.all()):
            yield _contrast(side, sides[reference], sample, threshold, level)


@np.errstate(all="ignore")
def _side(analysis: Analysis, sample: Sample, replication: Replication) -> _Side:
    members = np.isin(sample.rows, analysis.sample.rows)
    weights = sample.design.weights * (members & ~sample.missing)
    parts = np.column_stack([weights * np.nan_to_num(sample.outcome), weights])
    means = np.divide(*(parts.sum(axis=0) + replication.changes_in_sums(parts)).T)
    return _Side(analysis, members, replication.deviations(means, np.divide(*parts.sum(axis=0))))


def _contrast(
    first: _Side, second: _Side, sample: Sample, threshold: float | None, level: float
) -> Contrast:
    name = f"{first.analysis.sample.group} - {second.analysis.sample.group}"
    both = sample.of_rows(first.members | second.members)._replace(group=name)
    df = both.respondents_design.df

    @cache
    def difference(method: str, phi: float) -> Estimate:
        one = first.estimate(method, phi)
        other = second.estimate(method, phi)
        if method == "cc":
            seen = (side.members & ~sample.missing for side in (first, second))
            se = sample.design.difference(sample.outcome, *seen)[1]
        else:
            # The other methods' two estimates are taken to be correlated as ML's are.
            a, b = first.deviations(phi), second.deviations(phi)
            correlation = float(a @ b) / max(math.sqrt((a @ a) * (b @ b)), 1e-300)
            se = math.sqrt(max(one.se**2 + other.se**2 - 2 * correlation * one.se * other.se, 0))
        se = se if np.isfinite(one.se + other.se) else math.nan
        return t_interval(one.estimate - other.estimate, se, df, level)

    others = {(row.method, str(row.phi)): row for row in second.analysis.rows}
    rows = tuple(
        MeanRow(
            row.method,
            row.lam,
            row.phi,
            *difference(row.method, row.phi),
            unstable=row.unstable or other.unstable,
            misfit=row.misfit or other.misfit,
            group=name,
        )
        for row in first.analysis.rows
        if row.method != "bayes-prior" and (other := others.get((row.method, str(row.phi))))
    )
    methods = dict.fromkeys(row.method for row in rows if row.method != "cc")
    tipping = (
        {} if threshold is None else {m: tipping_phi(difference, m, threshold) for m in methods}
    )
    return Contrast(name, both, rows, tipping)
