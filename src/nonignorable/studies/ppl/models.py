"""The fitted models and priors of the paper."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.mixture import fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors, UniformSd, Units
from nonignorable.estimators.dropout.selection import fit_selection_mar

MODELS: dict[str, Callable[[Sequence[Floats], Priors, int, np.random.Generator], Fit]] = {
    "SM0": fit_selection_mar,
    "SM": fit_selection_mnar,
    "MM1": fit_mixture,
    "MM2": partial(fit_mixture, shared="coefficients"),
}

SIMULATION_PRIORS = Priors(
    units=Units.raw(visits=3),
    pattern_weight=0.1,
    pattern_mean_sd=1000.0,
    pattern_sd=UniformSd(100.0),
    coefficient_sd=100.0,
    residual_sd=UniformSd(100.0),
    wishart_scale=1.0,
    hazard_sd=100.0,
    unseen_sd=5**0.5,
)

# Calibrated to Table S.2, for outcomes divided by 100.
GROWTH_HORMONE_PRIORS = replace(
    SIMULATION_PRIORS, pattern_sd=UniformSd(1.0), residual_sd=UniformSd(1.0), wishart_scale=0.01
)
