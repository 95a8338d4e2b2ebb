"""Subgroups, each with its own model within the whole design, and their differences."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.checks import first_dependent
from nonignorable.analysis.columns.cells import canonical
from nonignorable.analysis.columns.covariates import (
    MOST_CATEGORIES,
    Column,
    column_of,
    read_covariate,
)
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.mean.assess import (
    Analysis,
    MeanRow,
    Request,
    analyse,
    fit_model,
    tipping_phi,
    without_model,
)
from nonignorable.analysis.mean.sample import SPARE_RESPONDENTS, Sample, check_model, obstacle
from nonignorable.errors import InputError, Message
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.interval import Estimate, holding_all, t_interval
from nonignorable.estimators.mean.model import ProxyModel
from nonignorable.estimators.survey import Replication
from nonignorable.names import fold, listed


def read_groups(
    columns: Columns, by: Column | Sequence[str], used: Mask
) -> tuple[str, pd.Categorical]:
    """Give the columns' names, and each used row's subgroup, such as "female, north"."""
    data = columns.frame
    are_names = isinstance(by, list | tuple) and len(by) != len(data)
    found = [column_of(data, "by", item) for item in (by if are_names else [by])]  # type: ignore[union-attr]
    if not found or len({fold(column.name) for column in found}) < len(found):
        raise InputError("Name each of the subgroups' columns once.")
    levels = [_levels(columns.on(column[used].to_frame())) for column in found]
    codes, crossed = pd.MultiIndex.from_arrays([item.codes for item in levels]).factorize(sort=True)
    names = [
        ", ".join(item.categories[code] for item, code in zip(levels, cell, strict=True))
        for cell in crossed[: MOST_CATEGORIES + 1]
    ]
    title = listed(column.name for column in found)
    if len(crossed) > MOST_CATEGORIES:
        raise InputError(
            f"{title} make {len(crossed):,} subgroups; the limit is {MOST_CATEGORIES}."
        )
    return title, pd.Categorical.from_codes(codes, names)


def analyse_groups(
    sample: Sample,
    groups: pd.Categorical,
    whole: ProxyModel | None,
    replication: Callable[[], Replication],
    request: Request,
    level: float,
) -> Iterator[Analysis]:
    """Analyse each subgroup. What cannot be estimated in one is left out there, with the reason."""
    for code, name in enumerate(groups.categories):
        members = groups.codes == code
        part = sample.of_rows(members)._replace(group=name)
        if whole is None or not part.missing.any():
            analysis = without_model(part, request, level)
        else:
            replicates = partial(lambda rows: replication().of_rows(rows), members)
            analysis = _modelled(whole, part, members, replicates, request)
        if not part.missing.all() and not part.respondents_design.has_variance:
            analysis.doubts.append("One sampling unit gives no standard error.")
        yield analysis


def _levels(columns: Columns) -> pd.Categorical:
    """Read the only column. Rows without a group make one of their own."""
    name = columns.frame.columns[0]
    groups = pd.Categorical(read_covariate(columns, name, "categories"))
    groups = groups.rename_categories(lambda label: str(label))
    if (absent := groups.isna()).any():
        if spelt := columns.hint_if_read_as_missing(name, absent):
            columns.notes.append(Message("Rows with no subgroup make one of their own.", spelt))
        groups = groups.set_categories(groups.categories.union(["(missing)"], sort=False))
        groups = groups.fillna("(missing)")
    return groups


def _modelled(
    whole: ProxyModel,
    part: Sample,
    members: Mask,
    replication: Callable[[], Replication],
    request: Request,
) -> Analysis:
    def model_of(members_sample: Sample) -> tuple[ProxyModel, Sample] | None:
        try:
            check_model(members_sample)
            return fit_model(members_sample, whole.settings, replication), members_sample
        except InputError:
            return None

    found, doubts = None, []
    if not (reason := _obstacle(part)):
        varying = _with_varying_covariates(part)
        if (found := varying and model_of(varying)) is None:
            found = model_of(_on_proxy_of(whole, part, members))
            doubts.append(
                "Its respondents cannot fit a proxy of their own, so it has the whole sample's. If "
                "the covariates act differently there, its rows are biased."
            )
    if found is None:
        reason = reason or "the proxy does not vary there, or predicts the outcome exactly"
        only_seen = request._replace(methods=["cc"], phi_prior=None)
        analysis = without_model(part, only_seen, whole.settings.level)
        return analysis._replace(doubts=[f"There are only complete cases, since {reason}."])
    model, sample = found
    faults = {method: obstacle(method, sample, ()) for method in (*request.methods, "bayes")}
    usable = request._replace(
        methods=[method for method in request.methods if not faults[method]] or ["cc"],
        phi_prior=None if faults["bayes"] else request.phi_prior,
    )
    if usable != request:
        doubts.append(f"Some methods were left out: {' '.join(filter(None, faults.values()))}")
    analysis = analyse(model, sample, usable)
    return analysis._replace(doubts=analysis.doubts + doubts)


def _with_varying_covariates(part: Sample) -> Sample | None:
    """Leave out the columns that are constant in the subgroup, or follow from the others there."""
    whole_rows = part.covariates[~part.has_gap]
    kept = list(np.flatnonzero(np.ptp(whole_rows, axis=0)))
    while kept and (dependent := first_dependent(whole_rows[:, kept])) is not None:
        del kept[dependent]
    names = [part.covariate_names[k] for k in kept]
    return (
        part._replace(covariates=part.covariates[:, kept], covariate_names=names) if kept else None
    )


def _on_proxy_of(whole: ProxyModel, part: Sample, members: Mask) -> Sample:
    proxy = np.full(len(members), np.nan)
    proxy[whole.data.rows] = whole.x
    return part._replace(covariates=proxy[members, None], covariate_names=["the proxy"])


def _obstacle(part: Sample) -> str:
    seen = part.fitted_rows
    if seen.sum() <= SPARE_RESPONDENTS:
        return f"a model needs {SPARE_RESPONDENTS + 1} respondents and there are {seen.sum()}"
    if not part.respondents_design.has_variance:
        return "its respondents are all in one cluster"
    if not np.ptp(part.outcome[seen]):
        return "its respondents all have the same outcome"
    return ""


class Contrast(NamedTuple):
    """The results for one subgroup minus another."""

    #: The contrast's name, such as "male - female".
    name: str
    #: The rows of both subgroups.
    sample: Sample
    rows: tuple[MeanRow, ...]
    tipping: dict[str, float]


class _Side(NamedTuple):
    """One of the two subgroups, with its members' places among the whole sample's rows."""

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
