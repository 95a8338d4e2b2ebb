"""The rows of one cell of the DIC and loss study: its models, and the flaws that it emulates.

If a number misses, and the flaw's emulation agrees, that shows where the miss comes from.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.convergence import convergence_of
from nonignorable.estimators.dropout.criteria import Deviance, Fit, deviance_of, predictive_loss
from nonignorable.estimators.dropout.mixture import fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.regressions import Priors, UniformSd, Units
from nonignorable.estimators.dropout.selection import fit_selection_mar
from nonignorable.estimators.threads import on_one_thread
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppl.generate import (
    COLUMNS,
    CRITERIA,
    DIC,
    SCHEMA,
    SimulatedTrial,
    dic_values,
    loss_values,
    trials_of,
    with_levels,
)
from nonignorable.studies.user_code import STATISTICAL_ERRORS, TooFewSubjects, failure

FITTERS: dict[str, Callable[[Sequence[Floats], Priors, int, np.random.Generator], Fit]] = {
    "SM0": fit_selection_mar,
    "SM": fit_selection_mnar,
    "MM1": fit_mixture,
    "MM2": partial(fit_mixture, shared="coefficients"),
}
#: The bounds on log(arm 2's variance / arm 1's), by the arm that a regression follows.
_HELD = {1: (0.0, np.inf), 2: (-np.inf, 0.0)}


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
        for flaw, names in [(artefact, CRITERIA), ((artefact or {}).get("rounding"), DIC)]:
            found = _emulate(flaw, trial, deviance, priors, draws) if flaw and deviance else []
            row += [*found, *[math.nan] * (len(names) - len(found)), flaw["name"] if flaw else ""]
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


def priors_of(settings: dict[str, float], visits: int = 3) -> Priors:
    """Build the priors from their description in config/ppl-truths.yaml."""
    return Priors(
        units=Units.raw(visits),
        pattern_weight=settings["pattern_weight"],
        pattern_mean_sd=settings["pattern_mean_sd"],
        pattern_sd=UniformSd(settings["greatest_sd"]),
        coefficient_sd=settings["coefficient_sd"],
        residual_sd=UniformSd(settings["greatest_sd"]),
        wishart_scale=settings["wishart_scale"],
        scale_free_slopes=False,
        hazard_sd=settings["hazard_sd"],
        unseen_sd=settings["unseen_variance"] ** 0.5,
    )


def priors_for(arms: Sequence[Floats], settings: dict[str, float] | None) -> Priors:
    """Give the paper's priors or, without their `settings`, the library's.

    The paper's suit only its own truths: they are stated in those outcomes' units, and are so vague
    that a pattern with few subjects would dominate the losses.
    """
    if settings:
        return priors_of(settings, arms[0].shape[1])
    needed = arms[0].shape[1] + 3
    if min(np.count_nonzero(~np.isnan(y[:, -1])) for y in arms) < needed:
        raise TooFewSubjects(f"each arm needs {needed} completers")
    return Priors(Units.of(arms))


def rounded(deviance: Deviance, digits: int) -> Deviance:
    """Round the deviance's draws to a few significant digits, as WinBUGS prints them."""
    unit = 10.0 ** (np.floor(np.log10(np.abs(deviance.draws))) + 1 - digits)
    return deviance._replace(draws=np.round(deviance.draws / unit) * unit)


def fit_in_one_mode(
    modes: list[dict[str, Any]],
    arms: Sequence[Floats],
    priors: Priors,
    draws: int,
    rng: np.random.Generator,
) -> Fit:
    """Fit MM2 as a single-site Gibbs chain would, never leaving the mode that it first finds."""
    mode = modes[rng.choice(len(modes), p=[mode["share"] for mode in modes])]
    bounds = [_HELD[arm] for arm in mode["follows"]]
    return fit_mixture(arms, priors, draws, rng, "coefficients", bounds)
