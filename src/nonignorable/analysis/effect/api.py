"""The public function of the treatment effect under reference-based assumptions."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.declarations import Declaration
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import as_conditions
from nonignorable.analysis.effect import checks
from nonignorable.analysis.effect.fitting import VARIANCES, Settings, fit_all
from nonignorable.analysis.effect.result import EffectResult
from nonignorable.analysis.effect.trial import Trial, with_covariates
from nonignorable.analysis.options import DEFAULT_SEED, check_range, check_shifts, chosen, seed_of
from nonignorable.analysis.trial.arms import arm_index, reference_arm, unknown_reference
from nonignorable.analysis.trial.layout import Layout
from nonignorable.analysis.trial.reading import read_trial
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.reference_based import ASSUMPTIONS
from nonignorable.messages import Option
from nonignorable.names import listed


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
    covariates: str | Sequence[str] | None = None,
    assumptions: Sequence[str] = ASSUMPTIONS,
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
    """Each arm's effect at every visit, under assumptions about the visits after a subject's last.

    The arm and each covariate have their own coefficient at every visit, under one unstructured
    covariance. A visit that was missed before a later one is missing at random.

    Parameters
    ----------
    data, visits, subject, time, outcome, visit_order, arm, reference, baseline, change
        As for `compare_dropout_models`. The baseline is a covariate.
    covariates
        Further ones, as in ``"sex + C(site)"``, or a list of columns.
    assumptions
        Any of "mar" (missing at random), "j2r" (jump to reference), "cr" (copy reference) and
        "cir" (copy increments in reference).
    variances
        "jackknife", of imputation by conditional means, or "rubin", of multiple imputation. By
        default both.
    delta, cumulative
        By arm, a shift of the visits after a subject's last. If `cumulative`, the k-th of those
        visits is shifted by k times as much.
    where, missing_codes, keep_values, exact_labels
        As for `sensitivity_of_mean`.
    confidence_level
        Of every interval.
    imputations, rng
        For "rubin": how many, and a seed or a generator. None takes a fresh seed.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.
    """
    check_range("The confidence level", confidence_level, 0.5, 0.9999)
    check_range("The number of imputations", imputations, 20, 20_000)
    assumptions = chosen("assumptions", assumptions, ASSUMPTIONS)
    wanted = chosen("variances", VARIANCES if variances is None else variances, VARIANCES)

    columns = Columns.of(data, missing_codes, keep_values, exact_labels)
    layout = Layout(
        visits, subject, time, outcome, visit_order, arm, baseline, change, as_conditions(where)
    )
    trial = with_covariates(read_trial(columns, layout), layout, covariates)
    base = reference_arm(trial.arm_names, reference, trial.notes)
    if base is None and assumptions != ["mar"]:
        raise InputError(unknown_reference(trial.arm_names, "Every assumption but mar depends on"))
    trial = trial.with_reference_first(base or 0)
    deltas = _deltas(trial, {} if delta is None else delta)
    checks.check_trial(trial)
    if "jackknife" in wanted and (obstacle := checks.jackknife_obstacle(trial)):
        if variances is not None:
            raise InputError(f"{obstacle} Choose ", Option("variances", ["rubin"]), ".")
        wanted.remove("jackknife")
        trial.notes.append(f"{obstacle} It was left out.")
    settings = Settings(deltas, cumulative, confidence_level, int(imputations), seed_of(rng))
    return EffectResult(trial, fit_all(trial, assumptions, wanted, settings), settings)


def _deltas(trial: Trial, delta: Mapping[object, float]) -> Floats:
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
    left = np.bincount(trial.arm, np.isnan(trial.y[:, -1]))
    if complete := [name for name, count in zip(trial.arm_names, left, strict=True) if not count]:
        trial.notes.append(
            f"Nobody left {listed(complete)}, so no assumption or δ moves anything there. If "
            "values were carried forward or imputed, empty them; and do not select rows by who "
            "stayed."
        )
    return deltas
