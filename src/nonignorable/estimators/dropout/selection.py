"""Fitting selection models, which have normal outcomes and a logistic model of dropout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout import gaps, regressions
from nonignorable.estimators.dropout.criteria import NO_MOMENTS, Fit, with_pattern
from nonignorable.estimators.dropout.gaps import RegressionPrior, draw_across_gaps
from nonignorable.estimators.dropout.hazard import Hazard, draw_hazard, normal_quadrature
from nonignorable.estimators.dropout.patterns import has_gaps, seen_at
from nonignorable.estimators.dropout.regressions import Priors, Regression, Units, draw_conjugate
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import exp

_QUADRATURE = normal_quadrature(10)


class SelectionArm(NamedTuple):
    """The posterior draws of one arm's selection model, as an `ArmPosterior`."""

    #: Each visit's regression on the earlier ones; together, a multivariate normal.
    visits: Sequence[Regression]
    hazard: Hazard

    def in_units(self, units: Units) -> "SelectionArm":
        return SelectionArm([r.in_units(units) for r in self.visits], self.hazard.in_units(units))

    def deviance(self, y: Floats) -> Floats:
        outcomes = gaps.outcome_deviance(self.visits, y)
        return outcomes + self.hazard.deviance(
            gaps.with_expected_gaps(y, self.visits), self.visits[1:]
        )

    def log_likelihood(self, y: Floats) -> Floats:
        outcomes = gaps.outcome_log_likelihood(self.visits, y)
        return outcomes + self.hazard.log_likelihood(
            gaps.with_expected_gaps(y, self.visits), self.visits[1:]
        )

    def means(self) -> Floats:
        """Return the mean outcome, by visit and draw."""
        offset, gain, _ = regressions.given_first(self.visits[1:])
        return offset + gain * self.visits[0].intercept

    def plug_in(self) -> "SelectionArm":
        """Return one draw, at the posterior means of the mean vector, precision matrix
        and hazard.
        """
        precision = np.zeros((len(self.visits), len(self.visits)))
        for visit, regression in enumerate(self.visits):
            row = np.vstack([-regression.slopes, np.ones_like(regression.sd)]) / regression.sd
            precision[: visit + 1, : visit + 1] += row @ row.T / len(regression.sd)
        visits = regressions_of_normal(self.means().mean(axis=1), np.linalg.inv(precision))
        return SelectionArm(visits, self.hazard.plug_in())

    def simulate(self, rng: np.random.Generator) -> Floats:
        """Simulate a new subject for each draw, with dropout."""
        first = rng.normal(self.visits[0].intercept, self.visits[0].sd)
        y = regressions.simulate_visits(first, self.visits[1:], rng)
        gone = np.zeros(y.shape, dtype=bool)
        for visit in range(len(y) - 1):
            odds = self.hazard.log_odds(visit, y[visit], y[visit + 1])
            gone[visit + 1] = gone[visit] | (rng.logistic(size=len(odds)) < odds)
        return np.where(gone, np.nan, y).T

    def summary_moments(self) -> Floats | None:
        if len(self.visits) != 3 or self.hazard.on_unseen is not None:
            return None
        rows = [np.vstack([r.intercept, r.slopes, r.sd]) for r in self.visits]
        parameters = np.vstack([*rows, self.hazard.intercepts, self.hazard.on_seen])
        return _three_visit_moments(parameters, *_QUADRATURE)

    def final_mean(self, first_visit: float | None = None) -> Floats:
        offset, gain, _ = regressions.given_first(self.visits[1:])
        first = self.visits[0].intercept if first_visit is None else first_visit
        return offset[-1] + gain[-1] * first

    def parameters(self) -> dict[str, Floats]:
        """Return the draws of each parameter, by name."""
        named = {"mean_1": self.visits[0].intercept, "sd_1": self.visits[0].sd}
        named |= regressions.named_parameters(self.visits[1:])
        for visit, intercept in enumerate(self.hazard.intercepts, start=1):
            named[f"leave_after_{visit}"] = intercept
        named["leave_on_seen"] = self.hazard.on_seen
        if self.hazard.on_unseen is not None:
            named["leave_on_unseen"] = self.hazard.on_unseen
        return named


