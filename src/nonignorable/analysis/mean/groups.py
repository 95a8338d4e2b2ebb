"""This module analyses subgroups.

Each has a proxy and a model of its own, within the whole sample's design.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.covariates import MOST_CATEGORIES, read_covariate
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.degeneracy import first_dependent
from nonignorable.analysis.mean.assess import Analysis, Request, analyse, fit_model, without_model
from nonignorable.analysis.mean.roles import Column, column_of
from nonignorable.analysis.mean.sample import (
    SPARE_RESPONDENTS,
    Sample,
    check_model,
    obstacle,
)
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Mask
from nonignorable.estimators.mean.model import ProxyModel
from nonignorable.estimators.survey.replication import Replication
from nonignorable.messages import Message
from nonignorable.names import fold, listed


def read_groups(
    columns: Columns, by: Column | Sequence[str], used: Mask
) -> tuple[str, pd.Categorical]:
    """Give the columns' names, and each used row's subgroup, such as "female, north"."""
    data = columns.frame
    are_names = isinstance(by, list | tuple) and len(by) != len(data)
    found = [column_of(data, "by", own) for own in (by if are_names else [by])]  # type: ignore[union-attr]
    if not found or len({fold(column.name) for column in found}) < len(found):
        raise InputError("Name each of the subgroups' columns once.")
    levels = [_levels(columns.on(column[used].to_frame())) for column in found]
    codes, crossed = pd.MultiIndex.from_arrays([own.codes for own in levels]).factorize(sort=True)
    names = [
        ", ".join(own.categories[code] for own, code in zip(levels, cell, strict=True))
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
            own = partial(lambda rows: replication().of_rows(rows), members)
            analysis = _modelled(whole, part, members, own, request)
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
    def model_of(own: Sample) -> tuple[ProxyModel, Sample] | None:
        try:
            check_model(own)
            return fit_model(own, whole.settings, replication), own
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
