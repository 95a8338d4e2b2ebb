"""This module estimates what a cluster's rows share beyond their proxy, for imputations
to carry.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers

_MOST_CORRELATION = 0.9


class ClusterEffects(NamedTuple):
    """Hold the posterior of each cluster's random intercept, in units of the residual SD."""

    #: The share of the residual variance that lies between clusters.
    correlation: float
    mean: Floats
    sd: Floats

    @classmethod
    def of(
        cls, score: Floats, curvature: Floats, weights: Floats, cluster: Integers, count: int
    ) -> Self:
        """Estimate the effects from each respondent's two derivatives of the log likelihood."""
        score_sum, score_squares, information, information_squares = (
            np.bincount(cluster, (weights * values) ** power, count)
            for values in (score, curvature)
            for power in (1, 2)
        )
        # Moments of the pairs of different rows within clusters.
        pairs = (information**2 - information_squares).sum()
        between = (score_sum**2 - score_squares).sum() / pairs if pairs > 1e-9 else 0.0
        between = float(np.clip(between, 0, _MOST_CORRELATION))
        noise = (1 - between) * np.bincount(cluster, weights**2 * curvature, count)
        gain = between * information / np.maximum(between * information**2 + noise, 1e-300)
        return cls(between, gain * score_sum, np.sqrt(between * (1 - gain * information)))

    def standard_errors(self, cluster: Integers, rng: np.random.Generator) -> Floats:
        """Draw an error of variance about 1 for each row, part of which is its cluster's effect."""
        effects = rng.normal(self.mean, self.sd)[cluster]
        return effects - effects.mean() + rng.normal(0, np.sqrt(1 - self.correlation), len(cluster))
