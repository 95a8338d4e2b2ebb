"""This module computes the posterior predictive loss (Daniels, Chatterjee and Wang 2012)."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.posterior import ArmPosterior, Fit
from nonignorable.estimators.dropout.summaries import SUMMARIES, Summary

SIMULATED_SUBJECTS = 200_000


class Loss(NamedTuple):
    """Hold the two parts of the loss.

    Each is a mean over the subjects of an arm, summed over arms.
    """

    #: The squared distance of the observed T from its predictive mean.
    gof: float
    #: The predictive variance of T.
    complexity: float

    def criterion(self, k: float = math.inf) -> float:
        return self.complexity + (1 if math.isinf(k) else k / (k + 1)) * self.gof


def predictive_loss(
    fit: Fit,
    arms: Sequence[Floats],
    rng: np.random.Generator,
    summaries: Mapping[str, Summary] = SUMMARIES,
) -> dict[str, Loss]:
    """Compute the loss of each summary: exactly where the model allows, and else by simulation."""
    moments = []
    for posterior in fit.arms:
        exact = posterior.summary_moments() if summaries is SUMMARIES else None
        if exact is None:
            subjects = simulate_subjects(posterior, SIMULATED_SUBJECTS, rng)
            moments.append(moments_of(subjects, summaries))
        else:
            moments.append((exact[0], exact[1] - exact[0] ** 2))
    return loss_from_moments(moments, arms, summaries)


def moments_of(
    subjects: Floats, summaries: Mapping[str, Summary] = SUMMARIES
) -> tuple[Floats, Floats]:
    """Give the mean and the variance of each summary over simulated subjects."""
    values = np.array([summary(subjects) for summary in summaries.values()])
    return values.mean(axis=1), values.var(axis=1)


def loss_from_moments(
    moments: Sequence[tuple[Floats, Floats]],
    arms: Sequence[Floats],
    summaries: Mapping[str, Summary] = SUMMARIES,
) -> dict[str, Loss]:
    """Compute the losses from each arm's predictive mean and variance of each summary."""
    gof = np.zeros(len(summaries))
    complexity = np.zeros(len(summaries))
    for (mean, variance), y in zip(moments, arms, strict=True):
        observed = np.array([summary(y) for summary in summaries.values()])
        gof += ((observed - mean[:, None]) ** 2).mean(axis=1)
        complexity += variance
    parts = zip(summaries, gof.tolist(), complexity.tolist(), strict=True)
    return {name: Loss(misfit, spread) for name, misfit, spread in parts}


def simulate_subjects(posterior: ArmPosterior, at_least: int, rng: np.random.Generator) -> Floats:
    """Simulate new subjects from the posterior, the same number from every draw."""
    batches = [posterior.simulate(rng)]
    while len(batches) * len(batches[0]) < at_least:
        batches.append(posterior.simulate(rng))
    return np.concatenate(batches)
