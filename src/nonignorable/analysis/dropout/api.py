"""The public function `compare_dropout_models`."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from nonignorable.analysis.checks import DEFAULT_SEED, check_range, check_shifts, chosen, seed_of
from nonignorable.analysis.columns.cells import Declaration
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import as_conditions, leaving_out
from nonignorable.analysis.dropout.fitting import (
    MIXTURES,
    MODELS,
    UNRANKED,
    Estimand,
    Sampling,
    fit_model,
)
from nonignorable.analysis.dropout.result import DropoutResult
from nonignorable.analysis.dropout.trial import (
    TrialByArm,
    by_arm,
    check_trial,
    mnar_obstacle,
    most_draws,
)
from nonignorable.analysis.trial.reading import (
    arm_index,
    read_trial,
    reference_arm,
    unknown_reference,
)
from nonignorable.analysis.trial.records import TrialLayout
from nonignorable.errors import ConvergenceWarning, InputError, Message, UnstableResultWarning
from nonignorable.estimators.dropout.convergence import LEAST_ESS
from nonignorable.estimators.dropout.criteria import SUMMARIES, Summary
from nonignorable.estimators.dropout.regressions import Priors, Units
from nonignorable.estimators.threads import on_one_thread
from nonignorable.names import listed
from nonignorable.presentation.progress import with_progress


@on_one_thread
def compare_dropout_models(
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
    models: Sequence[str] | None = None,
    delta: float = 0.0,
    delta_arms: Sequence[object] | None = None,
    unseen_prior: tuple[float, float] = (0.0, 1.0),
    summaries: Mapping[str, Summary] | None = None,
    k: float = math.inf,
    cut_at_gap: bool = False,
    missing_codes: Declaration = (),
    keep_values: Declaration = (),
    exact_labels: bool | None = None,
    confidence_level: float = 0.95,
    draws: int = 4000,
    max_draws: int = 32_000,
    rng: int | np.random.Generator | None = DEFAULT_SEED,
) -> DropoutResult:
    """Rank selection and pattern-mixture models of a trial, and estimate the effect under each.

    Parameters
    ----------
    data : data frame
        The trial, as any data frame that Arrow or narwhals can convert.
    visits : list of str, optional
        For wide data, the column of each visit.
    subject, time, outcome : str, optional
        For long data, the columns of the subject, the visit and the measurement. `subject` may be
        several columns, such as a site and a number within it. In wide data it is optional, and
        names subjects in messages.
    visit_order : list, optional
        The visits in order, where their names do not show it.
    arm, reference : str, optional
        The column of arms, and the arm that the others are compared with. The default reference
        is an arm named like a control. Without one, δ and its tipping point need it named.
    baseline : str or False, optional
        A column or a visit from before treatment. It becomes the first visit, and every arm's mean
        is taken at its mean over all arms. By default it is the last visit whose whole label is a
        time of 0 or less, or the word baseline. False says that there is none.
    change : bool, optional
        Whether the outcome is a change from `baseline`. By default it is one if it is named so.
    models : list of str, optional
        Any of "selection-mar", "selection-mnar", "mixture" and "mixture-shared"; by default all.
    delta, delta_arms : float and list of str, optional
        In the mixtures, the missing outcomes of these arms (by default all but the reference) are
        shifted by `delta`, in the outcome's units. The shift does not carry forward.
    unseen_prior : (float, float), optional
        In "selection-mnar", the mean and SD of the normal prior on the change in the log odds of
        dropout for one SD of the first missing outcome.
    summaries : dict of callable, optional
        Your own summaries T by name, beside T1 to T4. Each takes an array of subjects by visits,
        NaN where missing, and gives one number per subject.
    k : float, optional
        The posterior predictive loss is complexity + k / (k + 1) × goodness of fit.
    cut_at_gap : bool, optional
        Cut a subject who misses a visit and returns at that visit, as "selection-mnar" needs.
        Otherwise the missed visit is taken as missing at random.
    where, missing_codes, keep_values, exact_labels
        As for `sensitivity_of_mean`.
    confidence_level : float, optional
        The confidence level of every interval.
    draws, max_draws : int, optional
        Posterior draws over four chains. They double, up to the cap, until every parameter has
        an effective sample size of 400 and an R-hat of at most 1.01.
    rng : int, Generator or None, optional
        A seed or a generator. The default is a fixed seed, and None takes a fresh one.

    Returns
    -------
    DropoutResult
        The ranking, and the means and effects under each model.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.

    Warns
    -----
    ConvergenceWarning
        If a model's chains did not converge within `max_draws`.
    UnstableResultWarning
        If the outcome is too skewed for normal models.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> trial = pd.DataFrame(rng.normal(size=(200, 3)).cumsum(axis=1)).add_prefix("week")
    >>> trial["arm"] = ["placebo", "drug"] * 100
    >>> trial.loc[rng.random(200) < 0.2, "week2"] = np.nan
    >>> layout = {"visits": ["week0", "week1", "week2"], "arm": "arm"}
    >>> result = compare_dropout_models(trial, models=["mixture"], **layout)
    >>> result.effects["contrast"].tolist()
    ['drug - placebo']
    """
    check_range("The confidence level", confidence_level, 0.5, 0.9999)
    check_range("k", k, 0, math.inf)
    check_range("The number of draws", draws, LEAST_ESS, 200_000)
    check_range("The cap on draws", max_draws, LEAST_ESS, 200_000)
    check_range("The mean of selection-mnar's prior", unseen_prior[0], -5, 5)
    check_range("The SD of selection-mnar's prior", unseen_prior[1], 0.001, 5)
    if {name.upper() for name in summaries or {}} & set(SUMMARIES):
        raise InputError("The names T1 to T4 are taken. Give your own summaries other names.")

    columns = Columns.of(data, missing_codes, keep_values, exact_labels)
    layout = TrialLayout(
        visits, subject, time, outcome, visit_order, arm, baseline, change, as_conditions(where)
    )
    read = read_trial(columns, layout)
    columns.refuse_idle_codes(lambda name, code: leaving_out(layout.where, name, [code]))
    trial = by_arm(read, cut_at_gap)
    check_trial(trial)
    check_shifts([delta], np.concatenate(trial.arms))
    priors = Priors(Units.of(trial.arms), unseen_mean=unseen_prior[0], unseen_sd=unseen_prior[1])

    models = _models_to_fit(trial, models, has_own_prior=tuple(unseen_prior) != (0, 1))
    limit = most_draws(trial, len(models))
    if draws > limit:
        raise InputError(
            f"With this many visits, arms and models, the limit is {limit:,} draws, which "
            "take 800 MB. Ask for fewer draws or fewer models."
        )
    if delta and not set(models) & set(MIXTURES):
        raise InputError("δ applies only to the mixture models, and none was chosen.")
    shifts = _Shifts(delta, delta_arms, any(model in MIXTURES for model in models))
    estimand = _estimand(trial, reference, read.has_baseline, shifts, confidence_level)
    sampling = Sampling(draws, min(max_draws, limit), seed_of(rng))
    fitted = {
        model: fit_model(model, trial.arms, priors, sampling, estimand, summaries or {})
        for model in with_progress(models, "models")
    }
    if slow := [name for name, model in fitted.items() if not model.convergence.is_enough]:
        warnings.warn(f"{' and '.join(slow)} did not converge.", ConvergenceWarning, stacklevel=3)
    if trial.is_skewed:
        trial.notes.append(
            "The outcome is skewed, and these models are normal, so their rows are marked misfit: "
            "their effects can be biased. Transform the outcome, or use the jackknife of `effect` "
            "(`treatment_effect`), which covered about 95% in simulated lognormal trials."
        )
        warnings.warn(trial.notes[-1], UnstableResultWarning, stacklevel=3)
    return DropoutResult(trial, fitted, estimand, priors, k)


def _models_to_fit(
    trial: TrialByArm, asked_for: Sequence[str] | None, has_own_prior: bool
) -> list[str]:
    """Choose the models. A default one that does not apply is left out, and any other refused."""
    # With one arm there is nothing to share, and the two mixtures are the same.
    applicable = [name for name in MODELS if name != "mixture-shared" or len(trial.arms) > 1]
    models = chosen("models", applicable if asked_for is None else asked_for, list(MODELS))
    if obstacle := mnar_obstacle(trial):
        if asked_for is not None and UNRANKED in models:
            raise InputError(obstacle, " Or choose other models.")
        if has_own_prior:
            raise InputError(
                obstacle, " The prior on the missing outcome's slope applies to no other model."
            )
        if asked_for is None:
            models.remove(UNRANKED)
            trial.notes.append(Message(obstacle, " It was left out."))
    if has_own_prior and UNRANKED not in models:
        raise InputError(
            "The prior on the missing outcome's slope is selection-mnar's, which was not chosen."
        )
    return models


class _Shifts(NamedTuple):
    delta: float
    arms: Sequence[object] | None
    #: Whether any model takes them.
    used: bool


def _estimand(
    trial: TrialByArm, reference: object, adjusted: bool, shifts: _Shifts, level: float
) -> Estimand:
    """Settle what is estimated: the reference arm, the baseline, and the arms that δ shifts.

    Without a reference, contrasts are with the first arm, and no arm is shifted by default.
    """
    base = reference_arm(trial.arm_names, reference, trial.notes)
    if shifts.arms is not None:
        names = [shifts.arms] if isinstance(shifts.arms, str) else shifts.arms
        shifted = [arm_index(trial.arm_names, name) for name in names]
    elif base is not None:
        shifted = [index for index in range(len(trial.arms)) if index != base] or [base]
    elif shifts.delta:
        raise InputError(unknown_reference(trial.arm_names, "Where δ goes depends on"))
    else:
        shifted = []
        if shifts.used:
            trial.notes.append(
                unknown_reference(trial.arm_names, "There is no tipping_delta: it depends on")
            )
    complete = [arm for arm in shifted if not np.isnan(trial.arms[arm][:, -1]).any()]
    if complete and shifts.used:
        trial.notes.append(
            "Nobody is missing at the last visit in "
            f"{listed(trial.arm_names[arm] for arm in complete)}, so δ moves nothing there. If "
            "values were carried forward or imputed, empty them."
        )
    shifted = [arm for arm in shifted if arm not in complete]
    mean = float(np.concatenate(trial.arms)[:, 0].mean())
    offset = mean if trial.is_change else 0.0
    return Estimand(base or 0, mean if adjusted else None, offset, shifts.delta, shifted, level)
