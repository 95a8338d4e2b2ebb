"""The public function `treatment_effect`."""

import math
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from nonignorable.analysis.checks import DEFAULT_SEED, check_range, check_shifts, chosen, seed_of
from nonignorable.analysis.columns.cells import Declaration
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import as_conditions, leaving_out
from nonignorable.analysis.effect import fitting
from nonignorable.analysis.effect.covariates import Terms
from nonignorable.analysis.effect.fitting import (
    KENWARD_ROGER,
    VARIANCES,
    EffectFit,
    EffectSettings,
    Fitter,
    cannot_be_fitted,
    reason_to_share,
)
from nonignorable.analysis.effect.result import EffectResult
from nonignorable.analysis.effect.trial import BY_SUBJECT, AssumeBy, Plan, PlannedTrial, planned
from nonignorable.analysis.trial.reading import (
    arm_index,
    read_trial,
    reference_arm,
    unknown_reference,
)
from nonignorable.analysis.trial.records import TrialLayout
from nonignorable.errors import ConvergenceWarning, InputError, Option, UnstableResultWarning
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.effect.model import ASSUMPTIONS, Model
from nonignorable.estimators.shape import has_skewed_residuals
from nonignorable.estimators.threads import on_one_thread
from nonignorable.names import listed

_SKEWED, _UNEQUAL = 0.5, 1.5


