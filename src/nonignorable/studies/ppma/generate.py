"""This module simulates data sets from a design."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.streams import stream
from nonignorable.studies.ppma.design import Design, Terms, factors_of
from nonignorable.studies.user_code import Key, UserFunction, check_randomness, in_order, is_same

_CHECKED_ROWS, _CHECKED_SAMPLES, _BATCHES = 1_000_000, 5000, 50
Extra = dict[str, np.ndarray]


class Samples(NamedTuple):
    """Hold simulated data sets, along the first axis."""

    #: The outcome, NaN where it is missing.
    y: Floats
    #: The columns that the proxy is made from.
    z: Floats
    #: For each data set, the further arrays that a scenario's function hands to methods.
    extras: Sequence[Extra]
    complete_means: Floats


#: The complete outcomes, z, which outcomes are missing, and the further arrays.
Drawn = tuple[Floats, Floats, Mask, Sequence[Extra]]
#: A sampler draws data sets of n units, one from each stream.
Sampler = Callable[[int, Sequence[Key]], Drawn]


def sampler_of(design: Design) -> Sampler:
    if design.code:
        function = UserFunction(design.code, "n rng", "data")
        return partial(_draw_by_function, design.scenario, function)
    return partial(_draw_as_described, design)


def check_sampler(design: Design, n: int) -> None:
    """Refuse a scenario's function whose randomness the seed does not decide."""

    def load() -> Callable[[Key], Drawn]:
        sampler = sampler_of(design)
        return lambda key: sampler(n, [key])

    if design.code:
        check_randomness(f"The scenario {design.scenario}", load)


def generate(
    design: Design, n: int, seed: int, replicates: Sequence[int], sampler: Sampler | None = None
) -> Samples:
    """Simulate the data sets that every method and every λ of these replicates see."""
    name = design.full_name
    keys = [(seed, "ppma", name, n, number, "data") for number in replicates]
    y, z, missing, extras = (sampler or sampler_of(design))(n, keys)
    return Samples(np.where(missing, np.nan, y), z, extras, y.mean(axis=1))


def true_mean_of(design: Design) -> float:
    """Return the design's true mean, calling the user's function if it names one."""
    if not isinstance(design.true_mean, str):
        return design.true_mean
    entry = (design.code or {}) | {"function": design.true_mean}
    value, again = (UserFunction(entry, "", "data")((0, "true mean")) for _ in range(2))
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(
            f"The true_mean of {design.full_name} must be one finite number, and the function "
            f"{design.true_mean} gave {value!r}."
        )
    if not is_same(value, again):
        raise InputError(
            f"The true_mean of {design.full_name} is {value:g} at one call and {again:g} at the "
            f"next. Give the generator in {design.true_mean} a seed."
        )
    return float(value)


def check_true_mean(design: Design, n: int) -> None:
    """Refuse a true mean that simulation contradicts.

    The samples have the cell's own size, since a function's distribution may depend on n.
    """
    if design.nonrespondent_shift:
        # A pattern-mixture design never draws the nonrespondents' outcomes.
        return
    sampler = sampler_of(design)
    batch = max(min(_CHECKED_ROWS // n, _CHECKED_SAMPLES) // _BATCHES, 1)
    keys = ([(0, "true mean", design.name, n, b, k) for k in range(batch)] for b in range(_BATCHES))
    means = np.concatenate([sampler(n, some)[0].mean(axis=1) for some in keys])
    error = means.std(ddof=1) / math.sqrt(len(means))
    given = true_mean_of(design)
    if abs(means.mean() - given) > 5 * error + 1e-9 * abs(given):
        raise InputError(
            f"The true_mean of {design.full_name} is given as {given:g}, but "
            f"{n * len(means):,} simulated outcomes have a mean of {means.mean():.6g} (standard "
            f"error {error:.2g})."
        )


def _draw_by_function(name: str, function: UserFunction, n: int, keys: Sequence[Key]) -> Drawn:
    y, z, missing, extras = zip(
        *(_as_sample(name, function(key, n, stream(*key)), n) for key in keys), strict=True
    )
    if len({columns.shape for columns in z}) > 1:
        raise InputError(f"The function of scenario {name} must always give z the same columns.")
    outcomes, covariates, flags = np.stack(y), np.stack(z), np.stack(missing)
    if not (np.isfinite(outcomes).all() and np.isfinite(covariates).all()):
        raise _fault(name, "in which y and z are complete and finite")
    if not ((flags == 0) | (flags == 1)).all():
        raise _fault(name, "in which missing is true or false")
    return outcomes, covariates, flags == 1, extras


def _fault(name: str, cause: str) -> InputError:
    return InputError(f"The function of scenario {name} returns (y, z, missing), {cause}.")


def _as_sample(name: str, result: Any, n: int) -> tuple[Floats, Floats, Floats, Extra]:
    fault = partial(_fault, name)
    result = in_order(f"The scenario {name}", result, ["y", "z", "missing"], "extra")
    if not isinstance(result, tuple | list) or len(result) not in (3, 4):
        raise fault("which is three arrays, and may add a mapping of further ones")
    y, z, missing = (np.array(part, dtype=float) for part in result[:3])
    if y.shape != (n,) or missing.shape != (n,) or z.shape[:1] != (n,) or z.ndim > 2 or not z.size:
        raise fault(f"of shapes (n,), (n, p) and (n,), not {y.shape}, {z.shape}, {missing.shape}")
    given = result[3] if len(result) == 4 else {}
    if not isinstance(given, Mapping):
        raise fault(f"and may add a mapping of arrays, not a {type(given).__name__}")
    extra = {str(key): np.array(values) for key, values in given.items()}
    for key, values in extra.items():
        if values.shape[:1] != (n,):
            raise fault(f"and further arrays of n rows, but {key} has the shape {values.shape}")
    return y, z.reshape(n, -1), missing, extra


def _draw_as_described(design: Design, n: int, keys: Sequence[Key]) -> Drawn:
    streams = [stream(*key) for key in keys]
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
    return variables["Y"], z, missing, [{}] * len(streams)


def _evaluate(term: str, variables: dict[str, Floats]) -> Floats:
    first, *others = (variables[factor] for factor in factors_of(term))
    return math.prod(others, start=first)


def _combine(terms: Terms, variables: dict[str, Floats]) -> Floats:
    first, *others = (weight * _evaluate(term, variables) for term, weight in terms.items())
    return sum(others, start=first)
