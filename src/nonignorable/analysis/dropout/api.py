"""The public function of the model comparison for a trial with dropout."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import MissingCodes
from nonignorable.analysis.dropout import checks
from nonignorable.analysis.dropout.effects import Estimand
from nonignorable.analysis.dropout.fitting import LEAST_ESS, MODELS, Sampling, fit_model
from nonignorable.analysis.dropout.result import DropoutResult
from nonignorable.analysis.dropout.trial import long_trial, wide_trial
from nonignorable.analysis.options import DEFAULT_SEED, check_range, chosen, seed_of
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.priors import Priors, Units
from nonignorable.estimators.dropout.summaries import SUMMARIES, Summary
from nonignorable.progress import with_progress


def compare_dropout_models(
    data: pd.DataFrame,
    *,
    visits: Sequence[str] | None = None,
    subject: str | None = None,
    time: str | None = None,
    outcome: str | None = None,
    visit_order: Sequence[object] | None = None,
    arm: str | None = None,
    reference: object = None,
    baseline: str | None = None,
    models: Sequence[str] | None = None,
    delta: float = 0.0,
    delta_arms: Sequence[object] | None = None,
    unseen_prior: tuple[float, float] = (0.0, 1.0),
    summaries: Mapping[str, Summary] | None = None,
    k: float = math.inf,
    cut_at_gap: bool = False,
    missing_codes: MissingCodes = (),
    confidence_level: float = 0.95,
    draws: int = 4000,
    max_draws: int = 32_000,
    rng: int | np.random.Generator | None = DEFAULT_SEED,
) -> DropoutResult:
    """Rank selection and pattern-mixture models of a trial, and estimate the effect under each.

    Parameters
    ----------
    data
        Wide, with a column for each of `visits`; or long, with the columns `subject`, `time` and
        `outcome`. In wide data `subject` is optional, and names subjects in messages.
    visit_order
        The visits in order, where their names do not show it.
    arm, reference
        The column of arms, and the arm that the others are compared with. The default reference
        is an arm named like a control, and otherwise the first by name.
    baseline
        A measurement from before treatment. It becomes the first visit, and every arm's mean is
        taken at its mean over all arms.
    models
        Any of "selection-mar", "selection-mnar", "mixture" and "mixture-shared"; by default all.
    delta, delta_arms
        In the mixtures, the unseen outcomes of these arms (by default all but the reference) are
        shifted by `delta`, in the outcome's units. The shift does not carry forward.
    unseen_prior
        In "selection-mnar", the mean and SD of the normal prior on the change in the log odds of
        leaving for one SD of the first outcome not seen.
    summaries
        Your own summaries T by name, beside T1 to T4. Each takes an array of subjects by visits,
        NaN where unseen, and gives one number per subject.
    k
        The loss is complexity + k / (k + 1) × GOF.
    cut_at_gap
        Cut a subject who misses a visit and returns at that visit, and do not refuse the data.
    missing_codes
        Further values of the outcome that mean missing.
    confidence_level
        Of every interval.
    draws, max_draws
        Posterior draws over four chains. They double, up to the cap, until every parameter has
        an effective sample size of 400 and an R-hat of at most 1.01.
    rng
        A seed or a generator. The default is a fixed seed, and None takes a fresh one.

    Raises
    ------
    InputError
        If the data or the options cannot be used. The message names the cause.
    """
    check_range("The confidence level", confidence_level, 0.5, 0.9999)
    check_range("k", k, 0, math.inf)
    check_range("The number of draws", draws, LEAST_ESS, 200_000)
    check_range("The cap on draws", max_draws, LEAST_ESS, 200_000)
    check_range("The mean of the unseen outcome's prior", unseen_prior[0], -5, 5)
    check_range("The SD of the unseen outcome's prior", unseen_prior[1], 0.001, 5)
    if not math.isfinite(delta):
        raise InputError("δ must be a finite number.")
    if {name.upper() for name in summaries or {}} & set(SUMMARIES):
        raise InputError("The names T1 to T4 are taken. Give your own summaries other names.")

    data = pd.DataFrame(data)
    common: dict = {
        "arm": arm,
        "baseline": baseline,
        "visit_order": visit_order,
        "missing_codes": missing_codes,
        "cut_at_gap": cut_at_gap,
    }
    if visits is not None and time is None and outcome is None:
        trial = wide_trial(data, visits, subject=subject, **common)
    elif visits is None and subject is not None and time is not None and outcome is not None:
        trial = long_trial(data, subject, time, outcome, **common)
    else:
        raise InputError(
            "Name the columns of wide data with --visits, or those of long data with --id, --time "
            "and --outcome (in Python: visits, or subject, time and outcome)."
        )
    checks.check_trial(trial)

    base = (
        checks.default_reference(trial) if reference is None else checks.arm_index(trial, reference)
    )
    shifted = [index for index in range(len(trial.arms)) if index != base] or [base]
    if delta_arms is not None:
        names = [delta_arms] if isinstance(delta_arms, str) else delta_arms
        shifted = [checks.arm_index(trial, name) for name in names]
    baseline_mean = None if baseline is None else float(np.concatenate(trial.arms)[:, 0].mean())
    estimand = Estimand(base, baseline_mean, delta, shifted, confidence_level)
    priors = Priors(Units.of(trial.arms), unseen_mean=unseen_prior[0], unseen_sd=unseen_prior[1])

    # With one arm there is nothing to share, and the two mixtures are the same.
    applicable = [name for name in MODELS if name != "mixture-shared" or len(trial.arms) > 1]
    models = chosen("models", applicable if models is None else models, list(MODELS))
    if delta and not any(model.startswith("mixture") for model in models):
        raise InputError("δ applies only to the mixture models, and none was chosen.")
    if tuple(unseen_prior) != (0, 1) and "selection-mnar" not in models:
        raise InputError(
            "The unseen outcome's prior applies only to selection-mnar, which was not chosen."
        )
    sampling = Sampling(draws, max_draws, seed_of(rng))
    fitted = {
        model: fit_model(model, trial.arms, priors, sampling, summaries or {})
        for model in with_progress(models, "models")
    }
    return DropoutResult(trial, fitted, estimand, priors, k)
