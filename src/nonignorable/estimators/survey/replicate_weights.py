"""This module describes a design that is known only through its replicate weights."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.survey.design import SurveyDesign
from nonignorable.estimators.survey.replication import Reweighting, Rows

METHODS = ("brr", "fay", "sdr", "jackknife", "bootstrap")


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
    raised = [own[own > 1.001] for own in factors]
    if not (((factors == 0).sum(axis=0) == 1).all() and all(map(len, raised))):
        return None
    sizes = np.array([1 + 1 / (np.median(own) - 1) for own in raised]).round()
    return (sizes - 1) / sizes


@dataclass(frozen=True)
class ReplicateDesign(SurveyDesign):
    """Describe a survey whose publisher gives replicate weights, and no strata or clusters."""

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
