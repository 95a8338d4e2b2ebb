"""This module describes a design that is known only through its replicate weights."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.survey.design import Design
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


@dataclass(frozen=True)
class ReplicateDesign(Design):
    """Describe a survey whose publisher gives replicate weights, and no strata or clusters."""

    replicates: Reweighting

    @property
    def df(self) -> int:
        return len(self.replicates.multipliers) - 1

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
