"""The rows of one cell of the PPMA study."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nonignorable.estimators.interval import Estimate
from nonignorable.streams import stream
from nonignorable.studies.jobs import Job, Rows, failure
from nonignorable.studies.ppma.design import Design
from nonignorable.studies.ppma.generate import replicate_sample
from nonignorable.studies.ppma.methods import (
    LAMBDA_METHODS,
    Effort,
    Replicate,
    complete_cases,
    true_model,
)

#: Gives an estimate from a data set and a random stream.
Fitter = Callable[[Replicate, np.random.Generator], Estimate]


def simulate(job: Job) -> Rows:
    effort, lam = Effort(**job.settings["effort"]), job.settings["lambda"]
    fitters: dict[tuple[str, str | None], Fitter] = {("CC", None): lambda d, _: complete_cases(d)}
    if job.settings["design"]["true_method"]:
        fitters["True", None] = partial(true_model, effort=effort)
    for name, method in LAMBDA_METHODS.items():
        fitters[name, lam] = partial(method, lam=float(lam), effort=effort)
    return run_fitters(job, fitters)


def run_fitters(job: Job, fitters: dict[tuple[str, str | None], Fitter]) -> Rows:
    """A row for each replicate and each fitter, whose key is its method and its λ, if any."""
    design, n = Design(**job.settings["design"]), job.settings["n"]
    rows = []
    for replicate in job.replicates:
        data = Replicate(design, replicate_sample(design, n, job.seed, replicate))
        for (method, lam), fit in fitters.items():
            rng = stream(job.seed, "ppma", design.name, n, replicate, method, lam)
            result = _attempt(fit, data, rng)
            rows.append({"replicate": replicate, "method": method, **result})
    return rows


def _attempt(fit: Fitter, data: Replicate, rng: np.random.Generator) -> dict[str, Any]:
    try:
        estimate = fit(data, rng)
        usable = all(map(math.isfinite, estimate)) and estimate.lower <= estimate.upper
        status = "ok" if usable else "failed: no finite interval"
    except Exception as error:
        estimate, status = Estimate(*[math.nan] * 4), failure(error)
    return {**estimate._asdict(), "truth": data.design.true_mean, "status": status}
