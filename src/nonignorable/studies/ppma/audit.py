"""The library's default methods, to be run on the study's data sets."""

import warnings
from collections.abc import Iterable

from nonignorable.analysis.mean.api import sensitivity_of_mean
from nonignorable.errors import InputError, UnstableResultWarning
from nonignorable.estimators.interval import Estimate
from nonignorable.store.recipe import Columns
from nonignorable.studies.failures import failure
from nonignorable.studies.ppma import simulate
from nonignorable.studies.ppma.methods import Replicate

#: `marked` is 1 where the library says that the normal model does not fit.
SCHEMA = simulate.SCHEMA | {"marked": int}


def analyse_all(samples: Iterable[Replicate], lam: str) -> Columns:
    rows = []
    for data in samples:
        for method in ("ml", "bayes", "spline"):
            estimate, status, marked = _analyse(data, method, lam)
            rows.append((data.number, method, *estimate, data.design.true_mean, status, marked))
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def _analyse(data: Replicate, method: str, lam: str) -> tuple[Estimate, str, bool]:
    (y, z), rng = data.sample, data.stream(method, lam)
    try:
        with warnings.catch_warnings(action="ignore", category=UnstableResultWarning):
            result = sensitivity_of_mean(
                outcome=y, covariates=z, lambdas=[float(lam)], methods=[method], rng=rng
            )
    except InputError as refusal:
        return simulate.NO_ESTIMATE, failure(refusal), False
    (row,) = result.rows
    estimate = Estimate(row.estimate, row.se, row.lower, row.upper)
    return estimate, simulate.status_of(estimate), row.misfit
