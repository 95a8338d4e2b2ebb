"""The public function `sensitivity_of_mean`."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.checks import DEFAULT_SEED, check_range, chosen, seed_of
from nonignorable.analysis.columns.cells import Declaration
from nonignorable.analysis.columns.covariates import Column
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import as_conditions, parsed, rows_where
from nonignorable.analysis.mean.assess import Analysis, Request, analyse, fit_model, without_model
from nonignorable.analysis.mean.result import MeanResult
from nonignorable.analysis.mean.sample import (
    Sample,
    check_model,
    check_outcome,
    obstacle,
    population_of,
)
from nonignorable.analysis.mean.subgroups import (
    Contrast,
    analyse_groups,
    contrasts_with,
    read_groups,
    reference_group,
)
from nonignorable.analysis.mean.survey import (
    DesignOptions,
    ReplicateColumns,
    ReplicateOptions,
    Survey,
    chosen_rows,
    read_survey,
)
from nonignorable.analysis.mean.variables import frame_of, read_arrays, read_formula
from nonignorable.errors import InputError, Message, Option, UnstableResultWarning
from nonignorable.estimators.group import Group
from nonignorable.estimators.mean.model import MeanSettings, ProxyModel, most_replicates
from nonignorable.estimators.ppma.normal import lambda_of, phi_of
from nonignorable.estimators.streams import stream
from nonignorable.estimators.survey import Replication
from nonignorable.estimators.threads import on_one_thread
from nonignorable.names import listed

METHODS = ("cc", "ml", "bayes", "spline", "tilt")
_MOST_DOUBTS = 12


@on_one_thread
def sensitivity_of_mean(
    data: Any = None,
    formula: str | None = None,
    *,
    outcome: ArrayLike | None = None,
    proxy: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    weights: Column = None,
    strata: Column = None,
    cluster: Column = None,
    fpc: Column = None,
    lonely: str | None = None,
    replicate_weights: ReplicateColumns = None,
    replicate_method: str | None = None,
    fay: float | None = None,
    replicate_scale: float | Sequence[float] | None = None,
    replicate_df: int | None = None,
    empty_as_zero: bool = False,
    by: Column | Sequence[str] = None,
    contrast: object = None,
    subset: ArrayLike | None = None,
    where: str | Sequence[str] = (),
    event: object = None,
    mark_gaps: bool = False,
    bounds: tuple[float, float] | None = None,
    methods: Sequence[str] | None = None,
    lambdas: Sequence[float] | None = None,
    phis: Sequence[float] | None = None,
    phi_prior: tuple[float, float] | None = None,
    threshold: float | None = None,
    population_means: Mapping[str, float] | None = None,
    population_covariance: pd.DataFrame | None = None,
    missing_codes: Declaration = (),
    missing_where: str | Sequence[str] = (),
    keep_values: Declaration = (),
    exact_labels: bool | None = None,
    confidence_level: float = 0.95,
    resamples: int = 10_000,
    draws: int = 10_000,
    imputations: int = 100,
    knots: int | None = None,
    rng: int | np.random.Generator | None = DEFAULT_SEED,
) -> MeanResult:
    """Find how far a mean or a proportion could move if missingness depends on the outcome.

    The covariates are reduced to a proxy X, the regression prediction of the outcome Y, and
    missingness is assumed to depend on X + λY. At λ = 0 the outcome is missing at random, and at
    λ = ∞ missingness depends on Y alone. The data cannot tell which holds.

    Parameters
    ----------
    data, formula : data frame and str
        A data frame and a formula such as ``"income ~ age + region"``. Any data frame will do
        that Arrow or narwhals can convert.
    outcome, proxy, covariates : array_like, optional
        In place of those: the outcome, NaN where missing, with a ready proxy or a numeric matrix.
    weights, strata, cluster : str or array_like, optional
        A survey's design, each as a column's name or as values. Clusters are within strata.
    fpc : str or array_like, optional
        For a finite population correction: the number of first-stage units in each stratum's
        population, or the stratum's sampling fraction.
    lonely : {"adjust", "certainty"}, optional
        What to do with a stratum that has one cluster: "adjust" compares it with the overall mean,
        and "certainty" adds nothing to the variance.
    replicate_weights : str, list of str or array_like, optional
        In place of strata and clusters: a pattern such as ``"REPWT*"``, a list of columns, or a
        matrix with a column for each replicate.
    replicate_method, fay, replicate_scale : str, float, and float or list, optional
        "brr", "fay" (with its coefficient), "sdr", "jackknife" or "bootstrap"; or, in place of a
        method, the multiplier of the replicates' squared deviations, or one for each replicate.
    replicate_df : int, optional
        The design's degrees of freedom. The default is one less than the replicates.
    empty_as_zero : bool, optional
        Whether an empty replicate weight stands for 0.
    by : str, list of str or array_like, optional
        Subgroups, as a column, a list of columns, or values. Each has a proxy of its own, and is
        estimated as a domain of the whole design.
    contrast : str or list of str, optional
        A subgroup. Rows are added for each other subgroup minus this one.
    subset, where : array_like of bool and list of str, optional
        The rows to analyse: as True and False, or by conditions such as ``"age>=60"`` and
        ``"sex=female"``. The others count only in the design.
    event : str or number, optional
        The value to count, for a proportion. If the outcome has two values, the default is 1, true
        or yes.
    mark_gaps : bool, optional
        Keep rows in which a covariate is missing. Nonrespondents who lack one are taken to be
        like other nonrespondents.
    bounds : (float, float), optional
        The least and greatest possible outcome. Without them, completed values keep to the range
        that respondents have.
    methods : list of str, optional
        Any of "cc" (complete cases), "ml", "bayes", "spline" and "tilt". By default all that
        apply are run, and the recommended rows are printed.
    lambdas, phis : list of float, optional
        The assumptions, as λ ≥ 0 or as φ = λ / (1 + λ) in [0, 1]. By default λ = 0, 1 and ∞.
    phi_prior : (float, float), optional
        (a, b) adds a row, "bayes-prior", that averages over φ ~ Beta(a, b). (1, 1) is uniform.
    threshold : float, optional
        Find for each method the least φ at which the interval includes this value.
    population_means : dict, optional
        For a non-probability sample with no missing outcome: the population's mean of each
        covariate column. Only "cc" and "ml" apply.
    population_covariance : DataFrame, optional
        For a proportion in such a sample: the population's covariance matrix of those columns.
    missing_codes : list or dict, optional
        Further values of the outcome that mean missing, such as -99 or "refused". Those of another
        column are written as ``"age=-9"``, or given as a dictionary by column.
    missing_where : list of str, optional
        Conditions, as for `where`, on the rows whose outcome counts as missing: for instance those
        that the survey's publisher has imputed and flagged.
    keep_values : list or dict, optional
        Values that are real, though they look like such codes: a true 999, or a region "NA". They
        may be given by column in the same ways.
    exact_labels : bool, optional
        Whether labels that differ only in letter case, spaces or zeros are different. By default
        words are merged, and codes such as AA and Aa are refused.
    confidence_level : float, optional
        The confidence level of every interval.
    resamples : int, optional
        The most replicates of the jackknife. Past that, it drops random groups of units.
    draws, imputations : int, optional
        How much "bayes" and "spline" simulate.
    knots : int, optional
        The spline's number of knots. By default there is one for every 20 respondents, from 1 to
        20.
    rng : int, Generator or None, optional
        A seed or a generator. The default is a fixed seed, and None takes a fresh one.

    Returns
    -------
    MeanResult
        The estimate and interval of each method under each assumption.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.

    Warns
    -----
    UnstableResultWarning
        If a row that is printed is marked ``unstable`` or ``misfit``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=500)
    >>> y = np.where(rng.random(500) < 0.3, np.nan, x + rng.normal(size=500))
    >>> sensitivity_of_mean(outcome=y, proxy=x, methods=["ml"]).to_frame()["phi"].tolist()
    [0.0, 0.5, 1.0]
    """
    allowed = METHODS if population_means is None else METHODS[:2]
    wanted = chosen("methods", allowed if methods is None else methods, allowed)
    assumptions = _assumptions(lambdas, phis)
    request = Request(wanted, assumptions, phi_prior, threshold, bounds, methods is None)
    settings = MeanSettings(confidence_level, resamples, draws, imputations, knots, seed_of(rng))
    _check_options(request, settings)
    if population_means is None and population_covariance is not None:
        raise InputError("The population's covariance matrix needs its means too.")
    if population_means is not None and by is not None:
        raise InputError("Population means are those of one group, so analyse each on its own.")

    table = _table_of(data, formula, outcome, proxy, covariates)
    columns = Columns.of(table, missing_codes, keep_values, exact_labels)
    replicates = ReplicateOptions(
        replicate_weights, replicate_method, fay, replicate_scale, replicate_df, empty_as_zero
    )
    design = DesignOptions(weights, strata, cluster, fpc, lonely, replicates)
    survey = read_survey(columns, design, chosen_rows(columns, subset, as_conditions(where)))
    conditions = as_conditions(where), as_conditions(missing_where)
    sample, groups = _read_sample(columns, survey, formula, by, event, mark_gaps, *conditions)
    columns.refuse_idle_codes(lambda name, code: Option("missing_where", [f"{name}={code}"]))
    reference = None if contrast is None else reference_group(_names_of(groups), contrast)
    check_outcome(sample, bounds)

    if sample.is_binary and methods is None:
        request = request._replace(methods=[m for m in wanted if m not in ("spline", "tilt")])
    population = None
    if population_means is not None or sample.missing.any():
        check_model(sample)
        if population_means is not None:
            population = population_of(sample, population_means, population_covariance)
        request = _applicable(request, sample, columns.notes, asked_for=methods is not None)
    else:
        columns.notes.append("No outcome is missing, so every row is the plain mean.")

    model, analyses, contrasts = _estimate(sample, population, groups, reference, request, settings)
    doubts = _doubts(analyses)
    rows = (row for analysis in analyses for row in analysis.rows if request.shows(row))
    if any(row.unstable or row.misfit for row in rows):
        warnings.warn(" ".join(doubts), UnstableResultWarning, stacklevel=3)
    notes = tuple(dict.fromkeys([*columns.notes, *doubts]))
    analysed = columns.frame if survey.kept.all() else columns.frame[survey.kept]
    return MeanResult(notes, settings.level, request, sample, model, analyses, contrasts, analysed)


def _table_of(
    data: Any,
    formula: str | None,
    outcome: ArrayLike | None,
    proxy: ArrayLike | None,
    covariates: ArrayLike | None,
) -> Any:
    """Return the data as one table, whether they were given with a formula or as arrays."""
    given = [values for values in (proxy, covariates) if values is not None]
    if data is None and formula is None and outcome is not None and len(given) == 1:
        return frame_of(outcome, given[0])
    if data is None or formula is None or outcome is not None or given:
        raise InputError("Give data and a formula, or an outcome and either a proxy or covariates.")
    return data


def _estimate(
    sample: Sample,
    population: Group | None,
    groups: pd.Categorical | None,
    reference: int | None,
    request: Request,
    settings: MeanSettings,
) -> tuple[ProxyModel | None, list[Analysis], list[Contrast]]:
    """Fit the whole sample's model, analyse each subgroup, and contrast the subgroups.

    There is no model if no outcome is missing and no `population` is given.
    """

    @cache
    def replication() -> Replication:
        most = most_replicates(settings.resamples, len(sample.covariate_names))
        return sample.design.replication(most, stream(settings.seed, "mean", "ml"))

    model, level = None, settings.level
    if population is not None or sample.missing.any():
        model = fit_model(sample, settings, replication, population)
    if groups is not None:
        analyses = list(analyse_groups(sample, groups, model, replication, request, level))
    else:
        analyses = [
            analyse(model, sample, request) if model else without_model(sample, request, level)
        ]
    if reference is None:
        return model, analyses, []
    contrasts = contrasts_with(reference, analyses, sample, replication(), request.threshold, level)
    return model, analyses, list(contrasts)


def _read_sample(
    columns: Columns,
    survey: Survey,
    formula: str | None,
    by: Column | Sequence[str],
    event: object,
    mark_gaps: bool,
    where: list[str],
    missing_where: list[str],
) -> tuple[Sample, pd.Categorical | None]:
    """Read the rows that are used and their subgroups, in an order that is not the file's."""
    used = columns if survey.used.all() else columns.on(columns.frame[survey.used])
    if missing_where:
        used = replace(used, withheld=(met := rows_where(columns, missing_where)[survey.used]))
        flagged = " and ".join(missing_where)
        columns.notes.append(f"The outcome counts as missing in {met.sum():,} rows with {flagged}.")
    flags = [columns.find(parsed(text, columns.frame).column).name for text in missing_where]
    if formula is None:
        y, z = read_arrays(used, event, mark_gaps)
    else:
        y, z = read_formula(used, formula, survey.names + flags, event, mark_gaps, where)
    rows = np.flatnonzero(survey.used[survey.kept])
    sample = Sample(*y, *z, survey.design, survey.summary, rows)
    if by is None:
        return sample.of_rows(sample.fixed_order(None)), None
    title, groups = read_groups(columns, by, survey.used)
    order = sample.fixed_order(groups.codes)
    return sample._replace(by=title).of_rows(order), groups[order]


