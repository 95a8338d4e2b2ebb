"""A user's criterion or summary, computed on the very fits that a model's own shard has."""

import math
from functools import partial
from typing import Any, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.criteria import (
    SIMULATED_SUBJECTS,
    loss_from_moments,
    moments_of,
    pointwise_log_likelihood,
    simulate_subjects,
)
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppl.design import STATUS
from nonignorable.studies.ppl.generate import SimulatedTrial, loss_values, trials_of
from nonignorable.studies.ppl.simulate import FITTERS, priors_for
from nonignorable.studies.ppl.user_model import Predictions, UsersModel
from nonignorable.studies.user_code import STATISTICAL_ERRORS, Attempts, UserFunction, failure

#: The criterion adds a column of its name, and one for its status.
SCHEMA = {"replicate": int}


def simulate_criterion(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    """Compute the criterion for each replicate. Failures are printed, and written to `log`."""
    if recipe.settings["criterion"].get("is_summary"):
        return _simulate_summary(recipe, replicates, log)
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


def _simulate_summary(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    """Compute the loss of a user's summary T, from subjects that each fit predicts."""
    name = recipe.settings["criterion"]["name"]
    function = UserFunction(recipe.settings["criterion"], "y", "fit")
    is_own = "model" in recipe.settings
    fit = (
        UsersModel(recipe, log).fit if is_own else partial(_fit_built_in, recipe, for_summary=True)
    )
    attempts = Attempts(f"The summary {name}", log)
    values, statuses = np.full((len(replicates), 3), np.nan), []
    for row, trial in zip(values, trials_of(recipe, replicates), strict=True):
        (predictions, status), results = fit(trial), []
        for k, y in enumerate([*trial.arms, *predictions.replicated] if predictions else []):
            key = (*trial.key, recipe.cell["model"], name, k)
            result, status = attempts.call(trial.number, partial(function, key, y.copy()))
            if result is None:
                break
            results.append(_as_summary(name, result, len(y)))
        if status == "ok":
            # The results stand in for the subjects, and so the summary has only to hand them on.
            given = {name: np.asarray}
            moments = [moments_of(predicted, given) for predicted in results[2:]]
            row[:] = loss_values(loss_from_moments(moments, results[:2], given).values())
        is_usable = status != "ok" or np.isfinite(row).all()
        statuses.append(
            status if is_usable else "failed: the summary is not finite for some subject"
        )
    attempts.report(replicates, statuses)
    columns = [f"{part}_{name.lower()}" for part in ("gof", "complexity", "loss")]
    return {
        "replicate": list(replicates),
        **dict(zip(columns, values.T, strict=True)),
        name + STATUS: statuses,
    }


def _fit_built_in(
    recipe: Recipe, trial: SimulatedTrial, for_summary: bool = False
) -> tuple[Predictions | None, str]:
    model = str(recipe.cell["model"])
    settings = recipe.settings
    rng = trial.stream(model)
    try:
        priors = priors_for(trial.arms, settings["priors"])
        fit = FITTERS[model](trial.arms, priors, settings["draws"], rng)
    except STATISTICAL_ERRORS as error:
        return None, failure(error)
    if for_summary:
        return Predictions(
            np.empty(0), [simulate_subjects(arm, SIMULATED_SUBJECTS, rng) for arm in fit.arms]
        ), "ok"
    replicated = [arm.simulate(rng) for arm in fit.arms]
    return Predictions(pointwise_log_likelihood(fit, trial.arms), replicated), "ok"


def _as_summary(name: str, result: Any, subjects: int) -> Floats:
    values = np.asarray(result)
    if values.shape != (subjects,) or values.dtype.kind not in "biuf":
        raise InputError(
            f"The summary {name} must return a number for each subject, and not {result!r:.60}."
        )
    return values.astype(float)


def _as_number(name: str, result: Any) -> float:
    if np.asarray(result, dtype=object).ndim or np.asarray(result).dtype.kind not in "iuf":
        raise InputError(f"The criterion {name} must return one number, and not {result!r:.60}.")
    return float(result)
