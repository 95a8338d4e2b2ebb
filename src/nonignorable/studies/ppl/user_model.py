"""Fitting a model that a user wrote."""

import math
from functools import partial
from typing import Any, NamedTuple, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.criteria import Deviance, loss_from_moments, moments_of
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppl.generate import (
    CRITERIA,
    SCHEMA,
    SimulatedTrial,
    checked_arms,
    dic_values,
    loss_values,
    trials_of,
    with_levels,
)
from nonignorable.studies.user_code import Attempts, UserFunction, in_order


class Predictions(NamedTuple):
    """What any criterion is computed from."""

    #: The log likelihood by subject, arm after arm, and by draw.
    log_likelihood: Floats
    #: For each arm, a new subject for each draw, by visit and with dropout.
    replicated: list[Floats]


class UsersModel:
    """A user's model, whose results are checked."""

    def __init__(self, recipe: Recipe, log: TextIO) -> None:
        self._name = str(recipe.cell["model"])
        self._draws = recipe.settings["draws"]
        self._function = UserFunction(recipe.settings["model"], "arms draws rng", "fit")
        self.attempts = Attempts(f"The model {self._name}", log)

    def fit(self, trial: SimulatedTrial) -> tuple[Predictions | None, str]:
        """Give the predictions and "ok", or None and the cause of the failure."""
        arms = [y.copy() for y in trial.arms]
        call = partial(
            self._function, (*trial.key, self._name), arms, self._draws, trial.stream(self._name)
        )
        result, status = self.attempts.call(trial.number, call)
        if result is None:
            return None, status
        demand = f"The model {self._name} must return (log_likelihood, replicated)"
        result = in_order(f"The model {self._name}", result, list(Predictions._fields))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError(f"{demand}.")
        log_likelihood = np.asarray(result[0])
        shape = (sum(map(len, arms)), self._draws)
        if log_likelihood.shape != shape or log_likelihood.dtype.kind not in "iuf":
            raise InputError(
                f"{demand}, where log_likelihood has a number for each subject of both arms and "
                f"each draw. Its shape is {log_likelihood.shape}, and not {shape}."
            )
        if not np.isfinite(log_likelihood).all():
            return None, "failed: a log likelihood is not finite"
        replicated = checked_arms(f"{demand}, where replicated is", result[1])
        if {y.shape for y in replicated} != {shape := (self._draws, arms[0].shape[1])}:
            raise InputError(f"{demand}, where each arm of replicated has the shape {shape}.")
        return Predictions(log_likelihood.astype(float), replicated), "ok"


def simulate_model(recipe: Recipe, replicates: range, log: TextIO) -> Columns:
    """Fit the model to each replicate. Failures are printed, and written to `log`."""
    model, rows = UsersModel(recipe, log), []
    blank: dict[str, Any] = {name: "" if kind is str else math.nan for name, kind in SCHEMA.items()}
    for trial in trials_of(recipe, replicates):
        predictions, status = model.fit(trial)
        row = blank | {"replicate": trial.number, "redraws": trial.redraws, "status": status}
        if predictions:
            # With no parameters to plug in, there is only the pD from the variance.
            deviance = Deviance(-2 * predictions.log_likelihood.sum(axis=0), math.nan)
            losses = loss_from_moments(list(map(moments_of, predictions.replicated)), trial.arms)
            values = [*dic_values(deviance), *loss_values(losses.values())]
            row |= dict(zip(CRITERIA, values, strict=True))
        rows.append(row)
    columns: Columns = {name: [row[name] for row in rows] for name in SCHEMA}
    model.attempts.report(columns["replicate"], columns["status"])
    return with_levels(columns, recipe)
