"""The selection models' logistic regression for dropping out.

The costly part of its likelihood is the sum of log(1 + exp(a + b y)) over the outcomes y.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import blocks_of, visits_seen
from nonignorable.estimators.dropout.regressions import Regression, Units, mean_draw
from nonignorable.estimators.dropout.sampling import StudentT, proposals_for, run_chains
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import exp, log


def normal_quadrature(points: int) -> tuple[Floats, Floats]:
    """Return Gauss-Hermite nodes and weights for an expectation over a standard normal."""
    nodes, weights = hermegauss(points)
    return nodes, weights / weights.sum()


UNSEEN_NODES, UNSEEN_WEIGHTS = normal_quadrature(20)


def expit(log_odds: Floats) -> Floats:
    """Give the chance. SciPy's function would cost every job of the study its import."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


class Hazard(NamedTuple):
    """Draws of the regression for dropping out.

    The log odds of leaving after visit j are intercepts[j] + on_seen Y[j] + on_unseen Y[j+1].
    """

    intercepts: Floats
    on_seen: Floats
    #: The slope on the first missing outcome, which is None when dropout is at random.
    on_unseen: Floats | None = None

    def in_units(self, units: Units) -> "Hazard":
        """Convert from outcomes that were centred and divided by the common scale."""
        on_seen = self.on_seen / units.common_scale
        intercepts = self.intercepts - units.centre[:-1, None] * on_seen
        if self.on_unseen is None:
            return Hazard(intercepts, on_seen)
        on_unseen = self.on_unseen / units.common_scale
        return Hazard(intercepts - units.centre[1:, None] * on_unseen, on_seen, on_unseen)

    def plug_in(self) -> "Hazard":
        on_unseen = None if self.on_unseen is None else mean_draw(self.on_unseen)
        return Hazard(mean_draw(self.intercepts), mean_draw(self.on_seen), on_unseen)

    def log_odds(self, visit: int, current: Floats, following: Floats) -> Floats:
        odds = self.intercepts[visit] + self.on_seen * current
        return odds if self.on_unseen is None else odds + self.on_unseen * following

    def log_likelihood(self, y: Floats, later: Sequence[Regression] = ()) -> Floats:
        """Return the log likelihood of staying or leaving, by subject and draw.

        Under MNAR, the first missing outcome is integrated out over its regression in `later`.
        """
        seen = visits_seen(y)
        total = np.zeros((len(y), len(self.on_seen)))
        for visit in range(len(self.intercepts)):
            stays, leaves = seen > visit + 1, seen == visit + 1
            staying = self.log_odds(visit, y[stays, visit, None], y[stays, visit + 1, None])
            total[stays] -= softplus(staying)
            current = y[leaves, visit, None]
            if self.on_unseen is None:
                total[leaves] -= softplus(-self.log_odds(visit, current, current))
            else:
                centre = self.log_odds(visit, current, later[visit].predict(y[leaves]))
                spread = self.on_unseen * later[visit].sd
                nodes = zip(UNSEEN_NODES, UNSEEN_WEIGHTS, strict=True)
                total[leaves] += np.log(sum(w * expit(centre + spread * z) for z, w in nodes))
        return total

    def deviance(self, y: Floats, later: Sequence[Regression] = ()) -> Floats:
        """Return −2 times that log likelihood, summed over subjects, for each draw."""
        if self.on_unseen is not None:
            return -2 * np.sum([self.log_likelihood(b, later).sum(0) for b in blocks_of(y)], axis=0)
        total = np.zeros(len(self.on_seen))
        for visit, intercept in enumerate(self.intercepts):
            at_risk = y[~np.isnan(y[:, visit])]
            left = at_risk[np.isnan(at_risk[:, visit + 1]), visit]
            total += softplus_sum(
                *map(np.ascontiguousarray, (at_risk[:, visit], intercept, self.on_seen))
            )
            total -= len(left) * intercept + left.sum() * self.on_seen
        return 2 * total


def draw_hazard(y: Floats, prior_sd: float, draws: int, rng: np.random.Generator) -> Hazard:
    """Draw the regression under MAR, by independence Metropolis from a t at the posterior mode."""
    proposal = _laplace_approximation(y, prior_sd)
    points = proposal.draw(proposals_for(draws), rng)
    misfit = Hazard(points[:-1], points[-1]).deviance(y) + (points**2).sum(axis=0) / prior_sd**2
    kept = points[:, run_chains(-misfit / 2 - proposal.log_density(points), rng)]
    return Hazard(np.ascontiguousarray(kept[:-1]), kept[-1].copy())


def _laplace_approximation(y: Floats, prior_sd: float) -> StudentT:
    subject, visit = np.nonzero(~np.isnan(y[:, :-1]))
    design = np.column_stack([np.eye(y.shape[1] - 1)[visit], y[subject, visit]])
    left = np.isnan(y[subject, visit + 1])
    mode = np.zeros(design.shape[1])
    for _ in range(100):
        chance = expit(design @ mode)
        hessian = (design.T * (chance * (1 - chance))) @ design + np.eye(len(mode)) / prior_sd**2
        step = np.linalg.solve(hessian, design.T @ (left - chance) - mode / prior_sd**2)
        # Newton's method can overshoot, so no subject's log odds may move by more than 4.
        movement = np.abs(design @ step).max()
        mode += step / max(movement / 4, 1)
        if movement < 0.01:
            break
    return StudentT(mode, np.linalg.cholesky(hessian))


def softplus(x: Floats) -> Floats:
    """Overwrite `x` with log(1 + exp(x)), several times faster than np.logaddexp does."""
    # An overflow gives the right limit, a likelihood of 0.
    with np.errstate(over="ignore"):
        np.exp(x, out=x)
    x += 1
    return np.log(x, out=x)


@kernel
def softplus_sum(y: Floats, a: Floats, b: Floats) -> Floats:
    """Sum log(1 + exp(a + b y)) over the outcomes `y`, for each draw of `a` and `b`."""
    nodes, weights = _condense(y, b)
    total, terms = np.zeros(len(a)), np.empty(len(a))
    for k in range(len(nodes)):
        node, weight = nodes[k], weights[k]
        # The processor overlaps more of two short loops than of one long one.
        for d in range(len(a)):
            terms[d] = 1 + exp(-abs(a[d] + b[d] * node))
        for d in range(len(a)):
            total[d] += weight * (max(a[d] + b[d] * node, 0.0) + log(terms[d]))
    return total


@kernel
def _condense(y: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Replace the outcomes by fewer, weighted ones that give the same sums to twelve digits.

    The summand is smooth in y, so it equals its Chebyshev interpolant, whose error falls at a rate
    set by the nearest singularity, at distance π / |b| from the real line.
    """
    middle = (y.max() + y.min()) / 2
    radius = (y.max() - y.min()) / 2
    swing = radius * np.abs(b).max()
    count = int(28 / np.arcsinh(np.pi / swing)) + 2 if 1e-9 < swing < 1e3 else len(y)
    if count >= min(len(y), len(b)):
        return y.copy(), np.ones(len(y))
    scaled = (y - middle) / radius
    angles = np.pi * (np.arange(count) + 0.5) / count
    weights = np.full(count, len(y) / count)
    older = np.ones(len(y))
    newer = scaled.copy()
    for degree in range(1, count):
        moment = 0.0
        for i in range(len(y)):
            moment += newer[i]
            older[i], newer[i] = newer[i], 2 * scaled[i] * newer[i] - older[i]
        for k in range(count):
            weights[k] += 2 * moment / count * np.cos(degree * angles[k])
    return middle + radius * np.cos(angles), weights
