"""The rows of one cell of the DIC and predictive loss study."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.convergence import convergence_of
from nonignorable.estimators.dropout.dic import deviance_of
from nonignorable.estimators.dropout.loss import predictive_loss
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.estimators.dropout.summaries import SUMMARIES
from nonignorable.store.recipe import Columns
from nonignorable.studies.failures import STATISTICAL_ERRORS, failure
from nonignorable.studies.ppl.generate import Trial
from nonignorable.studies.ppl.models import FITTERS

_COLUMNS = (
    *("deviance", "p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance"),
    *(f"{part}_{name.lower()}" for name in SUMMARIES for part in ("gof", "complexity", "loss")),
    *("ess", "r_hat", "y2_follows_arm_1", "y3_follows_arm_1"),
)
CRITERIA_SCHEMA = {**dict.fromkeys(_COLUMNS, float), "status": str}
SCHEMA = {"replicate": int, "redraws": int, **CRITERIA_SCHEMA}


def fit_all(trials: Iterable[Trial], model: str, priors: Priors, draws: int) -> Columns:
    rows = [
        (
            trial.number,
            trial.redraws,
            *criteria(model, trial.arms, priors, draws, trial.stream(model)),
        )
        for trial in trials
    ]
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def criteria(
    model: str, arms: Sequence[Floats], priors: Priors, draws: int, rng: np.random.Generator
) -> list[Any]:
    """Every criterion of one fit, and its `status`."""
    try:
        fit = FITTERS[model](arms, priors, draws, rng)
        deviance = deviance_of(fit, arms)
        p_d = [deviance.p_d_plug_in, deviance.p_d_variance]
        values = [deviance.mean, *p_d, *(deviance.mean + penalty for penalty in p_d)]
        for loss in predictive_loss(fit, arms, rng).values():
            values += [*loss, loss.criterion()]
        values += convergence_of(fit)
        # Under MM2, the arm with the smaller residual SD is the one that the fit follows.
        first, second = (arm.parameters() for arm in fit.arms)
        values += [float(np.mean(first[sd] < second[sd])) for sd in ("sd_2", "sd_3")]
        status = "ok" if all(map(math.isfinite, values)) else "failed: a criterion is not finite"
    except STATISTICAL_ERRORS as error:
        values, status = [math.nan] * len(_COLUMNS), failure(error)
    return [*values, status]
