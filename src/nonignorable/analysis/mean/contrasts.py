"""This module estimates differences between subgroups, under the same assumption in both."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.columns.cells import canonical
from nonignorable.analysis.mean.assess import Analysis, MeanRow, tipping_phi
from nonignorable.analysis.mean.sample import Sample
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.interval import Estimate, holding_all, t_interval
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

    def parts(self, method: str, phi: float) -> list[tuple[Estimate, Floats]]:
        if self.analysis.model and method != "cc":
            return self.analysis.model.parts(method, phi)
        row = next(row for row in self.analysis.rows if row.method == method)
        return [(Estimate(row.estimate, row.se, row.lower, row.upper), self.plain_deviations)]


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

    def between(method: str, one: Estimate, a: Floats, other: Estimate, b: Floats) -> Estimate:
        if method == "cc":
            seen = (side.members & ~sample.missing for side in (first, second))
            se = sample.design.difference(sample.outcome, *seen)[1]
        else:
            # Under a finite population correction, part of each error is outside the replicates.
            sizes = [np.linalg.norm(a), np.linalg.norm(b)]
            if sample.design.sampled_share:
                sizes = np.fmax(sizes, [one.se, other.se]).tolist()
            correlation = float(a @ b) / max(math.prod(sizes), 1e-300)
            se = math.sqrt(max(one.se**2 + other.se**2 - 2 * correlation * one.se * other.se, 0))
        se = se if np.isfinite(one.se + other.se) else math.nan
        return t_interval(one.estimate - other.estimate, se, df, level)

    @cache
    def difference(method: str, phi: float) -> Estimate:
        ones, others = first.parts(method, phi), second.parts(method, phi)
        # A subgroup with no model has one estimate, which stands for each of the tilt's three.
        pairs = islice(zip(cycle(ones), cycle(others)), max(len(ones), len(others)))
        return holding_all(*(between(method, *one, *other) for one, other in pairs))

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
            # Where only one subgroup can have a spline, the tilt serves both.
            recommended=(any if row.method == "tilt" else all)(
                [row.recommended, other.recommended]
            ),
        )
        for row in first.analysis.rows
        if row.method != "bayes-prior" and (other := others.get((row.method, str(row.phi))))
    )
    methods = dict.fromkeys(row.method for row in rows if row.method != "cc")
    tipping = (
        {} if threshold is None else {m: tipping_phi(difference, m, threshold) for m in methods}
    )
    return Contrast(name, both, rows, tipping)