def _names_of(groups: pd.Categorical | None) -> list[str]:
    if groups is None:
        raise InputError(
            "A contrast is between subgroups. Name their column with ", Option("by"), "."
        )
    return list(groups.categories)


def _doubts(analyses: list[Analysis]) -> list[str]:
    """Collect the notes on doubtful rows, saying once any that several subgroups share."""
    groups: dict[str, list[str | None]] = {}
    for analysis in analyses:
        for doubt in analysis.doubts:
            groups.setdefault(doubt, []).append(analysis.sample.group)
    by = analyses[0].sample.by
    doubts = [
        doubt if names == [None] else Message(f"Where {by} = {listed(names)}: ", doubt)
        for doubt, names in groups.items()
    ]
    if len(doubts) > _MOST_DOUBTS:
        rest = len(doubts) - _MOST_DOUBTS
        doubts[_MOST_DOUBTS:] = [
            f"{rest} more notes on subgroups are left out; see the rows' marks."
        ]
    return doubts


def _applicable(request: Request, sample: Sample, notes: list[str], asked_for: bool) -> Request:
    """Leave out a default method that does not apply, and refuse one that was asked for."""
    phis = [phi for _, phi in request.assumptions]
    if request.phi_prior and (fault := obstacle("bayes", sample, phis)):
        raise InputError(f"A prior on φ needs the Bayesian method, but {fault}")
    faults = {method: obstacle(method, sample, phis) for method in request.methods}
    usable = [method for method, fault in faults.items() if not fault]
    if reasons := " ".join(filter(None, faults.values())):
        if asked_for:
            raise InputError(
                f"The method {reasons} Without ", Option("methods"), ", those that apply are run."
            )
        notes.append(f"Some methods were left out: {reasons}")
    return request._replace(methods=usable)


