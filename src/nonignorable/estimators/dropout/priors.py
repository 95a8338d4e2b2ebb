"""This module holds the priors of all four dropout models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nonignorable.estimators.arrays import Floats


@dataclass(frozen=True)
class UniformSd:
    """Describe a uniform prior on an SD, from 0 to `upper`."""

    upper: float

    @property
    def log_range(self) -> tuple[float, float]:
        return np.log(self.upper) - 25, np.log(self.upper)

    def log_density(self, log_sd: Floats) -> Floats:
        """Return the prior's log density of the log SD, up to a constant."""
        return np.where(log_sd <= np.log(self.upper), log_sd, -np.inf)


@dataclass(frozen=True)
class LogNormalSd:
    """Describe a normal prior on a log SD."""

    median: float
    spread: float

    @property
    def log_range(self) -> tuple[float, float]:
        return np.log(self.median) - 17, np.log(self.median) + 8

    def log_density(self, log_sd: Floats) -> Floats:
        """Return the prior's log density of the log SD, up to a constant."""
        return -0.5 * ((log_sd - np.log(self.median)) / self.spread) ** 2


SdPrior = UniformSd | LogNormalSd


@dataclass(frozen=True)
class Units:
    """Hold the centre and scale of each visit, in which the priors are stated."""

    centre: Floats
    scale: Floats

    @classmethod
    def raw(cls, visits: int) -> "Units":
        return cls(np.zeros(visits), np.ones(visits))

    @classmethod
    def of(cls, arms: Sequence[Floats]) -> "Units":
        y = np.concatenate(arms)
        return cls(np.nanmean(y, axis=0), np.nanstd(y, axis=0))

    @property
    def common_scale(self) -> float:
        """Return the unit of the dropout regression's slopes, which all visits share."""
        return float(np.sqrt(np.mean(self.scale**2)))

    def standardise(self, y: Floats) -> Floats:
        return (y - self.centre) / self.scale


@dataclass(frozen=True)
class Priors:
    """Hold every model's priors.

    Normal priors have mean 0 unless one is given. The defaults are weakly informative when `units`
    are the data's own means and standard deviations.
    """

    units: Units
    #: Mixtures: the Dirichlet weight of each pattern, and the first visit within a pattern.
    pattern_weight: float = 0.25
    pattern_mean_sd: float = 1.5
    pattern_sd: SdPrior = LogNormalSd(1.0, 0.5)
    #: Mixtures: each later visit's regression on the centred earlier ones.
    coefficient_sd: float = 3.0
    residual_sd: SdPrior = LogNormalSd(0.5, 1.5)
    #: Selection models: the precision is Wishart(visits, inverse of this times the identity).
    #: It must be far below every visit's variance given the earlier ones, which can be tiny.
    wishart_scale: float = 1e-6
    #: Whether each visit's slopes are flat in units of its residual SD. Its variance then has one
    #: degree of freedom less than the subjects seen, which keeps small trials' intervals honest.
    scale_free_slopes: bool = True
    #: Selection models: the log odds of leaving, and their slope on the last outcome seen.
    hazard_sd: float = 2.5
    #: The MNAR selection model: the slope on the first outcome not seen.
    unseen_mean: float = 0.0
    unseen_sd: float = 1.0
