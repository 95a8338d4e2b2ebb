"""This module runs each method under each assumption, and judges how far to trust the result."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.mean.model import Bounds, ProxyModel
from nonignorable.analysis.mean.sample import LEAST_SPLINE_PHI, Sample, recommended
from nonignorable.analysis.tipping import first_inclusion
from nonignorable.estimators.interval import Estimate, t_interval, wilson_interval
from nonignorable.messages import Message, Option
from nonignorable.presentation.progress import with_progress

#: A mean's interval holds up while a few draws are inadmissible, and a proportion's does not.
_MOST_INADMISSIBLE = {"mean": 0.5, "proportion": 0.05}
_UNSET = (math.nan, math.nan)


class Request(NamedTuple):
    """Hold the methods and assumptions that the user asked for."""

    methods: list[str]
    #: The assumptions, as pairs of λ and φ.
    assumptions: list[tuple[float, float]]
    phi_prior: tuple[float, float] | None
    threshold: float | None
    #: The least and greatest value that the outcome can take, if the user has said.
    bounds: Bounds
    #: Whether the user named no methods, so that only the recommended rows are shown.
    is_brief: bool

    def shows(self, row: "MeanRow") -> bool:
        return not self.is_brief or row.recommended or math.isnan(row.phi)


class MeanRow(NamedTuple):
    """Hold one method's estimate under one assumption.

    `lam` and `phi` are NaN for "cc" and "bayes-prior".
    """

    method: str
    lam: float
    phi: float
    estimate: float
    se: float
    lower: float
    upper: float
    #: The standardised measure of unadjusted bias: (respondents' mean − estimate) / their SD.
    smub: float = math.nan
    #: The fraction of missing information.
    fmi: float = math.nan
    #: The share of the normal model's posterior draws that imply a negative variance at this φ.
    inadmissible: float = math.nan
    #: Whether the proxy is too weak, or the data too far from this assumption, to trust this row.
    unstable: bool = False
    #: Whether the model that this row rests on does not fit.
    misfit: bool = False
    #: The measure of unadjusted bias of a proportion: the respondents' minus the estimate.
    mubp: float = math.nan
    #: The subgroup, if subgroups were asked for.
    group: str | None = None
    #: Whether this is the row to report under its assumption.
    recommended: bool = False


class Analysis(NamedTuple):
    """Hold the results for the whole sample, or for one subgroup."""

    sample: Sample
    model: ProxyModel | None
    rows: tuple[MeanRow, ...]
    doubts: list[str]
    #: By method, the least φ at which the interval includes the threshold.
    tipping: dict[str, float]


def complete_cases(sample: Sample, level: float) -> Estimate:
    """Estimate the respondents' mean or proportion, under the survey's design."""
    if sample.missing.all():
        return Estimate(*[math.nan] * 4)
    design = sample.respondents_design
    mean, se = design.mean(sample.outcome[~sample.missing])
    if sample.is_binary:
        return wilson_interval(mean, se, design.df, level, design.frequencies.sum())
    return t_interval(mean, se, design.df, level)


def without_model(sample: Sample, request: Request, level: float) -> Analysis:
    """Give every method the respondents' mean, for a sample that needs no model or has none."""
    mean = complete_cases(sample, level)
    rows = (MeanRow(*case, *mean, group=sample.group) for case in _cases(request))
    marked = (row._replace(recommended=_is_best(row, sample, request, False)) for row in rows)
    return Analysis(sample, None, tuple(marked), [], {})


