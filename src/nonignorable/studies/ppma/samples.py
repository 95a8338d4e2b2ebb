"""Simulating a design's data sets in blocks, and the rows that a method adds for each."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate
from nonignorable.estimators.ppma.slopes import solve_slopes
from nonignorable.estimators.streams import state, stream
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.factors import columns_of
from nonignorable.studies.ppma.design import Design, Terms, factors_of
from nonignorable.studies.user_code import Key, UserFunction, check_randomness, in_order, is_same

if TYPE_CHECKING:
    from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments

_CHECKED_ROWS, _CHECKED_SAMPLES, _BATCHES = 1_000_000, 5000, 50
Extra = dict[str, np.ndarray]
#: Up to this many covariates, a proxy is fitted sooner than Numba is imported.
_FEW_COVARIATES = 6
#: A block has this many replicates, or fewer if they would have more rows than this.
_REPLICATES, _ROWS = 64, 400_000
SCHEMA = {"replicate": int, "method": str, **dict.fromkeys(Estimate._fields, float)}
SCHEMA |= {"truth": float, "status": str}


class Samples(NamedTuple):
    """Simulated data sets, along the first axis."""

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


@dataclass
class Block:
    """Several replicates' data sets.

    Every array has a leading axis of replicates, and no replicate affects another's results.
    """

    design: Design
    seed: int
    numbers: Integers
    y: Floats
    z: Floats
    extras: Sequence[Extra]
    #: The mean of each data set's outcomes, before any went missing.
    complete_means: Floats
    #: Whether the proxy is fitted by a kernel, as the paper's methods need one anyway.
    is_compiled: bool = True
    #: The results of the methods that have no λ, by name, once the shard of one λ has them.
    lambda_free: dict[str, Floats] = field(default_factory=dict)

    def only(self, chosen: Mask) -> Self:
        numbers, y, z = self.numbers[chosen], self.y[chosen], self.z[chosen]
        return replace(self, numbers=numbers, y=y, z=z, extras=list(compress(self.extras, chosen)))

    def keys(self, method: str, lam: str | None) -> list[Key]:
        """Return the key of each replicate's random stream for a method."""
        cell = self.seed, "ppma", self.design.full_name, self.y.shape[1]
        return [(*cell, number, method, lam) for number in self.numbers.tolist()]

    def states(self, method: str, lam: str | None) -> Integers:
        """Return each replicate's random stream for a method, as the kernels take it."""
        return np.array([state(*key) for key in self.keys(method, lam)])

    @cached_property
    def respondents(self) -> Integers:
        return np.count_nonzero(~np.isnan(self.y), axis=1)

    @property
    def has_both_groups(self) -> Mask:
        """Say where there are enough respondents and nonrespondents for the paper's methods."""
        return (self.respondents >= self.z.shape[2] + 2) & (self.respondents <= self.y.shape[1] - 2)

    @property
    def too_few(self) -> str:
        """Return the `status` of a replicate that has too few respondents or nonrespondents."""
        return f"failed: needs {self.z.shape[2] + 2} respondents and 2 nonrespondents"

    @cached_property
    def moments(self) -> "SampleMoments":
        # Imported here, so that the jobs of users' methods do not load Numba.
        from nonignorable.estimators.ppma.moments import SampleMoments

        return SampleMoments.of(self.z, self.y)

    @cached_property
    def slopes(self) -> Floats:
        return self.proxy_slopes(self.moments)

    @cached_property
    def proxy_moments(self) -> "ProxyMoments":
        return self.moments.of_proxy(self.slopes)

    @cached_property
    def x(self) -> Floats:
        """Return the proxy, unscaled: a covariate itself, or the least-squares prediction of Y.

        It is NaN where there are fewer respondents than coefficients.
        """
        if self.design.proxy:
            return self.z[:, :, 0].copy()
        if self.is_compiled or self.z.shape[2] > _FEW_COVARIATES:
            slopes, shift = self.slopes, self.proxy_moments.mean_y - self.proxy_moments.mean_x
        else:
            is_seen = ~np.isnan(self.y)
            seen = Group.weighted(np.dstack([self.z, np.nan_to_num(self.y)]), 1.0 * is_seen)
            slopes = solve_slopes(seen.covariance)
            shift = seen.mean[:, -1] - (seen.mean[:, :-1] * slopes).sum(axis=1)
        shift[self.respondents <= self.z.shape[2]] = np.nan
        return (self.z @ slopes[:, :, None])[:, :, 0] + shift[:, None]

    def proxy_slopes(self, moments: "SampleMoments") -> Floats:
        return np.ones(1) if self.design.proxy else moments.least_squares()


def draw_samples(design: Design, n: int, seed: int, replicates: range) -> Iterator[Block]:
    size = min(max(_ROWS // n, 1), _REPLICATES)
    sampler = sampler_of(design)
    design = replace(design, true_mean=true_mean_of(design))
    for start in range(0, len(replicates), size):
        numbers = replicates[start : start + size]
        yield Block(design, seed, np.array(numbers), *generate(design, n, seed, numbers, sampler))


def samples_with_proxies(recipe: Recipe, replicates: range) -> Iterator[Block]:
    """Draw a shard's data sets and fit their proxies, for several methods to share."""
    return (block for block in samples_of(recipe, replicates) if block.x is not None)


def samples_of(recipe: Recipe, replicates: range) -> Iterator[Block]:
    """Draw a shard's data sets, and refuse a user's scenario that is not what it is said to be."""
    design = Design(**recipe.settings["design"])
    n = int(str(recipe.cell["n"]))
    is_unchecked = recipe.settings["own_scenario"]
    check_sampler(design, n)
    errors: list[float] = []
    for block in draw_samples(design, n, recipe.seed, replicates):
        block.is_compiled = "method" not in recipe.settings
        # The replicates' own outcomes say whether the true mean is worth a longer look.
        errors += (block.complete_means - float(block.design.true_mean)).tolist()
        limit = 2 if len(errors) == len(replicates) else 4
        if is_unchecked and (
            len(errors) < 3 or abs(np.sum(errors)) > limit * np.std(errors) * len(errors) ** 0.5
        ):
            check_true_mean(design, n)
            is_unchecked = False
        yield block


def statuses(values: Floats) -> np.ndarray:
    """Return each fit's status, from the fields of an `Estimate` along the last axis.

    A method may give limits and no standard error.
    """
    estimate, se, lower, upper = np.moveaxis(values, -1, 0)
    finite = np.isfinite(estimate) & np.isfinite(lower) & np.isfinite(upper) & (lower <= upper)
    names = np.array(
        ["failed: no finite interval", "ok", "failed: a negative standard error"], object
    )
    return names[np.where(se < 0, 2, finite)]


def rows_of(
    block: Block, methods: Sequence[str], values: Floats, status: np.ndarray
) -> dict[str, Any]:
    """Build a block's columns, from `values` and `status` by replicate and method."""
    levels = columns_of(block.design.levels)
    return {
        "replicate": np.repeat(block.numbers, len(methods)),
        "method": np.tile(np.array(methods, object), len(block.numbers)),
        **dict(zip(Estimate._fields, values.reshape(status.size, -1).T, strict=True)),
        "truth": np.full(status.size, block.design.true_mean),
        "status": status.ravel(),
        **{key: np.full(status.size, level) for key, level in levels.items()},
    }


def joined(parts: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
