"""The rows of the audit: the library's default methods on the study's data sets."""

from functools import partial

import numpy as np

from nonignorable.analysis.mean.api import sensitivity_of_mean
from nonignorable.estimators.interval import Estimate
from nonignorable.studies.jobs import Job, Rows
from nonignorable.studies.ppma.methods import Replicate
from nonignorable.studies.ppma.simulate import run_job


def simulate(job: Job) -> Rows:
    lam = job.settings["lambda"]
    methods = ("ml", "bayes", "spline")
    return run_job(job, {(m, lam): partial(_fit, method=m, lam=float(lam)) for m in methods})


def _fit(data: Replicate, rng: np.random.Generator, method: str, lam: float) -> Estimate:
    result = sensitivity_of_mean(
        outcome=data.sample.y, covariates=data.sample.z, lambdas=[lam], methods=[method], rng=rng
    )
    (row,) = result.rows
    return Estimate(row.estimate, row.se, row.lower, row.upper)
