"""The public function of the sensitivity analysis of a mean."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns import Columns, MissingCodes
from nonignorable.analysis.mean import sample as checks
from nonignorable.analysis.mean.assess import Request, analyse, plain_rows
from nonignorable.analysis.mean.formula import sample_from_formula
from nonignorable.analysis.mean.model import ProxyModel, Settings
from nonignorable.analysis.mean.population import population_of
from nonignorable.analysis.mean.result import MeanResult
from nonignorable.analysis.options import DEFAULT_SEED, check_range, chosen, seed_of
from nonignorable.errors import InputError, UnstableResultWarning
from nonignorable.estimators.ppma.assumption import lambda_of, phi_of

METHODS = ("cc", "ml", "bayes", "spline")


def sensitivity_of_mean(
    data: pd.DataFrame | None = None,
    formula: str | None = None,
    *,
    outcome: ArrayLike | None = None,
    proxy: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    methods: Sequence[str] | None = None,
    lambdas: Sequence[float] | None = None,
    phis: Sequence[float] | None = None,
    phi_prior: tuple[float, float] | None = None,
    threshold: float | None = None,
    population_means: Mapping[str, float] | None = None,
    missing_codes: MissingCodes = (),
    keep_values: MissingCodes = (),
    exact_labels: bool = False,
    confidence_level: float = 0.95,
    resamples: int = 1000,
    draws: int = 10_000,
    imputations: int = 100,
    knots: int | None = None,
    rng: int | np.random.Generator | None = DEFAULT_SEED,
) -> MeanResult:
    """How far the mean of an outcome could move if its missingness depends on the outcome itself.

    The covariates are reduced to a proxy X, the regression prediction of the outcome Y, and
    missingness is assumed to depend on X + λY. At λ = 0 the outcome is missing at random, and at
    λ = ∞ missingness depends on Y alone. The data cannot tell which holds.

    Parameters
    ----------
    data, formula
        A data frame and a formula such as ``"income ~ age + region"``. Covariates must be complete.
    outcome, proxy, covariates
        In place of those: the outcome, NaN where missing, with a ready proxy or a numeric matrix.
    methods
        Any of "cc" (complete cases), "ml", "bayes" and "spline"; by default all that apply.
    lambdas, phis
        The assumptions, as λ ≥ 0 or as φ = λ / (1 + λ) in [0, 1]. By default λ = 0, 1 and ∞.
    phi_prior
        (a, b) adds a row, "bayes-prior", that averages over φ ~ Beta(a, b). (1, 1) is uniform.
    threshold
        Find for each method the least φ at which the interval includes this value.
    population_means
        For a non-probability sample with no missing outcome: the population's mean of each
        covariate column. Only "cc" and "ml" apply.
    missing_codes
        Further values of the outcome that mean missing, such as -99 or "refused".
    keep_values
        Values that are real, though they look like such codes: a true 999, or a region "NA".
    exact_labels
        Keep apart labels that differ only in letter case or spaces.
    confidence_level
        Of every interval.
    resamples, draws, imputations
        How much "ml", "bayes" and "spline" simulate.
    knots
        Of the spline; by default one for every 20 respondents, from 1 to 20.
    rng
        A seed or a generator. The default is a fixed seed, and None takes a fresh one.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.

    Warns
    -----
    UnstableResultWarning
        If a row is marked ``unstable`` or ``misfit``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=500)
    >>> y = np.where(rng.random(500) < 0.3, np.nan, x + rng.normal(size=500))
    >>> sensitivity_of_mean(outcome=y, proxy=x, methods=["ml"]).to_frame()["phi"].tolist()
    [0.0, 0.5, 1.0]
    """
    default_methods = METHODS if population_means is None else METHODS[:2]
    request = Request(
        chosen("methods", default_methods if methods is None else methods, default_methods),
        _assumptions(lambdas, phis),
        phi_prior,
        threshold,
    )
    settings = Settings(confidence_level, resamples, draws, imputations, knots, seed_of(rng))
    _check_options(request, settings)

    notes: list[str] = []

    def columns_of(frame: pd.DataFrame) -> Columns:
        return Columns(frame, missing_codes, keep_values, exact_labels, notes)

    given = [values for values in (proxy, covariates) if values is not None]
    if data is not None and formula is not None and outcome is None and not given:
        data = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
        sample = sample_from_formula(columns_of(data), formula)
    elif data is None and formula is None and outcome is not None and len(given) == 1:
        sample = checks.sample_from_arrays(outcome, given[0], columns_of)
    else:
        raise InputError("Give data and a formula, or an outcome and either a proxy or covariates.")

    checks.check_outcome(sample)
    if population_means is None and not sample.missing.any():
        notes.append("No outcome is missing, so every row is the plain mean.")
        rows = plain_rows(sample, request, confidence_level)
        return MeanResult(rows, tuple(notes), {}, threshold, confidence_level, sample, None, data)
    checks.check_model(sample)
    population = None if population_means is None else population_of(sample, population_means)
    request = _applicable(request, sample, notes, asked_for=methods is not None)
    model = ProxyModel(sample, settings, population)
    rows, doubts, tipping = analyse(model, sample, request)
    if any(row.unstable or row.misfit for row in rows):
        warnings.warn(" ".join(doubts), UnstableResultWarning, stacklevel=2)
    return MeanResult(
        rows, (*notes, *doubts), tipping, threshold, confidence_level, sample, model, data
    )


def _applicable(
    request: Request, sample: checks.Sample, notes: list[str], asked_for: bool
) -> Request:
    """A default method that does not apply is left out. One that was asked for is refused."""
    phis = [phi for _, phi in request.assumptions]
    if request.phi_prior and (fault := checks.obstacle("bayes", sample, phis)):
        raise InputError(f"A prior on φ needs the Bayesian method, but {fault}")
    faults = {method: checks.obstacle(method, sample, phis) for method in request.methods}
    usable = [method for method, fault in faults.items() if not fault]
    if reasons := " ".join(filter(None, faults.values())):
        if asked_for:
            raise InputError(f"The method {reasons} Without --method, those that apply are run.")
        notes.append(f"Some methods were left out: {reasons}")
    return request._replace(methods=usable)


def _assumptions(
    lambdas: Sequence[float] | None, phis: Sequence[float] | None
) -> list[tuple[float, float]]:
    """Pairs of λ and φ."""
    if lambdas is not None and phis is not None:
        raise InputError("Give λ or φ, not both.")
    name, limit, given = ("λ", math.inf, lambdas) if phis is None else ("φ", 1, phis)
    values = np.unique(np.array([0, 1, math.inf] if given is None else given, dtype=float)).tolist()
    if not values:
        raise InputError(f"Give at least one {name}.")
    for value in values:
        check_range(name, value, 0, limit)
    return [(v, phi_of(v)) if phis is None else (lambda_of(v), v) for v in values]


def _check_options(request: Request, settings: Settings) -> None:
    check_range("The confidence level", settings.level, 0.5, 0.9999)
    check_range("The number of resamples", settings.resamples, 20, 100_000)
    check_range("The number of draws", settings.draws, 100, 1_000_000)
    check_range("The number of imputations", settings.imputations, 2, 1000)
    if settings.knots is not None:
        check_range("The number of knots", settings.knots, 1, 50)
    for shape in request.phi_prior or ():
        check_range("Each parameter of φ's beta prior", shape, 0.01, 1000)
    if request.threshold is not None and not math.isfinite(request.threshold):
        raise InputError("The threshold must be a finite number.")
