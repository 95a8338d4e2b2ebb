"""This module holds what all survey designs have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.survey.replication import Replication, Rows


@dataclass(frozen=True)
class SurveyDesign(ABC):
    """Describe how a survey's rows were sampled. A subclass says how that gives a variance."""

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
