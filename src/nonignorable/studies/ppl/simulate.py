"""The rows of one cell of the DIC and predictive loss study."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.convergence import convergence_of
from nonignorable.estimators.dropout.dic import Deviance, deviance_of
from nonignorable.estimators.dropout.loss import predictive_loss
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.estimators.dropout.summaries import SUMMARIES
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.failures import STATISTICAL_ERRORS, failure
from nonignorable.studies.ppl.artefacts import fit_in_one_mode, rounded
from nonignorable.studies.ppl.generate import Trial, draw_trials
from nonignorable.studies.ppl.models import FITTERS, priors_of
from nonignorable.studies.ppl.truths import visits_of

_DIC = ("deviance", "p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance")
_CRITERIA = (
    *_DIC,
    *(f"{part}_{name.lower()}" for name in SUMMARIES for part in ("gof", "complexity", "loss")),
)
_COLUMNS = (*_CRITERIA, "ess", "r_hat", "y2_follows_arm_1", "y3_follows_arm_1")
CRITERIA_SCHEMA = {**dict.fromkeys(_COLUMNS, float), "status": str}
SCHEMA = {"replicate": int, "redraws": int, **CRITERIA_SCHEMA}
#: The criteria again with print's artefact, where the cell has one; and its name.
SCHEMA |= {**{f"as_printed_{name}": float for name in _CRITERIA}, "artefact": str}
#: In a cell that has two artefacts, DIC with the rounding alone; and that artefact's name.
SCHEMA |= {**{f"rounded_{name}": float for name in _DIC}, "rounding": str}


def simulate_cell(recipe: Recipe, replicates: range) -> Columns:
    truth, n, model = (str(recipe.cell[key]) for key in ("truth", "n", "model"))
    settings = recipe.settings
    trials = draw_trials(truth, settings["arms"], int(n), recipe.seed, replicates)
    priors = priors_of(settings["priors"], visits_of(settings["arms"][0]))
    return fit_all(trials, model, priors, settings["draws"], settings["artefact"])


def fit_all(
    trials: Iterable[Trial], model: str, priors: Priors, draws: int, artefact: dict[str, Any] | None
) -> Columns:
    """`artefact` is the cell's entry in config/ppl-truths.yaml, if it has one."""
    rows = []
    for trial in trials:
        values, deviance = criteria(model, trial.arms, priors, draws, trial.stream(model))
        row = [trial.number, trial.redraws, *values]
        for own, names in [(artefact, _CRITERIA), ((artefact or {}).get("rounding"), _DIC)]:
            found = _emulate(own, trial, deviance, priors, draws) if own and deviance else []
            row += [*found, *[math.nan] * (len(names) - len(found)), own["name"] if own else ""]
        rows.append(row)
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def criteria(
    model: str, arms: Sequence[Floats], priors: Priors, draws: int, rng: np.random.Generator
) -> tuple[list[Any], Deviance | None]:
    """Every criterion of one fit with its `status`, and its deviance unless it failed."""
    try:
        fit = FITTERS[model](arms, priors, draws, rng)
        deviance = deviance_of(fit, arms)
        values = [*_dic(deviance), *_losses(fit, arms, rng), *convergence_of(fit)]
    except STATISTICAL_ERRORS as error:
        return [*[math.nan] * len(_COLUMNS), failure(error)], None
    status = "ok" if all(map(math.isfinite, values)) else "failed: a criterion is not finite"
    # Under MM2, the arm with the smaller residual SD is the one that the fit follows.
    first, second = (arm.parameters() for arm in fit.arms)
    values += [
        float(np.mean(first[sd] < second[sd])) if sd in first else math.nan
        for sd in ("sd_2", "sd_3")
    ]
    return [*values, status], deviance


def _emulate(
    artefact: dict[str, Any], trial: Trial, deviance: Deviance, priors: Priors, draws: int
) -> list[float]:
    """The first of the criteria: those that the artefact touches."""
    if "modes" not in artefact:
        return _dic(rounded(deviance, artefact["digits"]))
    rng = trial.stream("one mode")
    fit = fit_in_one_mode(artefact["modes"], trial.arms, priors, draws, rng)
    held = rounded(deviance_of(fit, trial.arms), artefact["digits"])
    return [*_dic(held), *_losses(fit, trial.arms, rng)]


def _dic(deviance: Deviance) -> list[float]:
    p_d = [deviance.p_d_plug_in, deviance.p_d_variance]
    return [deviance.mean, *p_d, *(deviance.mean + penalty for penalty in p_d)]


def _losses(fit: Fit, arms: Sequence[Floats], rng: np.random.Generator) -> list[float]:
    losses = predictive_loss(fit, arms, rng).values()
    return [value for loss in losses for value in (*loss, loss.criterion())]