@on_one_thread
def treatment_effect(
    data: Any,
    *,
    visits: Sequence[str] | None = None,
    subject: str | Sequence[str] | None = None,
    time: str | None = None,
    outcome: str | None = None,
    visit_order: Sequence[object] | None = None,
    arm: str | None = None,
    reference: object = None,
    baseline: str | Literal[False] | None = None,
    change: bool | None = None,
    where: str | Sequence[str] = (),
    covariates: Terms = None,
    constant_covariates: Terms = None,
    covariance: str | None = None,
    assumptions: Sequence[str] | None = None,
    event_visit: str | None = None,
    assume_by: AssumeBy | None = None,
    primary_visit: object = None,
    all_visits: bool = False,
    margin: float = 0.0,
    variances: Sequence[str] | None = None,
    delta: Mapping[object, float] | None = None,
    cumulative: bool = False,
    missing_codes: Declaration = (),
    keep_values: Declaration = (),
    exact_labels: bool | None = None,
    confidence_level: float = 0.95,
    imputations: int = 2000,
    rng: int | np.random.Generator | None = DEFAULT_SEED,
) -> EffectResult:
    """Estimate each arm's effect at every visit, under assumptions about subjects who stopped.

    The model is the mixed model for repeated measures, with an unstructured covariance. A visit
    that was missed before a subject's event is missing at random.

    Parameters
    ----------
    data, visits, subject, time, outcome, visit_order, arm, reference, baseline, change
        As for `compare_dropout_models`. The baseline is a covariate.
    covariates, constant_covariates : str or list of str, optional
        Further ones, as in ``"sex + C(site)"``, or a list of columns. The first have a coefficient
        at every visit, and the second one for all visits.
    covariance : {"shared", "by-arm"}, optional
        "shared", or "by-arm", which also gives each arm its own slopes on the baseline. By default
        it is by arm wherever each arm has enough subjects and it can be fitted.
    assumptions : list of str, optional
        Any of "mar" (missing at random), "j2r" (jump to reference), "cr" (copy reference) and
        "cir" (copy increments in reference). By default all, or with `assume_by` none of them.
    event_visit : str, optional
        A column with each subject's first visit under the assumption. Where it is empty, and by
        default, that is the visit after the last one seen.
    assume_by : (str, dict), optional
        A column, and the assumption for some of its values, as in
        ``("reason", {"Adverse event": "j2r"})``. All other subjects are "mar". Its rows have the
        assumption "by-subject".
    primary_visit : str or number, optional
        The visit that is printed, and that of the grid. Later visits are set aside.
    all_visits : bool, optional
        Whether to print the earlier visits' effects too. The frames always have them.
    margin : float, optional
        What p-values, tipping points and the grid test the effect against.
    variances : list of str, optional
        "jackknife", of imputation by conditional means; "rubin", of multiple imputation; or
        "kenward-roger", of the REML fit, which is for "mar" alone. By default the first two.
    delta, cumulative : dict and bool, optional
        By arm, a shift of the visits missed from a subject's event on. If `cumulative`, the k-th of
        those visits is shifted by k times as much.
    where, missing_codes, keep_values, exact_labels
        As for `sensitivity_of_mean`.
    confidence_level : float, optional
        The confidence level of every interval.
    imputations, rng : int, and int or Generator, optional
        For "rubin": how many, and a seed or a generator. None takes a fresh seed.

    Returns
    -------
    EffectResult
        The effects and adjusted means, by assumption, variance and visit.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.

    Warns
    -----
    ConvergenceWarning
        If the chains behind Rubin's variance did not converge.
    UnstableResultWarning
        If a row is marked ``misfit``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> trial = pd.DataFrame(rng.normal(size=(200, 3)).cumsum(axis=1)).add_prefix("week")
    >>> trial["arm"] = ["placebo", "drug"] * 100
    >>> trial.loc[rng.random(200) < 0.2, "week2"] = np.nan
    >>> layout = {"visits": ["week0", "week1", "week2"], "arm": "arm"}
    >>> result = treatment_effect(trial, assumptions=["j2r"], variances=["jackknife"], **layout)
    >>> result.effects["visit"].tolist()
    ['week1', 'week2']
    """
    check_range("The confidence level", confidence_level, 0.5, 0.9999)
    check_range("The number of imputations", imputations, 20, 20_000)
    if not math.isfinite(margin):
        raise InputError("The margin must be a finite number.")
    cases = _cases(assumptions, variances, by_subject=assume_by is not None)

    columns = Columns.of(data, missing_codes, keep_values, exact_labels)
    layout = TrialLayout(
        visits, subject, time, outcome, visit_order, arm, baseline, change, as_conditions(where)
    )
    plan = Plan(covariates, constant_covariates, event_visit, assume_by, primary_visit)
    trial = planned(read_trial(columns, layout), layout, plan)
    columns.refuse_idle_codes(lambda name, code: leaving_out(layout.where, name, [code]))
    base = reference_arm(trial.arm_names, reference, trial.notes)
    if base is None and any(assumption != "mar" for assumption, _ in cases):
        raise InputError(unknown_reference(trial.arm_names, "Every assumption but mar depends on"))
    trial = trial.with_reference_first(base or 0)
    deltas = _deltas(trial, {} if delta is None else delta)
    if deltas.any() and ("mar", KENWARD_ROGER) in cases:
        raise InputError("Kenward and Roger's row imputes nothing, so it cannot take δ.")
    settings = EffectSettings(
        deltas, cumulative, margin, confidence_level, int(imputations), seed_of(rng)
    )
    fitter, fitted, why_shared = _fit(trial, covariance, cases, variances is not None, settings)

    diagnoses = [fit.convergence for fit in fitted.values() if fit.convergence]
    if slow := [diagnosis for diagnosis in diagnoses if not diagnosis.is_enough]:
        trial.notes.append(
            f"The chains behind Rubin's variance did not converge (effective sample size "
            f"{slow[0].ess:.0f}, R-hat {slow[0].r_hat:.3f}), so do not rely on those rows."
        )
        warnings.warn(trial.notes[-1], ConvergenceWarning, stacklevel=3)
    misfits, fault = _misfits(trial, fitter.model, {v for _, v in fitted}, bool(why_shared))
    if misfits:
        trial.notes.append(fault)
        warnings.warn(trial.notes[-1], UnstableResultWarning, stacklevel=3)
    return EffectResult(fitter, fitted, misfits, base is not None, why_shared, all_visits)


def _fit(
    trial: PlannedTrial,
    covariance: str | None,
    cases: list[tuple[str, str]],
    are_asked_for: bool,
    settings: EffectSettings,
) -> tuple[Fitter, dict[tuple[str, str], EffectFit], str]:
    """Fit the covariance asked for or, by default, one by arm; and say why if that is shared."""
    shared = trial.model()
    by_arm = shared._replace(by_arm=True)
    fitting.check_fit(trial, shared, trial.y)

    def fit(model: Model, reason: str = "") -> tuple[Fitter, dict[tuple[str, str], EffectFit], str]:
        fitter = Fitter(trial, model, settings)
        return fitter, fitter.fit_all(_within_limits(cases, trial, model, are_asked_for)), reason

    if covariance is not None:
        if chosen("covariance", covariance, ("shared", "by-arm")) == ["shared"]:
            return fit(shared)
        fitting.check_fit(trial, by_arm, trial.y)
        return fit(by_arm)
    if reason := reason_to_share(trial, shared, dict.fromkeys(variance for _, variance in cases)):
        return fit(shared, reason)
    noted = len(trial.notes)
    try:
        return fit(by_arm)
    except InputError as refusal:
        del trial.notes[noted:]
        return fit(shared, cannot_be_fitted(refusal))


