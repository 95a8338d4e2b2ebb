"""Running each method under each assumption, and judging how far to trust the result."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.mean.sample import LEAST_SPLINE_PHI, Sample, recommended
from nonignorable.analysis.tipping import first_inclusion
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, t_interval, wilson_interval
from nonignorable.estimators.mean.binary import BinaryModel
from nonignorable.estimators.mean.continuous import ContinuousModel
from nonignorable.estimators.mean.model import Bounds, MeanSettings, Observations, ProxyModel
from nonignorable.estimators.ppma.proportion import SeparationError
from nonignorable.estimators.survey import Replication
from nonignorable.names import listed
from nonignorable.presentation.progress import with_progress

#: A mean's interval holds up while a few draws are inadmissible, and a proportion's does not.
_MOST_INADMISSIBLE = {"mean": 0.5, "proportion": 0.05}
_UNSET = (math.nan, math.nan)


class Request(NamedTuple):
    """The methods and assumptions that the user asked for."""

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
    """One method's estimate under one assumption.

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
    """The results for the whole sample, or for one subgroup."""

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


def fit_model(
    sample: Sample,
    settings: MeanSettings,
    replication: Callable[[], Replication],
    population: Group | None = None,
) -> ProxyModel:
    """Fit the model of a mean or of a proportion."""
    names = () if sample.group is None else (sample.group,)
    observations = Observations(sample.outcome, sample.covariates, sample.design, names)
    kind = BinaryModel if sample.is_binary else ContinuousModel
    try:
        return kind(observations, settings, replication, population)
    except SeparationError as error:
        raise InputError(
            f"The probit regression of {sample.outcome_name} has no estimate, because of separation"
            f": it is predicted exactly by {_separating(sample, error.direction)}. Leave that out."
        ) from None


def _separating(sample: Sample, direction: Floats) -> str:
    # A first category has no column of its own, so the columns' movement would blame the others.
    names = [
        f"{name} = {level}"
        for name, levels in sample.factors.items()
        for level in levels.categories
        if len(np.unique(sample.outcome[(levels == level) & ~sample.missing])) == 1
    ]
    movement = np.abs(direction)
    return listed(names or np.array(sample.covariate_names)[movement >= 0.2 * movement.max()])


def is_misfit(model: ProxyModel, sample: Sample, request: Request, method: str, phi: float) -> bool:
    """Say whether a row is marked misfit.

    A proportion's is if its proxy is skewed. A mean's is if it lies more than its standard error
    from either tilt or, at φ = 0, from the recommended row.
    """
    if isinstance(model, BinaryModel):
        return phi > 0 and model.regression.is_skewed
    assert isinstance(model, ContinuousModel)
    best = _best(sample, request, phi)
    if method == best and not model.in_population:
        return False
    if phi > 0 or model.in_population:
        others = model.tilted_means(phi)
    else:
        others = [model.methods[best](phi).interval.estimate]
    found = model.methods[method](phi).interval
    return any(abs(found.estimate - other) > found.se for other in others)


def analyse(model: ProxyModel, sample: Sample, request: Request) -> Analysis:
    """Run each method under each assumption, and mark the rows that are unstable or misfit."""
    weak = model.regression.is_weak
    inadmissible = cache(model.inadmissible)
    most_inadmissible = _MOST_INADMISSIBLE["proportion" if sample.is_binary else "mean"]
    doubts: dict[str, list[float]] = {}
    seen_mean = complete_cases(sample, model.settings.level)

    def assessed(method: str, lam: float, phi: float) -> MeanRow:
        if method == "cc":
            return MeanRow(method, lam, phi, *seen_mean, group=sample.group)
        if method == "bayes-prior" and request.phi_prior:
            fitted, share, worst = model.bayes_over_prior(*request.phi_prior), math.nan, 1.0
            misfit = is_misfit(model, sample, request, "ml", worst)
        else:
            fitted, worst = model.methods[method](phi), phi
            share = math.nan if method == "tilt" else inadmissible(phi)
            misfit = is_misfit(model, sample, request, method, phi)
        bias = seen_mean.estimate - fitted.interval.estimate
        causes = {
            "weights": sample.rests_on_few,
            "weak": weak and worst > 0,
            "inadmissible": method != "tilt" and inadmissible(worst) > most_inadmissible,
            "no solution": not model.has_solution(method, worst),
            "out of bounds": _is_out_of_bounds(model, seen_mean.estimate, bias, request.bounds),
        }
        smub, mubp = (math.nan, bias) if sample.is_binary else (bias / model.data.scale, math.nan)
        row = MeanRow(
            method,
            lam,
            phi,
            *fitted.interval,
            smub=smub,
            fmi=fitted.fmi,
            inadmissible=share,
            unstable=any(causes.values()),
            misfit=misfit,
            mubp=mubp,
            group=sample.group,
        )
        row = row._replace(recommended=_is_best(row, sample, request, model.in_population))
        causes["misfit"] = misfit
        for cause in filter(causes.get, causes) if request.shows(row) else ():
            doubts.setdefault(cause, []).append(worst)
        return row

    rows = tuple(assessed(*case) for case in with_progress(_cases(request), "estimating"))
    searched = [] if request.threshold is None else [m for m in request.methods if m != "cc"]
    tipping = {
        method: tipping_phi(
            lambda m, phi: model.methods[m](phi).interval, method, request.threshold or 0.0
        )
        for method in with_progress(searched, "tipping points")
    }
    notes = [_doubt(cause, phis, model) for cause, phis in doubts.items()]
    if isinstance(model, BinaryModel) and (direction := model.regression.separation) is not None:
        notes.insert(
            0,
            f"Some respondents' outcomes are predicted exactly by {_separating(sample, direction)}"
            ", which is called separation. A weak penalty keeps the proxy's slopes finite.",
        )
    return Analysis(sample, model, rows, notes, tipping)


def _is_best(row: MeanRow, sample: Sample, request: Request, in_population: bool) -> bool:
    return row.method == ("ml" if in_population else _best(sample, request, row.phi))


def _best(sample: Sample, request: Request, phi: float) -> str:
    best = recommended(sample, phi)
    # A tiny φ among the assumptions leaves the spline out.
    return "tilt" if best == "spline" and request.is_brief and best not in request.methods else best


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
    if cause == "no solution" and isinstance(model, ContinuousModel):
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
    if isinstance(model, BinaryModel):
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
