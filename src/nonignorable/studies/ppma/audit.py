"""The library's default methods, to be run on the study's data sets."""

from functools import partial

import numpy as np

from nonignorable.analysis.mean.api import sensitivity_of_mean
from nonignorable.errors import DegenerateDataError, InputError
from nonignorable.estimators.interval import Estimate
from nonignorable.studies.ppma.methods import Replicate
from nonignorable.studies.ppma.simulate import Fitters, built_in


def librarys_methods(lam: str) -> Fitters:
    return {
        (method, lam): built_in(partial(_fit, method=method, lam=float(lam)))
        for method in ("ml", "bayes", "spline")
    }


def _fit(data: Replicate, rng: np.random.Generator, method: str, lam: float) -> Estimate:
    y, z = data.sample
    try:
        result = sensitivity_of_mean(
            outcome=y, covariates=z, lambdas=[lam], methods=[method], rng=rng
        )
    except InputError as refusal:
        raise DegenerateDataError(str(refusal)) from refusal
    (row,) = result.rows
    return Estimate(row.estimate, row.se, row.lower, row.upper)
