"""The rows of one cell of the PPMA study."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from nonignorable.estimators.interval import Estimate
from nonignorable.store.recipe import Columns
from nonignorable.studies.failures import STATISTICAL_ERRORS, failure
from nonignorable.studies.ppma.design import Design, Effort
from nonignorable.studies.ppma.generate import replicate_sample
from nonignorable.studies.ppma.methods import LAMBDA_METHODS, Replicate, complete_cases, true_model

SCHEMA = {"replicate": int, "method": str, **dict.fromkeys(Estimate._fields, float)}
SCHEMA |= {"truth": float, "status": str}
NO_ESTIMATE = Estimate(*[math.nan] * 4)

#: From a data set and a random stream, gives an estimate and its `status`.
Fitter = Callable[[Replicate, np.random.Generator], tuple[Estimate, str]]
#: By method and λ, which is None for a method that has none.
Fitters = dict[tuple[str, str | None], Fitter]


def draw_samples(design: Design, n: int, seed: int, replicates: range) -> Iterator[Replicate]:
    for number in replicates:
        yield Replicate(design, seed, number, replicate_sample(design, n, seed, number))


def papers_methods(design: Design, lam: str, effort: Effort) -> Fitters:
    fitters: Fitters = {("CC", None): built_in(lambda data, _: complete_cases(data))}
    if design.true_method:
        fitters["True", None] = built_in(partial(true_model, effort=effort))
    for name, method in LAMBDA_METHODS.items():
        fitters[name, lam] = built_in(partial(method, lam=float(lam), effort=effort))
    return fitters


def fit_all(samples: Iterable[Replicate], fitters: Fitters) -> Columns:
    """A row for each data set and fitter."""
    rows = []
    for data in samples:
        for (method, lam), fit in fitters.items():
            estimate, status = fit(data, data.stream(method, lam))
            rows.append((data.number, method, *estimate, data.design.true_mean, status))
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def built_in(method: Callable[[Replicate, np.random.Generator], Estimate]) -> Fitter:
    def fit(data: Replicate, rng: np.random.Generator) -> tuple[Estimate, str]:
        try:
            estimate = method(data, rng)
        except STATISTICAL_ERRORS as error:
            return NO_ESTIMATE, failure(error)
        return estimate, status_of(estimate)

    return fit


def status_of(estimate: Estimate) -> str:
    """A method may give limits and no standard error."""
    value, se, lower, upper = estimate
    if se < 0:
        return "failed: a negative standard error"
    if all(map(math.isfinite, (value, lower, upper))) and lower <= upper:
        return "ok"
    return "failed: no finite interval"
