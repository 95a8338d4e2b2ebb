"""This module computes a user's criterion, on the very fits that a model's own shard has."""

import math
from functools import partial
from typing import Any, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.dropout.dic import pointwise_log_likelihood
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.attempts import Attempts
from nonignorable.studies.failures import STATISTICAL_ERRORS, failure
from nonignorable.studies.ppl.design import STATUS
from nonignorable.studies.ppl.generate import Trial, trials_of
from nonignorable.studies.ppl.models import FITTERS, priors_for
from nonignorable.studies.ppl.user_model import Predictions, UsersModel
from nonignorable.studies.user_code import UserFunction

#: The criterion adds a column of its name, and one for its status.
SCHEMA = {"replicate": int}


def simulate_criterion(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    """Compute the criterion for each replicate. Failures are printed, and written to `log`."""
    name = recipe.settings["criterion"]["name"]
    function = UserFunction(recipe.settings["criterion"], "arms log_likelihood replicated", "fit")
    is_own = "model" in recipe.settings
    fit = UsersModel(recipe, log).fit if is_own else partial(_fit_built_in, recipe)
    attempts = Attempts(f"The criterion {name}", log)
    values = []
    statuses = []
    for trial in trials_of(recipe, replicates):
        (predictions, status), result = fit(trial), None
        if predictions:
            key = (*trial.key, recipe.cell["model"], name)
            call = partial(function, key, trial.arms, *predictions)
            result, status = attempts.call(trial.number, call)
        values.append(math.nan if result is None else _as_number(name, result))
        is_usable = status != "ok" or math.isfinite(values[-1])
        statuses.append(status if is_usable else "failed: the criterion is not finite")
    attempts.report(replicates, statuses)
    return {"replicate": list(replicates), name: values, name + STATUS: statuses}


def _fit_built_in(recipe: Recipe, trial: Trial) -> tuple[Predictions | None, str]:
    model = str(recipe.cell["model"])
    settings = recipe.settings
    rng = trial.stream(model)
    try:
        priors = priors_for(trial.arms, settings["priors"])
        fit = FITTERS[model](trial.arms, priors, settings["draws"], rng)
    except STATISTICAL_ERRORS as error:
        return None, failure(error)
    replicated = [arm.simulate(rng) for arm in fit.arms]
    return Predictions(pointwise_log_likelihood(fit, trial.arms), replicated), "ok"


def _as_number(name: str, result: Any) -> float:
    if np.asarray(result, dtype=object).ndim or np.asarray(result).dtype.kind not in "iuf":
        raise InputError(f"The criterion {name} must return one number, and not {result!r:.60}.")
    return float(result)
