"""This module computes the rows of one cell of the DIC and loss study."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.convergence import convergence_of
from nonignorable.estimators.dropout.dic import Deviance, deviance_of
from nonignorable.estimators.dropout.loss import predictive_loss
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.threads import on_one_thread
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.failures import STATISTICAL_ERRORS, failure
from nonignorable.studies.ppl.artefacts import fit_in_one_mode, rounded
from nonignorable.studies.ppl.generate import SimulatedTrial, trials_of, with_levels
from nonignorable.studies.ppl.models import FITTERS, priors_for
from nonignorable.studies.ppl.rows import COLUMNS, CRITERIA, DIC, SCHEMA, dic_values, loss_values


def simulate_cell(recipe: Recipe, replicates: range) -> Columns:
    settings = recipe.settings
    model = str(recipe.cell["model"])
    trials = trials_of(recipe, replicates)
    rows = fit_all(trials, model, settings["priors"], settings["draws"], settings["artefact"])
    return with_levels(rows, recipe)


@on_one_thread
def fit_all(
    trials: Iterable[SimulatedTrial],
    model: str,
    priors: dict[str, float] | None,
    draws: int,
    artefact: dict[str, Any] | None,
) -> Columns:
    """Fit one model to each trial.

    `artefact` is the cell's entry in config/ppl-truths.yaml, if it has one.
    """
    rows = []
    for trial in trials:
        values, deviance = criteria(model, trial.arms, priors, draws, trial.stream(model))
        row = [trial.number, trial.redraws, *values]
        for own, names in [(artefact, CRITERIA), ((artefact or {}).get("rounding"), DIC)]:
            found = _emulate(own, trial, deviance, priors, draws) if own and deviance else []
            row += [*found, *[math.nan] * (len(names) - len(found)), own["name"] if own else ""]
        rows.append(row)
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def criteria(
    model: str,
    arms: Sequence[Floats],
    priors: dict[str, float] | None,
    draws: int,
    rng: np.random.Generator,
) -> tuple[list[Any], Deviance | None]:
    """Fit one trial, and return its row's values and its deviance, which is None if it failed."""
    try:
        fit = FITTERS[model](arms, priors_for(arms, priors), draws, rng)
        deviance = deviance_of(fit, arms)
        values = [*dic_values(deviance), *_losses(fit, arms, rng), *convergence_of(fit)]
    except STATISTICAL_ERRORS as error:
        return [*[math.nan] * len(COLUMNS), failure(error)], None
    status = "ok" if all(map(math.isfinite, values)) else "failed: a criterion is not finite"
    # Under MM2, the arm with the smaller residual SD is the one that the fit follows.
    first, second = (arm.parameters() for arm in fit.arms)
    values += [
        float(np.mean(first[sd] < second[sd])) if sd in first else math.nan
        for sd in ("sd_2", "sd_3")
    ]
    return [*values, status], deviance


def _emulate(
    artefact: dict[str, Any],
    trial: SimulatedTrial,
    deviance: Deviance,
    priors: dict[str, float] | None,
    draws: int,
) -> list[float]:
    """Recompute the criteria that an artefact touches, which are the first ones of a row."""
    if "modes" not in artefact:
        return dic_values(rounded(deviance, artefact["digits"]))
    rng = trial.stream("one mode")
    fit = fit_in_one_mode(artefact["modes"], trial.arms, priors_for(trial.arms, priors), draws, rng)
    held = rounded(deviance_of(fit, trial.arms), artefact["digits"])
    return [*dic_values(held), *_losses(fit, trial.arms, rng)]


def _losses(fit: Fit, arms: Sequence[Floats], rng: np.random.Generator) -> list[float]:
    return loss_values(predictive_loss(fit, arms, rng).values())
