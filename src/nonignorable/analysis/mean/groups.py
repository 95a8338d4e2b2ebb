"""Subgroups. Each has a model of its own on the whole sample's proxy, within the whole design."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nonignorable.analysis.mean.assess import Analysis, Request, analyse, without_model
from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.analysis.mean.sample import SPARE_RESPONDENTS, Sample, check_model, obstacle
from nonignorable.arrays import Mask
from nonignorable.errors import InputError


def analyse_groups(
    sample: Sample, groups: pd.Categorical, whole: ProxyModel | None, request: Request, level: float
) -> Iterator[Analysis]:
    """What cannot be estimated in one subgroup is left out there, with the reason."""
    proxy = np.zeros(len(groups)) if whole is None else whole.x
    sample = sample._replace(covariates=proxy[:, None], covariate_names=["the proxy"])
    for code, name in enumerate(groups.categories):
        members = groups.codes == code
        part = sample.of_rows(members)._replace(group=name)
        if whole is None or not part.missing.any():
            analysis = without_model(part, request, level)
        else:
            analysis = _modelled(whole, part, members, request)
        if not part.missing.all() and part.respondents_design.counts[0] < 2:
            analysis.doubts.append("One sampling unit gives no standard error.")
        yield analysis


def _modelled(whole: ProxyModel, part: Sample, members: Mask, request: Request) -> Analysis:
    reason = _obstacle(part)
    if not reason:
        try:
            check_model(part)
            model = whole.of_group(part, members)
        except InputError:
            reason = "the proxy predicts the outcome exactly, or not at all"
    if reason:
        only_seen = request._replace(methods=["cc"], phi_prior=None)
        analysis = without_model(part, only_seen, whole.settings.level)
        return analysis._replace(doubts=[f"There are only complete cases, since {reason}."])
    faults = {method: obstacle(method, part, ()) for method in (*request.methods, "bayes")}
    usable = request._replace(
        methods=[method for method in request.methods if not faults[method]] or ["cc"],
        phi_prior=None if faults["bayes"] else request.phi_prior,
    )
    analysis = analyse(model, usable)
    if usable != request:
        analysis.doubts.append(
            f"Some methods were left out: {' '.join(filter(None, faults.values()))}"
        )
    return analysis


def _obstacle(part: Sample) -> str:
    seen = ~part.missing
    if seen.sum() <= SPARE_RESPONDENTS:
        return f"a model needs {SPARE_RESPONDENTS + 1} respondents and there are {seen.sum()}"
    if part.respondents_design.counts[0] < 2:
        return "its respondents are all in one cluster"
    if not np.ptp(part.outcome[seen]):
        return "its respondents all have the same outcome"
    if np.ptp(part.covariates[seen]) < 1e-9:
        return "the proxy does not vary there; add a covariate that does"
    return ""
