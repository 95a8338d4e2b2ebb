"""This module names the paper's fitted models, and builds their priors."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.mixture import fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors, UniformSd, Units
from nonignorable.estimators.dropout.selection import fit_selection_mar
from nonignorable.studies.failures import TooFewSubjects

FITTERS: dict[str, Callable[[Sequence[Floats], Priors, int, np.random.Generator], Fit]] = {
    "SM0": fit_selection_mar,
    "SM": fit_selection_mnar,
    "MM1": fit_mixture,
    "MM2": partial(fit_mixture, shared="coefficients"),
}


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