def analyse(model: ProxyModel, request: Request) -> Analysis:
    """Run each method under each assumption, and mark the rows that are unstable or misfit."""
    sample, weak = model.sample, model.is_weak
    inadmissible = cache(model.inadmissible)
    most_inadmissible = _MOST_INADMISSIBLE["proportion" if sample.is_binary else "mean"]
    doubts: dict[str, list[float]] = {}
    seen_mean = complete_cases(sample, model.settings.level)

    def assessed(method: str, lam: float, phi: float) -> MeanRow:
        if method == "cc":
            return MeanRow(method, lam, phi, *seen_mean, group=sample.group)
        if method == "bayes-prior" and request.phi_prior:
            fitted, share, worst = model.bayes_over_prior(*request.phi_prior), math.nan, 1.0
            misfit = model.misfit("ml", worst, model.ml(worst).interval)
        else:
            fitted, worst = getattr(model, method)(phi), phi
            share = math.nan if method == "tilt" else inadmissible(phi)
            misfit = model.misfit(method, phi, fitted.interval)
        bias = seen_mean.estimate - fitted.interval.estimate
        causes = {
            "weights": sample.rests_on_few,
            "weak": weak and worst > 0,
            "inadmissible": method != "tilt" and inadmissible(worst) > most_inadmissible,
            "no solution": not model.has_solution(method, worst),
            "out of bounds": _is_out_of_bounds(model, seen_mean.estimate, bias, request.bounds),
        }
        smub, mubp = (math.nan, bias) if sample.is_binary else (bias / model.data.scale, math.nan)
        marks = (share, any(causes.values()), misfit)
        row = MeanRow(method, lam, phi, *fitted.interval, smub, fitted.fmi, *marks, mubp)
        is_best = _is_best(row, sample, request, model.in_population)
        row = row._replace(group=sample.group, recommended=is_best)
        causes["misfit"] = misfit
        for cause in filter(causes.get, causes) if request.shows(row) else ():
            doubts.setdefault(cause, []).append(worst)
        return row

    rows = tuple(assessed(*case) for case in with_progress(_cases(request), "estimating"))
    searched = [] if request.threshold is None else [m for m in request.methods if m != "cc"]
    tipping = {
        method: tipping_phi(
            lambda m, phi: getattr(model, m)(phi).interval, method, request.threshold or 0.0
        )
        for method in with_progress(searched, "tipping points")
    }
    notes = [*model.notes, *(_doubt(cause, phis, model) for cause, phis in doubts.items())]
    return Analysis(sample, model, rows, notes, tipping)


def _is_best(row: MeanRow, sample: Sample, request: Request, in_population: bool) -> bool:
    best = "ml" if in_population else recommended(sample, row.phi)
    # A tiny φ among the assumptions leaves the spline out.
    if best == "spline" and request.is_brief and best not in request.methods:
        best = "tilt"
    return row.method == best


def _cases(request: Request) -> list[tuple[str, float, float]]:
    methods = [*request.methods, "bayes-prior"] if request.phi_prior else request.methods
    return [
        (method, *assumption)
        for method in methods
        for assumption in ([_UNSET] if method in ("cc", "bayes-prior") else request.assumptions)
    ]


def _is_out_of_bounds(model: ProxyModel, seen_mean: float, bias: float, bounds: Bounds) -> bool:
    """Say whether the estimate needs a mean among the unseen that the outcome cannot have."""
    unseen = seen_mean - bias / (1.0 if model.in_population else model.data.share_unseen)
    return bounds is not None and not bounds[0] <= unseen <= bounds[1]


def _doubt(cause: str, phis: list[float], model: ProxyModel) -> str:
    if cause == "weights":
        return (
            f"The weights are so unequal that the respondents count as {float(model.proxy.r):.1f}, "
            "so the results are unstable."
        )
    if cause == "weak":
        return (
            f"The proxy is too weak (correlation {float(model.proxy.correlation):.2f} among "
            f"{model.data.respondents:,} respondents) to say much: results above φ = 0 are "
            "unstable."
        )
    if cause == "inadmissible":
        return (
            f"At φ = {max(phis):.3g}, {model.inadmissible(max(phis)):.0%} of draws were "
            "inadmissible: the proxy varies less among nonrespondents than that assumption "
            "allows, so the result is unstable."
        )
    if cause == "misfit":
        return _on_misfit(model)
    if cause == "no solution" and not model.sample.is_binary:
        return (
            f"From φ = {min(phis):.3g} no reweighting of the respondents gives the nonrespondents' "
            "mean of the proxy, so the tilt adjusts too little and is unstable."
        )
    if cause == "no solution":
        return (
            f"From φ = {min(phis):.3g} the latent outcome would need a negative variance, so the "
            "model cannot hold. The interval of ml there allows any outcome for nonrespondents."
        )
    return (
        f"From φ = {min(phis):.3g} the nonrespondents' mean would lie outside the outcome's bounds."
    )


def _on_misfit(model: ProxyModel) -> str:
    start = "The rows marked misfit can be biased, with too narrow an interval: "
    if model.sample.is_binary:
        return f"{start}the proxy is skewed. A transformation of a covariate may mend it."
    start += "they lie over a standard error from an estimate that assumes less. "
    if model.in_population:
        return f"{start}A transformation of the outcome or of a covariate may mend it."
    return Message(start, "Without ", Option("methods"), ", the recommended rows are shown.")


def tipping_phi(fit: Callable[[str, float], Estimate], method: str, threshold: float) -> float:
    """Find the least φ at which the interval that `fit` gives for a method includes `threshold`."""

    def interval_at(phi: float) -> tuple[float, float]:
        interval = fit(method, phi)
        return interval.lower, interval.upper

    # Halving a step of 0.1 to this tolerance never takes the spline below its least φ.
    tolerance = 1.5 * LEAST_SPLINE_PHI if method == "spline" else 0.001
    return first_inclusion(interval_at, threshold, np.linspace(0, 1, 11).tolist(), tolerance)