def regressions_of_normal(mean: Floats, covariance: Floats) -> list[Regression]:
    """Write a multivariate normal as a single draw of each visit's regression on the
    earlier ones.
    """
    result = []
    for j in range(len(mean)):
        slopes = np.linalg.solve(covariance[:j, :j], covariance[:j, j : j + 1])
        sd = np.sqrt(covariance[j, j] - covariance[j, :j] @ slopes)
        result.append(Regression(mean[j] - mean[:j] @ slopes, slopes, sd))
    return result


def fit_selection_mar(
    arms: Sequence[Floats], priors: Priors, draws: int, rng: np.random.Generator
) -> Fit:
    """Fit the selection model in which dropout is at random."""
    posteriors = [draw_standardised_mar(y, priors, draws, rng).in_units(priors.units) for y in arms]
    sampled = [row for arm in posteriors for row in (*arm.hazard.intercepts, arm.hazard.on_seen)]
    for arm, y in zip(posteriors, arms, strict=True):
        if has_gaps(y):
            sampled += regressions.named_parameters(arm.visits[1:]).values()
    return Fit(posteriors, sampled)


def draw_standardised_mar(
    y: Floats, priors: Priors, draws: int, rng: np.random.Generator
) -> SelectionArm:
    """Draw one arm's posterior under MAR, in the priors' units.

    A subject stayed through a gap, and the hazard takes the outcome there at its expected value.
    """
    units = priors.units
    standard = units.standardise(y)
    if has_gaps(y):
        (visits,) = draw_across_gaps([standard], RegressionPrior(0.0, 0.0, 0.0, False), draws, rng)
        y = units.centre + units.scale * gaps.with_expected_gaps(standard, visits)
    else:
        # A Wishart prior then makes each visit's regression conjugate.
        groups = [seen_at(standard, visit) for visit in range(y.shape[1])]
        ridge = priors.wishart_scale
        visits = [draw_conjugate(g, residual_df(g, priors), ridge, draws, rng) for g in groups]
    hazard = draw_hazard((y - units.centre) / units.common_scale, priors.hazard_sd, draws, rng)
    return SelectionArm(visits, hazard)


def residual_df(data: Group, priors: Priors) -> float:
    """Return the degrees of freedom of the last column's variance, given the other columns."""
    return float(data.size - 1 if priors.scale_free_slopes else data.size + len(data.mean) - 1)


@kernel
def _three_visit_moments(parameters: Floats, nodes: Floats, weights: Floats) -> Floats:
    """Compute the moments of T1 to T4 by quadrature over the first two of three visits.

    The third is integrated in closed form.
    """
    totals, p, draws = NO_MOMENTS, parameters, parameters.shape[1]
    mu1 = p[0]
    sd1 = p[1]
    a2 = p[2]
    b21 = p[3]
    sd2 = p[4]
    a3 = p[5]
    b31 = p[6]
    b32 = p[7]
    sd3, psi1, psi2, on_seen = p[8], p[9], p[10], p[11]
    firsts, seconds = np.empty(draws), np.empty(draws)
    reach, stays = np.empty(draws), np.empty(draws)
    for i in range(len(nodes)):
        for d in range(draws):
            y1 = firsts[d] = mu1[d] + sd1[d] * nodes[i]
            reach[d] = weights[i] / (1 + exp(psi1[d] + on_seen[d] * y1))
            totals = with_pattern(totals, weights[i] - reach[d], False, y1, 0.0, y1, 0.0)
        for k in range(len(nodes)):
            node, weight = nodes[k], weights[k]
            for d in range(draws):
                seconds[d] = a2[d] + b21[d] * firsts[d] + sd2[d] * node
            for d in range(draws):
                stays[d] = 1 / (1 + exp(psi2[d] + on_seen[d] * seconds[d]))
            for d in range(draws):
                y1, y2, share = firsts[d], seconds[d], reach[d] * weight
                staying = share * stays[d]
                totals = with_pattern(totals, share - staying, False, y1, 0.0, y2 - y1, 0.0)
                change = a3[d] + (b31[d] - 1) * y1 + b32[d] * y2
                totals = with_pattern(totals, staying, True, y1, 0.0, change, sd3[d] ** 2)
    return np.array(totals).reshape(2, 4) / draws