def _misfits(
    trial: PlannedTrial, model: Model, variances: set[str], has_to_share: bool
) -> tuple[set[str], str]:
    """Find the variances whose assumptions are in doubt, and say why."""
    sizes = np.bincount(trial.arm)
    if has_to_share and sizes.max() >= _UNEQUAL * sizes.min():
        return variances & {KENWARD_ROGER}, (
            "The arms differ in size, and have to share a covariance. If their variances differ, "
            "Kenward and Roger's error is then wrong, so its rows are marked misfit."
        )
    y = trial.y if trial.baseline is None else np.column_stack([trial.baseline, trial.y])
    arms = (y[trial.arm == arm] for arm in range(model.arms))
    at_risk = variances - {"jackknife"}
    if model.by_arm and at_risk and has_skewed_residuals(arms, _SKEWED):
        return at_risk, (
            "The outcome is skewed. With a covariance for each arm, only the jackknife's interval "
            "then holds, and the other rows are marked misfit."
        )
    return set(), ""


def _cases(
    assumptions: Sequence[str] | None, variances: Sequence[str] | None, by_subject: bool
) -> list[tuple[str, str]]:
    """Pair the assumptions with the variances. Kenward and Roger's goes with mar alone."""
    wanted = chosen("variances", VARIANCES[:2] if variances is None else variances, VARIANCES)
    imputing = [variance for variance in wanted if variance != KENWARD_ROGER]
    by_rule = [BY_SUBJECT] if by_subject else []
    if assumptions is None:
        assumed = by_rule or list(ASSUMPTIONS if imputing else ["mar"])
    else:
        assumed = list(
            dict.fromkeys(chosen("assumptions", assumptions, [*ASSUMPTIONS, *by_rule]) + by_rule)
        )
    if not imputing and assumed != ["mar"]:
        raise InputError(
            "Kenward and Roger's error is for mar alone. For the other assumptions, give ",
            Option("variances", [KENWARD_ROGER, "jackknife"]),
            ".",
        )
    cases = [(a, v) for a in assumed for v in wanted if v != KENWARD_ROGER or a == "mar"]
    if KENWARD_ROGER in wanted and "mar" not in assumed:
        cases.insert(0, ("mar", KENWARD_ROGER))
    return cases


def _within_limits(
    cases: list[tuple[str, str]], trial: PlannedTrial, model: Model, asked_for: bool
) -> list[tuple[str, str]]:
    """Leave out a default variance that would take too long, and refuse one that was asked for."""
    for variance in dict.fromkeys(variance for _, variance in cases):
        if obstacle := fitting.size_obstacle(variance, model, trial.y):
            if asked_for:
                raise InputError(f"{obstacle} Choose ", Option("variances", ["rubin"]), ".")
            cases = [case for case in cases if case[1] != variance]
            trial.notes.append(f"{obstacle} It was left out.")
    return cases


def _deltas(trial: PlannedTrial, delta: Mapping[object, float]) -> Floats:
    delta = delta.to_dict() if isinstance(delta, pd.Series) else delta
    if not isinstance(delta, Mapping) or not all(isinstance(d, Real) for d in delta.values()):
        raise InputError(
            f"Give δ by arm, one number each, as in delta={{{trial.arm_names[1]!r}: 2}}."
        )
    arms = [arm_index(trial.arm_names, name) for name in delta]
    if len(set(arms)) < len(arms):
        raise InputError(f"An arm has more than one δ: {listed(delta)}.")
    check_shifts(delta.values(), trial.y)
    deltas = np.zeros(len(trial.arm_names))
    deltas[arms] = list(delta.values())
    left = np.bincount(
        trial.arm, np.isnan(trial.y).any(axis=1) & (trial.events.visit < trial.y.shape[1])
    )
    if complete := [name for name, count in zip(trial.arm_names, left, strict=True) if not count]:
        trial.notes.append(
            f"Nobody left {listed(complete)}, so no assumption or δ moves anything there. If "
            "values were carried forward or imputed, empty them; and do not select rows by who "
            "stayed."
        )
    return deltas
