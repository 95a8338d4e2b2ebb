"""The fitted models and priors of the paper."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.mixture import fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors, UniformSd, Units
from nonignorable.estimators.dropout.selection import fit_selection_mar

FITTERS: dict[str, Callable[[Sequence[Floats], Priors, int, np.random.Generator], Fit]] = {
    "SM0": fit_selection_mar,
    "SM": fit_selection_mnar,
    "MM1": fit_mixture,
    "MM2": partial(fit_mixture, shared="coefficients"),
}


def priors_of(settings: dict[str, float], visits: int = 3) -> Priors:
    """From their description in config/ppl-truths.yaml."""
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
