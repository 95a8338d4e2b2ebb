"""Completing a data set from the nearest respondents, with its clusters' effects."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.shape import normal_scores

#: The number of neighbours. With fewer, their Bayesian bootstrap would understate the variance by
#: over a twentieth.
_NEIGHBOURS = 40
#: An outcome that this share of the respondents has, such as 0 or a top code, is never moved.
_HEAP = 0.02
#: The steepest tilt, per normal score. A steeper one would leave few donors, so a shift does the
#: rest.
_STEEPEST = 4.0
_MOST_CORRELATION = 0.9


class Neighbours(NamedTuple):
    """For each nonrespondent, a window on the respondents in the order of their proxy."""

    order: Integers
    start: Integers
    end: Integers

    @classmethod
    def of(cls, seen: Floats, unseen: Floats) -> Self:
        """Take both groups' proxies. Respondents who are tied are in a window all or not at all."""
        order = np.argsort(seen, kind="stable")
        x, count = seen[order], min(_NEIGHBOURS, len(seen))
        middle = (np.searchsorted(x, unseen) + np.searchsorted(x, unseen, "right")) // 2
        first = np.clip(middle - count // 2, 0, len(x) - count)
        ends = np.searchsorted(x, x[first]), np.searchsorted(x, x[first + count - 1], "right")
        return cls(order, *ends)

    def draw(self, weights: Floats, uniforms: Floats) -> Integers:
        """Choose respondents by their weights. `uniforms` has a row for each window."""
        totals = np.append(0, weights[self.order].cumsum())
        start, end = self.start[:, None], self.end[:, None]
        targets = totals[start] + uniforms * (totals[end] - totals[start])
        return self.order[np.clip(np.searchsorted(totals, targets, "right") - 1, start, end - 1)]


class Outcomes(NamedTuple):
    """The values that respondents have, and those that an imputation may take."""

    #: Each respondent's outcome, its normal score, and whether many share it.
    y: Floats
    scores: Floats
    is_heap: Mask
    #: The distinct outcomes, in order; and the limits, which lie at or beyond their ends.
    distinct: Floats
    bounds: tuple[float, float]

    @classmethod
    def of(cls, y: Floats, bounds: tuple[float, float] | None) -> Self:
        """Describe the respondents' outcomes. Without `bounds`, the limits are their range."""
        distinct, places, counts = np.unique(y, return_inverse=True, return_counts=True)
        is_heap = counts >= max(_HEAP * len(y), 3)
        return cls(y, normal_scores(y), is_heap[places], distinct, bounds or (y.min(), y.max()))

    def nearest(self, values: Floats) -> Floats:
        """Give the nearest outcome that was seen or, beyond them all, keep to the limits."""
        inside = (self.distinct[0] <= values) & (values <= self.distinct[-1])
        places = np.searchsorted((self.distinct[1:] + self.distinct[:-1]) / 2, values)
        return np.where(inside, self.distinct[places], np.clip(values, *self.bounds))


def matched_to_mean(
    outcomes: Outcomes,
    donors: Integers,
    curve: tuple[Floats, Floats],
    ranks: Floats,
    weights: Floats,
    mean: float,
) -> Floats:
    """Give each nonrespondent the outcome of one of its `donors`, so that their mean is `mean`.

    A donor's outcome is first moved along the `curve`, which has the expected outcomes of the
    respondents and of the nonrespondents. The donors' chances are tilted exponentially in their
    normal scores, as they would be if response depended on the outcome. Each nonrespondent then
    takes the quantile of its donors that `ranks` gives it.
    """
    moves = np.where(outcomes.is_heap[donors], 0, curve[1][:, None] - curve[0][donors])
    values = outcomes.y[donors] + moves
    order = np.argsort(values, axis=1, kind="stable")
    rows = np.arange(len(donors))
    values = values[rows[:, None], order]
    scores = outcomes.scores[donors[rows[:, None], order]]

    @cache
    def imputed(push: float) -> Floats:
        tilt = np.clip(push, -_STEEPEST, _STEEPEST)
        totals = np.exp(tilt * scores).cumsum(axis=1)
        chosen = (totals < ranks[:, None] * totals[:, -1:]).sum(axis=1)
        return outcomes.nearest(values[rows, chosen] + (push - tilt) * outcomes.y.std())

    # A twentieth of the chance variation in such a mean is near enough.
    tolerance = 0.05 * outcomes.y.std() / np.sqrt(len(rows))

    @cache
    def excess(push: float) -> float:
        miss = float(np.average(imputed(push), weights=weights)) - mean
        return miss if abs(miss) > tolerance else 0.0

    reach = np.copysign(1, -excess(0))
    while excess(0) and np.sign(excess(reach)) == -np.sign(reach):
        if abs(reach) > 100:
            return imputed(reach)
        reach *= 4
    return imputed(brentq(excess, 0, reach, xtol=1e-3))


class ClusterEffects(NamedTuple):
    """The posterior of each cluster's random intercept, in units of the residual SD."""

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
