"""Means at the last visit, treatment effects, and their dependence on the shift δ."""

import math
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.tipping import first_inclusion
from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.interval import Estimate, posterior_interval


class Estimand(NamedTuple):
    reference: int
    #: The baseline at which every arm's mean is taken; None for no adjustment.
    baseline_mean: float | None
    #: In the mixtures, the unseen outcomes of the arms in `shifted` are moved by `delta`.
    delta: float
    shifted: list[int]
    level: float


class Shifted(NamedTuple):
    """Draws of a quantity that is `at_zero + δ × per_delta`."""

    at_zero: Floats
    per_delta: Floats

    def draws(self, delta: float) -> Floats:
        return self.at_zero + delta * self.per_delta

    def interval(self, delta: float, level: float) -> Estimate:
        return posterior_interval(self.draws(delta), level)

    def minus(self, other: "Shifted") -> "Shifted":
        return Shifted(self.at_zero - other.at_zero, self.per_delta - other.per_delta)

    def tipping_delta(self, level: float, scale: float) -> float:
        """The δ nearest 0 whose interval includes zero; NaN if none within 100 × `scale` does."""
        if not self.per_delta.any():
            return math.nan
        distances = scale * np.append(0, np.geomspace(0.01, 100, 41))
        found = [
            first_inclusion(lambda d: self.interval(d, level)[2:], 0, grid.tolist(), 1e-4 * scale)
            for grid in (distances, -distances)
        ]
        return min((delta for delta in found if not math.isnan(delta)), key=abs, default=math.nan)


def arm_means(fit: Fit, estimand: Estimand) -> list[Shifted]:
    """δ does not carry forward, so it moves the mean by δ × the share unseen at the last visit."""
    means = []
    for index, arm in enumerate(fit.arms):
        mean = arm.final_mean(estimand.baseline_mean)
        unseen = np.zeros_like(mean)
        if isinstance(arm, MixtureArm) and index in estimand.shifted:
            unseen = 1 - arm.shares[-1]
        means.append(Shifted(mean, unseen))
    return means


def effects(fit: Fit, estimand: Estimand) -> dict[int, Shifted]:
    """Each other arm's mean minus the reference arm's."""
    means = arm_means(fit, estimand)
    reference = means[estimand.reference]
    return {arm: m.minus(reference) for arm, m in enumerate(means) if arm != estimand.reference}
