"""Survey designs, and the replicates that give variances under them.

Equal weights on independent rows, in one stratum, are the simplest case.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group, sums_by
from nonignorable.estimators.ppma.bootstrap import UnitSums, moments_of_totals

Rows = Mask | Integers | slice
#: Replicates are made this many sums at a time, which keeps memory flat.
_SUMS_AT_ONCE = 500_000
METHODS = ("brr", "fay", "sdr", "jackknife", "bootstrap")


@dataclass(frozen=True)
class Replication(ABC):
    """A sample's replicates.

    An estimate's variance is Σ multiplier × (replicate's estimate − estimate)².
    """

    multipliers: Floats

    def deviations(self, replicated: Floats, estimate: float) -> Floats:
        """Give the terms whose squares add up to the variance. An undefined replicate adds none."""
        return np.sqrt(self.multipliers) * np.where(
            np.isfinite(replicated), replicated - estimate, 0
        )

    @abstractmethod
    def of_rows(self, rows: Rows) -> Self:
        """Give the same replicates, for some of the rows."""

    @abstractmethod
    def changes_in_sums(self, values: Floats) -> Floats:
        """Give how each replicate changes each column's sum. The values are weighted already."""

    @abstractmethod
    def groups(self, z: Floats, y: Floats, weights: Floats) -> Iterator[Group]:
        """Give the weighted moments of (z, y) in each replicate, in batches."""


@dataclass(frozen=True)
class Reweighting(Replication):
    """The replicate weights that a survey's publisher supplies."""

    #: Each replicate's weight over the row's own, by replicate and row.
    factors: Floats

    def of_rows(self, rows: Rows) -> Self:
        return replace(self, factors=self.factors[:, rows])

    def changes_in_sums(self, values: Floats) -> Floats:
        return self.factors @ values - values.sum(axis=0)

    def groups(self, z: Floats, y: Floats, weights: Floats) -> Iterator[Group]:
        columns = np.column_stack([z, y])
        for factors in self.factors:
            yield Group.weighted(columns[None], (weights * factors)[None])


