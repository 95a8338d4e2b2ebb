"""Running each method under each assumption, and judging how far to trust the result."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from nonignorable.analysis.mean.model import Fitted, ProxyModel
from nonignorable.analysis.mean.sample import LEAST_SPLINE_PHI, Sample, spline_obstacle
from nonignorable.analysis.tipping import first_inclusion
from nonignorable.estimators.interval import sample_mean
from nonignorable.progress import progress_bar

_WEAK_CORRELATION = 0.3
_MOST_INADMISSIBLE = 0.05


class Request(NamedTuple):
    methods: list[str]
    #: Pairs of λ and φ.
    assumptions: list[tuple[float, float]]
    phi_prior: tuple[float, float] | None
    threshold: float | None


class MeanRow(NamedTuple):
    """One method under one assumption. λ and φ are NaN for "cc" and "bayes-prior"."""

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
    #: Whether the proxy is too weak, or too many draws are inadmissible, to trust this row.
    unstable: bool = False
    #: Whether this row rests on the normal model, and that does not fit.
    misfit: bool = False


def plain_rows(sample: Sample, request: Request, level: float) -> tuple[MeanRow, ...]:
    mean = sample_mean(sample.outcome, level)
    return tuple(MeanRow(method, lam, phi, *mean) for method, lam, phi in _cases(request))


def analyse(
    model: ProxyModel, sample: Sample, request: Request
) -> tuple[tuple[MeanRow, ...], list[str], dict[str, float]]:
    """The rows, the warnings, and each method's tipping point."""
    seen = sample.outcome[~sample.missing]
    weak = _is_weak(model)
    inadmissible = {phi: model.inadmissible(phi) for _, phi in request.assumptions}
    misfits = {phi: model.misfit(phi) for phi in {1.0, *inadmissible}}

    def row(method: str, lam: float, phi: float) -> MeanRow:
        if method == "cc":
            return MeanRow(method, lam, phi, *sample_mean(seen, model.settings.level))
        if method == "bayes-prior" and request.phi_prior:
            fitted, share = model.bayes_over_prior(*request.phi_prior), math.nan
            unstable = weak or model.inadmissible(1.0) > _MOST_INADMISSIBLE
        else:
            fitted, share = getattr(model, method)(phi), inadmissible[phi]
            unstable = (weak and phi > 0.5) or share > _MOST_INADMISSIBLE
        smub = float((seen.mean() - fitted.interval.estimate) / model.scale)
        misfit = method != "spline" and bool(misfits.get(phi, misfits[1.0]))
        return MeanRow(
            method, lam, phi, *fitted.interval, smub, fitted.fmi, share, unstable, misfit
        )

    with progress_bar("estimating", _pieces(model, request)) as bar:
        model.tick = bar.update
        rows = tuple(row(*case) for case in _cases(request))
        tipping = {
            method: _tipping_phi(model, method, request.threshold)
            for method in request.methods
            if method != "cc" and request.threshold is not None
        }
        model.tick = None
    warnings = _warnings(model, weak, inadmissible)
    if faults := {misfits.get(row.phi, misfits[1.0]) for row in rows if row.misfit}:
        warnings.append(
            f"The normal model does not fit, since {' and '.join(sorted(faults))}. The rows marked "
            f"misfit can be biased, with too narrow an interval. {_remedy(model, request)}"
        )
    return rows, warnings, tipping


def _remedy(model: ProxyModel, request: Request) -> str:
    if "spline" in request.methods:
        return "Prefer the spline's rows."
    if model.in_population or spline_obstacle(len(model.y), len(model.y) - model.r):
        return "A transformation of the outcome or of a covariate may mend it."
    return "Prefer --method spline."


def _cases(request: Request) -> list[tuple[str, float, float]]:
    methods = [*request.methods, "bayes-prior"] if request.phi_prior else request.methods
    unset = [(math.nan, math.nan)]
    return [
        (method, *assumption)
        for method in methods
        for assumption in (unset if method in ("cc", "bayes-prior") else request.assumptions)
    ]


def _pieces(model: ProxyModel, request: Request) -> int | None:
    """How often the model will tick; unknown when a tipping point is searched for."""
    if request.threshold is not None:
        return None
    pieces = {"ml": model.batches, "spline": len(request.assumptions) * model.settings.imputations}
    return sum(pieces.get(method, 0) for method in request.methods)


def _is_weak(model: ProxyModel) -> bool:
    """A correlation that is low, or that so many covariates could reach by chance."""
    explained, columns = float(model.proxy.correlation) ** 2, model.z.shape[1]
    df = model.r - columns - 1
    by_chance = fdtrc(columns, df, explained / columns / ((1 - explained) / df))
    return bool(explained < _WEAK_CORRELATION**2 or by_chance > 0.01)


def _warnings(model: ProxyModel, weak: bool, inadmissible: dict[float, float]) -> list[str]:
    warnings = []
    if weak:
        warnings.append(
            f"The proxy is too weak (correlation {float(model.proxy.correlation):.2f} among "
            f"{model.r:,} respondents) to trust a large λ: results above λ = 1 are unstable."
        )
    phi = max(inadmissible, key=lambda phi: inadmissible[phi])
    if inadmissible[phi] > _MOST_INADMISSIBLE:
        warnings.append(
            f"At φ = {phi:.3g}, {inadmissible[phi]:.0%} of draws were inadmissible: the proxy "
            "varies less among nonrespondents than that assumption allows, so the result is "
            "unstable."
        )
    return warnings


def _tipping_phi(model: ProxyModel, method: str, threshold: float) -> float:
    def interval_at(phi: float) -> tuple[float, float]:
        fitted: Fitted = getattr(model, method)(phi)
        return fitted.interval.lower, fitted.interval.upper

    # Halving a step of 0.1 to this tolerance never takes the spline below its least φ.
    tolerance = 1.5 * LEAST_SPLINE_PHI if method == "spline" else 0.001
    return first_inclusion(interval_at, threshold, np.linspace(0, 1, 11).tolist(), tolerance)
