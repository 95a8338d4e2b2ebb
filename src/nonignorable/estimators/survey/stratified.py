"""This module describes a design with rows in sampling units, and units in strata.

Equal weights on independent rows, in one stratum, are the simplest case.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.survey.design import SurveyDesign
from nonignorable.estimators.survey.replication import Jackknife, Rows


@dataclass(frozen=True)
class StratifiedDesign(SurveyDesign):
    """Describe a stratified sample of units, each of which is a row or a cluster of rows."""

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