@dataclass(frozen=True)
class Jackknife(Replication):
    """Replicates that each drop some units of one stratum, and weight up its others."""

    #: The replicate that drops each row, and the share of its weight that the row then loses.
    dropped_by: Integers
    at_stake: Floats
    #: Each replicate's stratum, and the share of that stratum's units that it keeps.
    stratum: Integers
    kept: Floats

    def of_rows(self, rows: Rows) -> Self:
        return replace(self, dropped_by=self.dropped_by[rows], at_stake=self.at_stake[rows])

    def changes_in_sums(self, values: Floats) -> Floats:
        count = len(self.kept)
        dropped = sums_by(self.dropped_by, self.at_stake[:, None] * values, count)
        return next(self._changes(dropped, count))

    def groups(self, z: Floats, y: Floats, weights: Floats) -> Iterator[Group]:
        """Yield the weighted moments of (z, y) in each replicate, in batches."""
        data = (z, y, centre := np.zeros(z.shape[1] + 1))
        dropped = UnitSums.of(*data, weights * self.at_stake, self.dropped_by, len(self.kept)).sums
        totals = dropped.sum(axis=0)
        if (self.at_stake != 1).any():
            totals = UnitSums.of(*data, weights, np.zeros(len(weights), int), 1).sums
        for changes in self._changes(dropped, _SUMS_AT_ONCE // len(centre) ** 2):
            yield moments_of_totals(totals + changes, centre).respondents

    def _changes(self, dropped: Floats, at_once: int) -> Iterator[Floats]:
        """Give how replicates change totals, from a row each of the totals that they drop."""
        totals = np.add.reduceat(dropped, np.flatnonzero(np.diff(self.stratum, prepend=-1)))
        for start in range(0, len(dropped), at_once):
            batch = slice(start, start + at_once)
            whole = totals[self.stratum[batch]]
            yield (whole - dropped[batch]) / self.kept[batch, None] - whole


@dataclass(frozen=True)
class SurveyDesign(ABC):
    """How a survey's rows were sampled. A subclass says how that gives a variance."""

    weights: Floats

    @property
    def frequencies(self) -> Floats:
        """Rescale the weights so that they add up to Kish's effective sample size."""
        weights = self.weights / self.weights.max()
        return weights * (weights.sum() / (weights @ weights))

    @property
    @abstractmethod
    def df(self) -> int: ...

    @property
    @abstractmethod
    def has_variance(self) -> bool:
        """Say whether the rows lie in enough sampling units to give a standard error."""

    @property
    def is_simple(self) -> bool:
        """Say whether the rows are independent draws with equal weights."""
        return False

    @property
    def is_known(self) -> bool:
        """Say whether the rows' strata and clusters are known."""
        return True

    @property
    def sampled_share(self) -> float:
        """Give the sampling fraction, averaged by the rows' parts in a variance."""
        return 0.0

    @property
    def neighbourhoods(self) -> Integers:
        """Label the groups, such as clusters, whose rows share a random effect when imputed.

        By default all rows are in one group.
        """
        return np.zeros(len(self.weights), int)

    @property
    def sorting_keys(self) -> list[Floats | Integers]:
        """Return the design's arrays, by which rows are sorted so that file order has no effect."""
        return [self.weights]

    @abstractmethod
    def domain(self, rows: Rows) -> Self:
        """Give the design of these rows, as a part of the whole."""

    @abstractmethod
    def replication(self, most: int, rng: np.random.Generator) -> Replication:
        """Give the design's replicate weights; at most `most` sets, where it has a choice."""

    def mean(self, values: Floats) -> tuple[float, float]:
        """Give the weighted mean and its standard error, which is NaN from a single unit."""
        mean, deviations = self._mean_of(values, np.ones(len(values), bool))
        return mean, float(np.linalg.norm(deviations)) if self.has_variance else np.nan

    def difference(self, values: Floats, first: Mask, second: Mask) -> tuple[float, float]:
        """Give the mean of the first rows minus that of the second, and its standard error.

        The error means nothing unless each set of rows `has_variance`, which the caller checks.
        """
        (one, of_one), (other, of_other) = (self._mean_of(values, rows) for rows in (first, second))
        return one - other, float(np.linalg.norm(of_one - of_other))

    def _mean_of(self, values: Floats, rows: Mask) -> tuple[float, Floats]:
        shares = self.weights * rows / self.weights[rows].sum()
        # Centring on one of the values makes the mean of a constant exact.
        origin = values[rows.argmax()]
        mean = float(origin + shares @ np.where(rows, values - origin, 0))
        return mean, self._deviations(shares, np.where(rows, values - mean, 0))

    @abstractmethod
    def _deviations(self, shares: Floats, residuals: Floats) -> Floats:
        """Give the terms whose squares add up to the variance of a mean with these weights."""


@dataclass(frozen=True)
class StratifiedDesign(SurveyDesign):
    """A stratified sample of units, each of which is a row or a cluster of rows."""

    #: Each row's sampling unit, and each unit's stratum. A unit may have no rows.
    unit: Integers
    stratum: Integers
    #: The share of each stratum's units that were sampled, or 0 if they are drawn with replacement.
    #: A stratum of one unit is compared with the overall mean, unless its share is 1.
    fractions: Floats

    @classmethod
    def of(
        cls, weights: Floats, strata: Integers | None = None, clusters: Integers | None = None
    ) -> Self:
        """Make a design from strata and clusters that are numbered from 0.

        A cluster's number may recur in other strata.
        """
        strata = np.zeros(len(weights), int) if strata is None else strata
        fractions = np.zeros(strata.max(initial=0) + 1)
        if clusters is None:
            return cls(weights, np.arange(len(weights)), strata, fractions)
        width = clusters.max() + 1
        pairs, unit = np.unique(strata * width + clusters, return_inverse=True)
        return cls(weights, unit, pairs // width, fractions)

    @property
    def sizes(self) -> Integers:
        """Count the units in each stratum."""
        return np.bincount(self.stratum, minlength=len(self.fractions))

    @property
    def is_clustered(self) -> bool:
        return bool(np.bincount(self.unit).max() > 1)

    @property
    def is_simple(self) -> bool:
        unequal = np.ptp(self.weights) or np.ptp(self.stratum)
        return not (unequal or self.fractions.any() or self.is_clustered)

    @property
    def counts(self) -> tuple[int, int]:
        """Count the units that have rows, and their strata."""
        strata = self.stratum[np.flatnonzero(np.bincount(self.unit))]
        return len(strata), int(np.count_nonzero(np.bincount(strata)))

    @property
    def df(self) -> int:
        units, strata = self.counts
        return max(units - strata, 1)

    @property
    def has_variance(self) -> bool:
        return self.counts[0] > 1

    @property
    def sampled_share(self) -> float:
        return float(np.average(self.fractions[self.stratum[self.unit]], weights=self.weights**2))

    @property
    def neighbourhoods(self) -> Integers:
        return self.unit if self.is_clustered else self.stratum[self.unit]

    @property
    def sorting_keys(self) -> list[Floats | Integers]:
        keys: list[Floats | Integers] = [self.stratum[self.unit], self.weights]
        return [self.unit, *keys] if self.is_clustered else keys

    def domain(self, rows: Rows) -> Self:
        """Select some rows, keeping every unit of the design unless they are a simple sample."""
        part = replace(self, weights=self.weights[rows], unit=self.unit[rows])
        return self.of(part.weights) if part.is_simple else part

    def replication(self, most: int, rng: np.random.Generator) -> Jackknife:
        """Make a replicate for each unit or, past `most`, for each random group of them."""
        # Units are dealt out in the order of their rows, so that their numbers do not matter.
        first_row = np.full(len(self.stratum), len(self.unit))
        np.minimum.at(first_row, self.unit, np.arange(len(self.unit)))
        order = rng.permutation(np.argsort(first_row, kind="stable"))
        order = order[np.argsort(self.stratum[order], kind="stable")]
        strata, starts, sizes = np.unique(
            self.stratum[order], return_index=True, return_counts=True
        )
        groups = np.clip(sizes * most // len(order), 2, sizes)
        home = np.repeat(np.arange(len(sizes)), sizes)
        replicate = np.empty(len(order), int)
        within = (np.arange(len(order)) - starts[home]) % groups[home]
        replicate[order] = (groups.cumsum() - groups)[home] + within
        stratum = np.repeat(np.arange(len(sizes)), groups)
        kept = 1 - np.bincount(replicate) / sizes[stratum]
        unsampled = 1 - self.fractions[strata[stratum]]
        # The replicate of a stratum with one unit drops the stratum, as one of all the strata.
        multipliers = np.where(kept > 0, kept * unsampled, (1 - 1 / len(sizes)) * (unsampled > 0))
        at_stake = np.ones(len(self.unit))
        return Jackknife(multipliers, replicate[self.unit], at_stake, stratum, kept + (kept == 0))

    def _deviations(self, shares: Floats, residuals: Floats) -> Floats:
        """Linearise the mean, as a sum over the units."""
        totals = np.bincount(self.unit, shares * residuals, len(self.stratum))
        sizes = self.sizes[self.stratum]
        centres = np.bincount(self.stratum, totals)[self.stratum] / sizes * (sizes > 1)
        multipliers = (1 - self.fractions[self.stratum]) * sizes / np.maximum(sizes - 1, 1)
        return np.sqrt(multipliers) * (totals - centres)


def jackknife_of_frequencies(frequencies: Floats, most: int, rng: np.random.Generator) -> Jackknife:
    """Make the jackknife of a sample whose weights are frequencies.

    A row of weight w stands for w rows, which move a total √w times as far as one does.
    """
    jackknife = StratifiedDesign.of(frequencies).replication(most, rng)
    return replace(jackknife, at_stake=1 / np.sqrt(frequencies))


def multiplier_of(method: str, replicates: int, fay: float = 0.0) -> float:
    """Give what the sum of the replicates' squared deviations is multiplied by."""
    return {
        "brr": 1 / replicates,
        "fay": 1 / (replicates * (1 - fay) ** 2),
        "sdr": 4 / replicates,
        "jackknife": (replicates - 1) / replicates,
        "bootstrap": 1 / (replicates - 1),
    }[method]


def seem_stratified(factors: Floats) -> bool:
    """Say whether a jackknife's replicates move weight within strata, not over all the rows."""
    some = factors[:, :: factors.shape[1] // 5000 + 1]
    is_raised = np.quantile(some.max(axis=0), 0.75) > 1.1 + 1.5 / (len(factors) - 1)
    return bool(is_raised and np.mean(np.abs(some - 1) < 0.1) > 0.4)


def stratified_multipliers(factors: Floats) -> Floats | None:
    """Give (n − 1) / n for each replicate that drops one of a stratum's n clusters, if all do."""
    raised = [replicate[replicate > 1.001] for replicate in factors]
    if not (((factors == 0).sum(axis=0) == 1).all() and all(map(len, raised))):
        return None
    sizes = np.array([1 + 1 / (np.median(replicate) - 1) for replicate in raised]).round()
    return (sizes - 1) / sizes


@dataclass(frozen=True)
class ReplicateDesign(SurveyDesign):
    """A survey whose publisher gives replicate weights, and no strata or clusters."""

    replicates: Reweighting
    stated_df: int | None = None

    @property
    def df(self) -> int:
        return self.stated_df or len(self.replicates.multipliers) - 1

    @property
    def is_known(self) -> bool:
        return False

    @property
    def has_variance(self) -> bool:
        # Rows of one sampling unit have the same factors, but for the rounding of the weights.
        return bool(np.ptp(self.replicates.factors, axis=1).max() > 1e-3)

    def domain(self, rows: Rows) -> Self:
        return replace(self, weights=self.weights[rows], replicates=self.replicates.of_rows(rows))

    def replication(self, most: int, rng: np.random.Generator) -> Reweighting:
        return self.replicates

    @np.errstate(all="ignore")
    def _deviations(self, shares: Floats, residuals: Floats) -> Floats:
        factors = self.replicates.factors
        return self.replicates.deviations(factors @ (shares * residuals) / (factors @ shares), 0)