def _assumptions(
    lambdas: Sequence[float] | None, phis: Sequence[float] | None
) -> list[tuple[float, float]]:
    """Return the assumptions as pairs of λ and φ, from whichever scale they were given on."""
    if lambdas is not None and phis is not None:
        raise InputError("Give λ or φ, not both.")
    name, limit, given = ("λ", math.inf, lambdas) if phis is None else ("φ", 1, phis)
    values = np.unique(np.array([0, 1, math.inf] if given is None else given, dtype=float)).tolist()
    if not values:
        raise InputError(f"Give at least one {name}.")
    for value in values:
        check_range(name, value, 0, limit)
    return [(v, phi_of(v)) if phis is None else (lambda_of(v), v) for v in values]


def _check_options(request: Request, settings: MeanSettings) -> None:
    check_range("The confidence level", settings.level, 0.5, 0.9999)
    check_range("The number of resamples", settings.resamples, 20, 100_000)
    check_range("The number of draws", settings.draws, 100, 1_000_000)
    check_range("The number of imputations", settings.imputations, 2, 1000)
    if settings.knots is not None:
        check_range("The number of knots", settings.knots, 1, 50)
    for shape in request.phi_prior or ():
        check_range("Each parameter of φ's beta prior", shape, 0.01, 1000)
    if request.bounds is not None and (
        len(request.bounds) != 2 or not request.bounds[0] < request.bounds[1]
    ):
        raise InputError("The bounds must be two numbers, the lower first; either may be infinite.")
    if request.threshold is not None and not math.isfinite(request.threshold):
        raise InputError("The threshold must be a finite number.")
