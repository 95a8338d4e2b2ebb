"""A survey design: weights on rows, rows in sampling units, and units in strata.

Units are taken as drawn with replacement. Equal weights on independent rows are the simplest case.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import sums_by


class Jackknife(NamedTuple):
    """Each replicate drops some units of one stratum, and weights up the stratum's others."""

    #: By row, the replicate that drops it.
    dropped_by: Integers
    #: By replicate: its stratum, and the share of that stratum's units that it keeps.
    stratum: Integers
    kept: Floats

    def changes(self, dropped: Floats, at_once: int) -> Iterator[Floats]:
        """How replicates change weighted totals, given in a row each the totals that they drop."""
        totals = sums_by(self.stratum, dropped, self.stratum[-1] + 1)
        for start in range(0, len(dropped), at_once):
            batch = slice(start, start + at_once)
            whole = totals[self.stratum[batch]]
            yield (whole - dropped[batch]) / self.kept[batch, None] - whole

    def changes_in_sums(self, values: Floats) -> Floats:
        """By replicate and column. `values` has a row for each of the data's, already weighted."""
        count = len(self.kept)
        return next(self.changes(sums_by(self.dropped_by, values, count), count))

    def variance(self, replicated: Floats, estimate: float) -> float:
        """A replicate in which the statistic is undefined adds nothing."""
        defined = np.isfinite(replicated)
        return float(self.kept[defined] @ (replicated[defined] - estimate) ** 2)

    def of_rows(self, rows: Mask | slice) -> "Jackknife":
        return self._replace(dropped_by=self.dropped_by[rows])


class Design(NamedTuple):
    weights: Floats
    #: By row, its sampling unit; and by unit, its stratum. A unit may have no rows.
    unit: Integers
    stratum: Integers

    @classmethod
    def of(
        cls, weights: Floats, strata: Integers | None = None, clusters: Integers | None = None
    ) -> Self:
        """Strata and clusters are numbered from 0. A cluster's number may recur in other strata."""
        strata = np.zeros(len(weights), int) if strata is None else strata
        if clusters is None:
            return cls(weights, np.arange(len(weights)), strata)
        width = clusters.max() + 1
        pairs, unit = np.unique(strata * width + clusters, return_inverse=True)
        return cls(weights, unit, pairs // width)

    @property
    def is_clustered(self) -> bool:
        return bool(np.bincount(self.unit).max() > 1)

    @property
    def is_simple(self) -> bool:
        return not (np.ptp(self.weights) or np.ptp(self.stratum) or self.is_clustered)

    @property
    def counts(self) -> tuple[int, int]:
        """Of the units that have rows, and of their strata."""
        strata = self.stratum[np.flatnonzero(np.bincount(self.unit))]
        return len(strata), int(np.count_nonzero(np.bincount(strata)))

    @property
    def df(self) -> int:
        units, strata = self.counts
        return max(units - strata, 1)

    @property
    def frequencies(self) -> Floats:
        """Weights that add up to Kish's effective size: the equal rows that would be as precise."""
        weights = self.weights / self.weights.max()
        return weights * (weights.sum() / (weights @ weights))

    def domain(self, rows: Mask | Integers | slice) -> "Design":
        """These rows, with every unit of the design. A simple sample needs only its own."""
        part = Design(self.weights[rows], self.unit[rows], self.stratum)
        return Design.of(part.weights) if part.is_simple else part

    def mean(self, values: Floats) -> tuple[float, float]:
        """The weighted mean, and its standard error by linearisation; NaN from a single unit."""
        shares = self.weights / self.weights.sum()
        # About one of the values, so that a constant is exact.
        mean = float(values[0] + shares @ (values - values[0]))
        if self.counts[0] < 2:
            return mean, np.nan
        totals = np.bincount(self.unit, shares * (values - mean), len(self.stratum))
        sizes = np.bincount(self.stratum)[self.stratum]
        centred = totals - np.bincount(self.stratum, totals)[self.stratum] / sizes
        return mean, float(np.sqrt(sizes / np.maximum(sizes - 1, 1) @ centred**2))

    def jackknife(self, most: int, rng: np.random.Generator) -> Jackknife:
        """A replicate for each unit or, if there are over `most`, for each random group of them."""
        # Units are dealt out in the order of their rows, so that their numbers do not matter.
        first_row = np.full(len(self.stratum), len(self.unit))
        np.minimum.at(first_row, self.unit, np.arange(len(self.unit)))
        order = rng.permutation(np.argsort(first_row, kind="stable"))
        order = order[np.argsort(self.stratum[order], kind="stable")]
        _, starts, sizes = np.unique(self.stratum[order], return_index=True, return_counts=True)
        groups = np.clip(sizes * most // len(order), 2, sizes)
        home = np.repeat(np.arange(len(sizes)), sizes)
        replicate = np.empty(len(order), int)
        within = (np.arange(len(order)) - starts[home]) % groups[home]
        replicate[order] = (groups.cumsum() - groups)[home] + within
        stratum = np.repeat(np.arange(len(sizes)), groups)
        kept = 1 - np.bincount(replicate) / sizes[stratum]
        # A stratum with one unit has none of these rows, and its replicate changes nothing.
        return Jackknife(replicate[self.unit], stratum, np.where(kept > 0, kept, 1))
