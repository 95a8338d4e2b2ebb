"""Simulating data sets from the description of a design."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.streams import stream
from nonignorable.studies.ppma.design import Design, Terms, factors_of


class Samples(NamedTuple):
    """Data sets, along the first axis."""

    #: The outcome, NaN where it is missing.
    y: Floats
    #: The columns that the proxy is made from.
    z: Floats


def generate(design: Design, n: int, seed: int, replicates: Sequence[int]) -> Samples:
    """The data sets that every method and every λ of these replicates see."""
    drawn = np.empty((len(design.covariates) + 2, len(replicates), n))
    laws = [dict(description) for description in design.covariates.values()]
    laws.append({"distribution": "normal", "scale": design.outcome_sd})
    laws.append(
        {"distribution": "logistic" if design.link == "logit" else "normal", "scale": design.scale}
    )
    methods = [getattr(np.random.Generator, law.pop("distribution")) for law in laws]
    for k, replicate in enumerate(replicates):
        rng = stream(seed, "ppma", design.name, n, replicate, "data")
        for row, method, parameters in zip(drawn, methods, laws, strict=True):
            row[k] = method(rng, **parameters, size=n)
    *covariates, error, noise = drawn
    variables: dict[str, Floats] = dict(zip(design.covariates, covariates, strict=True))
    variables["intercept"] = np.ones_like(error)
    variables["Y"] = _combine(design.outcome, variables) + error
    missing = _combine(design.missingness, variables) + noise > 0
    for name, shift in design.nonrespondent_shift.items():
        variables[name] = variables[name] + shift * missing
    terms = [design.proxy] if design.proxy else [t for t in design.outcome if t != "intercept"]
    z = np.stack([_evaluate(term, variables) for term in terms], axis=-1)
    return Samples(np.where(missing, np.nan, variables["Y"]), z)


def _evaluate(term: str, variables: dict[str, Floats]) -> Floats:
    first, *others = (variables[factor] for factor in factors_of(term))
    return math.prod(others, start=first)


def _combine(terms: Terms, variables: dict[str, Floats]) -> Floats:
    first, *others = (weight * _evaluate(term, variables) for term, weight in terms.items())
    return sum(others, start=first)
