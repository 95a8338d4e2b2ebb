"""Simulating one data set from the description of a design."""

import math
from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.streams import stream
from nonignorable.studies.ppma.design import Design, Terms, factors_of


class Sample(NamedTuple):
    #: The outcome, NaN where it is missing.
    y: Floats
    #: The columns that the proxy is made from.
    z: Floats


def replicate_sample(design: Design, n: int, seed: int, replicate: int) -> Sample:
    """The data set that every method and every λ of this replicate sees."""
    return generate(design, n, stream(seed, "ppma", design.name, n, replicate, "data"))


def generate(design: Design, n: int, rng: np.random.Generator) -> Sample:
    variables: dict[str, Floats] = {"intercept": np.ones(n)}
    for name, description in design.covariates.items():
        parameters = dict(description)
        draw = getattr(rng, parameters.pop("distribution"))
        variables[name] = draw(**parameters, size=n).astype(float)
    variables["Y"] = _combine(design.outcome, variables) + rng.normal(0, design.outcome_sd, n)
    noise = rng.logistic if design.link == "logit" else rng.normal
    latent = _combine(design.missingness, variables) + noise(0, design.scale, n)
    missing = latent > 0
    for name, shift in design.nonrespondent_shift.items():
        variables[name] = variables[name] + shift * missing
    terms = [design.proxy] if design.proxy else [t for t in design.outcome if t != "intercept"]
    z = np.column_stack([_evaluate(term, variables) for term in terms])
    return Sample(np.where(missing, np.nan, variables["Y"]), z)


def _evaluate(term: str, variables: dict[str, Floats]) -> Floats:
    first, *others = (variables[factor] for factor in factors_of(term))
    return math.prod(others, start=first)


def _combine(terms: Terms, variables: dict[str, Floats]) -> Floats:
    return np.dot(list(terms.values()), [_evaluate(term, variables) for term in terms])
