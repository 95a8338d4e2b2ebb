"""This module makes the replicates of a sample, each of which gives its rows other weights."""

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


@dataclass(frozen=True)
class Replication(ABC):
    """Describe a sample's replicates.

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
    """Hold the replicate weights that a survey's publisher supplies."""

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
    """Hold replicates that each drop some units of one stratum, and weight up its others."""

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
