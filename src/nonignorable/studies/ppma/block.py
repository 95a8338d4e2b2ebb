"""This module holds a block of simulated data sets, with the quantities that their
methods share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group
from nonignorable.estimators.ppma.slopes import solve_slopes
from nonignorable.estimators.streams import state
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppma.design import Design
from nonignorable.studies.ppma.generate import (
    Extra,
    check_sampler,
    check_true_mean,
    generate,
    sampler_of,
    true_mean_of,
)
from nonignorable.studies.user_code import Key

if TYPE_CHECKING:
    from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments

#: Up to this many covariates, a proxy is fitted sooner than Numba is imported.
_FEW_COVARIATES = 6
#: A block has this many replicates, or fewer if they would have more rows than this.
_REPLICATES, _ROWS = 64, 400_000


@dataclass
class Block:
    """Hold several replicates' data sets.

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
