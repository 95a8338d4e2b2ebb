"""This module computes each arm's mean at the last visit, and the treatment effects.

Both depend on δ, the amount that is added to the missing outcomes of dropouts.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nonignorable.analysis.tipping import tipping_shift
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.interval import Estimate, posterior_interval

#: The Monte Carlo error that a tipping point should have, as a share of itself.
_TIPPING_PRECISION = 0.015


class Estimand(NamedTuple):
    """Describe the means and effects that are wanted from every model."""

    reference: int
    #: The baseline at which every arm's mean is taken; None for no adjustment.
    baseline_mean: float | None
    #: This is subtracted from every mean, so that an outcome given as a change is reported as one.
    offset: float
    #: In the mixtures, the missing outcomes of the arms in `shifted` are moved by `delta`.
    delta: float
    shifted: list[int]
    level: float


class Shifted(NamedTuple):
    """Hold draws of a quantity that is `at_zero + δ × per_delta`."""

    at_zero: Floats
    per_delta: Floats

    def draws(self, delta: float) -> Floats:
        return self.at_zero + delta * self.per_delta

    def interval(self, delta: float, level: float) -> Estimate:
        return posterior_interval(self.draws(delta), level)

    def minus(self, other: "Shifted") -> "Shifted":
        return Shifted(self.at_zero - other.at_zero, self.per_delta - other.per_delta)

    def tipping_delta(self, level: float, scale: float) -> float:
        if not self.per_delta.any():
            return math.nan
        # Only one direction moves the interval towards zero.
        direction = -np.median(self.at_zero) * self.per_delta.mean()
        return tipping_shift(lambda d: self.interval(d, level)[2:], direction, scale)

    def tipping_error(self, delta: float, level: float, efficiency: float) -> float:
        """Return the Monte Carlo error of a tipping point at `delta`, as that of a
        normal quantile.
        """
        if not abs(delta) > 0:
            return delta
        tail = (1 - level) / 2
        density = math.exp(-(ndtri(tail) ** 2) / 2) / math.sqrt(2 * math.pi)
        of_quantile = math.sqrt(tail * (1 - tail) / (efficiency * len(self.at_zero))) / density
        return of_quantile * self.draws(delta).std() / abs(self.per_delta.mean())


def arm_means(fit: Fit, estimand: Estimand) -> list[Shifted]:
    """Return each arm's mean at the last visit, as a function of δ.

    The shift does not carry forward, so it moves a mean by δ times the share missing at that visit.
    """
    means = []
    for index, arm in enumerate(fit.arms):
        mean = arm.final_mean(estimand.baseline_mean) - estimand.offset
        unseen = np.zeros_like(mean)
        if isinstance(arm, MixtureArm) and index in estimand.shifted:
            unseen = 1 - arm.shares[-1]
        means.append(Shifted(mean, unseen))
    return means


def contrasts(means: list[Shifted], estimand: Estimand) -> dict[int, Shifted]:
    """Return each other arm's mean minus the reference arm's, by the arm's index."""
    reference = means[estimand.reference]
    return {arm: m.minus(reference) for arm, m in enumerate(means) if arm != estimand.reference}


def draws_for_tipping(
    means: list[Shifted], estimand: Estimand, scale: float, efficiency: float
) -> float:
    """Return the number of draws that would make every tipping point stable."""
    factors = [1.0]
    for effect in contrasts(means, estimand).values():
        delta = effect.tipping_delta(estimand.level, scale)
        if abs(delta) > 0:
            error = effect.tipping_error(delta, estimand.level, efficiency)
            factors.append((error / (_TIPPING_PRECISION * delta)) ** 2)
    return len(means[0].at_zero) * max(factors)
