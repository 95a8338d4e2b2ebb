"""Simulating data sets from a design."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.streams import stream
from nonignorable.studies.ppma.design import Design, Terms, factors_of
from nonignorable.studies.user_code import function_of

_CHECKED_ROWS, _CHECKED_SAMPLES, _BATCHES = 1_000_000, 5000, 50


class Samples(NamedTuple):
    """Data sets, along the first axis."""

    #: The outcome, NaN where it is missing.
    y: Floats
    #: The columns that the proxy is made from.
    z: Floats


#: From n and a stream for each data set: the complete outcomes, z, and which outcomes are missing.
Sampler = Callable[[int, Sequence[np.random.Generator]], tuple[Floats, Floats, Mask]]


def sampler_of(design: Design) -> Sampler:
    if design.code:
        return partial(_draw_by_function, design.scenario, function_of(design.code))
    return partial(_draw_as_described, design)


def generate(
    design: Design, n: int, seed: int, replicates: Sequence[int], sampler: Sampler | None = None
) -> Samples:
    """The data sets that every method and every λ of these replicates see."""
    streams = [stream(seed, "ppma", design.name, n, number, "data") for number in replicates]
    y, z, missing = (sampler or sampler_of(design))(n, streams)
    return Samples(np.where(missing, np.nan, y), z)


def check_true_mean(design: Design, n: int) -> None:
    """Against many samples of the cell's own size, since a function's law may depend on n."""
    if design.nonrespondent_shift:
        # A pattern-mixture design never draws the nonrespondents' outcomes.
        return
    sampler, rng = sampler_of(design), stream(0, "true mean", design.name, n)
    batch = max(min(_CHECKED_ROWS // n, _CHECKED_SAMPLES) // _BATCHES, 1)
    means = np.concatenate([sampler(n, [rng] * batch)[0].mean(axis=1) for _ in range(_BATCHES)])
    error = means.std(ddof=1) / math.sqrt(len(means))
    if abs(means.mean() - design.true_mean) > 5 * error + 1e-9 * abs(design.true_mean):
        raise InputError(
            f"The true_mean of {design.name} is given as {design.true_mean:g}, but "
            f"{n * len(means):,} simulated outcomes have a mean of {means.mean():.6g} (standard "
            f"error {error:.2g})."
        )


def _draw_by_function(
    name: str, function: Callable[..., Any], n: int, streams: Sequence[np.random.Generator]
) -> tuple[Floats, Floats, Mask]:
    drawn = [_as_sample(name, function(n, rng), n) for rng in streams]
    y, z, missing = (np.stack(arrays) for arrays in zip(*drawn, strict=True))
    return y, z, missing


def _as_sample(name: str, result: Any, n: int) -> tuple[Floats, Floats, Mask]:
    def fault(cause: str) -> InputError:
        return InputError(f"The function of scenario {name} returns (y, z, missing), {cause}.")

    if not isinstance(result, tuple | list) or len(result) != 3:
        raise fault("which is three arrays")
    y, z, missing = (np.array(part, dtype=float) for part in result)
    if y.shape != (n,) or missing.shape != (n,) or z.shape[:1] != (n,) or z.ndim > 2 or not z.size:
        raise fault(f"of shapes (n,), (n, p) and (n,), not {y.shape}, {z.shape}, {missing.shape}")
    if not (np.isfinite(y).all() and np.isfinite(z).all()):
        raise fault("in which y and z are complete and finite")
    if not np.isin(missing, (0, 1)).all():
        raise fault("in which missing is true or false")
    return y, z.reshape(n, -1), missing == 1


def _draw_as_described(
    design: Design, n: int, streams: Sequence[np.random.Generator]
) -> tuple[Floats, Floats, Mask]:
    drawn = np.empty((len(design.covariates) + 2, len(streams), n))
    laws = [dict(description) for description in design.covariates.values()]
    laws.append({"distribution": "normal", "scale": design.outcome_sd})
    laws.append(
        {"distribution": "logistic" if design.link == "logit" else "normal", "scale": design.scale}
    )
    methods = [getattr(np.random.Generator, law.pop("distribution")) for law in laws]
    for k, rng in enumerate(streams):
        for row, method, parameters in zip(drawn, methods, laws, strict=True):
            row[k] = method(rng, **parameters, size=n)
    *covariates, error, noise = drawn
    variables: dict[str, Floats] = dict(zip(design.covariates, covariates, strict=True))
    variables["intercept"] = np.ones_like(error)
    variables["Y"] = _combine(design.outcome, variables) + error
    missing = _combine(design.missingness, variables) + noise > 0
    for name, shift in design.nonrespondent_shift.items():
        variables[name] = variables[name] + shift * missing
    z = np.stack([_evaluate(term, variables) for term in design.proxy_terms], axis=-1)
    return variables["Y"], z, missing


def _evaluate(term: str, variables: dict[str, Floats]) -> Floats:
    first, *others = (variables[factor] for factor in factors_of(term))
    return math.prod(others, start=first)


def _combine(terms: Terms, variables: dict[str, Floats]) -> Floats:
    first, *others = (weight * _evaluate(term, variables) for term, weight in terms.items())
    return sum(others, start=first)
