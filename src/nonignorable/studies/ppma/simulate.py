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
#: By method and λ, which is None for a method that has none.
Fitters = dict[tuple[str, str | None], Fitter]


def simulate(job: Job) -> Rows:
    effort, lam = Effort(**job.settings["effort"]), job.settings["lambda"]
    fitters: Fitters = {("CC", None): lambda d, _: complete_cases(d)}
    if job.settings["design"]["true_method"]:
        fitters["True", None] = partial(true_model, effort=effort)
    for name, method in LAMBDA_METHODS.items():
        fitters[name, lam] = partial(method, lam=float(lam), effort=effort)
    return run_job(job, fitters)


def run_job(job: Job, fitters: Fitters) -> Rows:
    design, n = Design(**job.settings["design"]), job.settings["n"]
    return run_fitters(design, n, job.seed, job.replicates, fitters)


def run_fitters(design: Design, n: int, seed: int, replicates: range, fitters: Fitters) -> Rows:
    """A row for each replicate and fitter."""
    rows = []
    for replicate in replicates:
        data = Replicate(design, replicate_sample(design, n, seed, replicate))
        for (method, lam), fit in fitters.items():
            rng = stream(seed, "ppma", design.name, n, replicate, method, lam)
            rows.append({"replicate": replicate, "method": method, **_attempt(fit, data, rng)})
    return rows


def _attempt(fit: Fitter, data: Replicate, rng: np.random.Generator) -> dict[str, Any]:
    try:
        estimate = fit(data, rng)
        usable = all(map(math.isfinite, estimate)) and estimate.lower <= estimate.upper
        status = "ok" if usable else "failed: no finite interval"
    except Exception as error:
        estimate, status = Estimate(*[math.nan] * 4), failure(error)
    return {**estimate._asdict(), "truth": data.design.true_mean, "status": status}
