"""Fitting pattern-mixture models.

A subject's pattern is the last visit at which it was observed. The first visit's distribution
depends on the pattern, and each later visit is a regression on the earlier ones.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout import gaps, patterns, regressions
from nonignorable.estimators.dropout.criteria import NO_MOMENTS, Fit, with_pattern
from nonignorable.estimators.dropout.gaps import RegressionPrior, draw_across_gaps
from nonignorable.estimators.dropout.regression_draws import (
    UNBOUNDED,
    Bounds,
    draw_regression,
    draw_shared_regression,
)
from nonignorable.estimators.dropout.regressions import LogNormalSd, Priors, Regression
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import dirichlet

Sharing = Literal["nothing", "slopes", "coefficients"]


class MixtureArm(NamedTuple):
    """The posterior draws of one arm's pattern-mixture model, as an `ArmPosterior`."""

    #: The probability of being last seen at each visit.
    shares: Floats
    #: The first visit, within each of those patterns.
    first: Sequence[Regression]
    later: Sequence[Regression]

    def deviance(self, y: Floats) -> Floats:
        total = gaps.outcome_deviance(self.later, y)
        groups = patterns.first_visit_by_pattern(y)
        for share, first, group in zip(self.shares, self.first, groups, strict=True):
            if group.size:
                total += first.deviance(group) - 2 * group.size * np.log(share)
        return total

    def log_likelihood(self, y: Floats) -> Floats:
        total = gaps.outcome_log_likelihood(self.later, y)
        pattern = patterns.visits_seen(y) - 1
        for k in np.unique(pattern):
            rows = pattern == k
            total[rows] += np.log(self.shares[k]) + self.first[k].log_likelihood(y[rows])
        return total

    def plug_in(self) -> "MixtureArm":
        return MixtureArm(
            regressions.mean_draw(self.shares),
            [regression.plug_in() for regression in self.first],
            [regression.plug_in() for regression in self.later],
        )

    def simulate(self, rng: np.random.Generator) -> Floats:
        visits, draws = self.shares.shape
        pattern = (rng.random(draws) > self.shares.cumsum(axis=0)[:-1]).sum(axis=0)
        means, sds = (values[pattern, np.arange(draws)] for values in self._first_visit())
        y = regressions.simulate_visits(rng.normal(means, sds), self.later, rng).T
        return np.where(np.arange(visits) <= pattern[:, None], y, np.nan)

    def summary_moments(self) -> Floats:
        offset, gain, variance = regressions.given_first(self.later)
        return _closed_forms(self.shares, *self._first_visit(), offset, gain.copy(), variance)

    def final_mean(self, first_visit: float | None = None) -> Floats:
        """Return the mean at the last visit, with the dropouts' visits missing at random."""
        offset, gain, _ = regressions.given_first(self.later)
        overall = (self.shares * self._first_visit()[0]).sum(axis=0)
        return offset[-1] + gain[-1] * (overall if first_visit is None else first_visit)

    def parameters(self) -> dict[str, Floats]:
        named = {}
        for pattern, (share, first) in enumerate(zip(self.shares, self.first, strict=True), 1):
            named[f"share_pattern_{pattern}"] = share
            named[f"mean_1_pattern_{pattern}"] = first.intercept
            named[f"sd_1_pattern_{pattern}"] = first.sd
        return named | regressions.named_parameters(self.later)

    def _first_visit(self) -> tuple[Floats, Floats]:
        return np.array([r.intercept for r in self.first]), np.array([r.sd for r in self.first])


def fit_mixture(
    arms: Sequence[Floats],
    priors: Priors,
    draws: int,
    rng: np.random.Generator,
    shared: Sharing = "nothing",
    log_ratios: Sequence[Bounds] = (),
) -> Fit:
    """Fit the model.

    `shared` says what the arms' regressions of later visits have in common.

    `log_ratios` may confine, for each of those visits, the ratio of the arms' residual variances.
    """
    standard = [priors.units.standardise(y) for y in arms]
    if any(map(patterns.has_gaps, arms)):
        chains = draw_across_gaps(standard, _prior_of(priors, shared), draws, rng)
        sequences = [sequence[1:] for sequence in chains]
        sampled = [row for arm in sequences for row in regressions.named_parameters(arm).values()]
    else:
        sequences, sampled = _draw_later_visits(standard, priors, draws, rng, shared, log_ratios)

    posteriors = []
    for y, sequence in zip(standard, sequences, strict=True):
        later = [regression.in_units(priors.units) for regression in sequence]
        groups = patterns.first_visit_by_pattern(y)
        shares = dirichlet(rng, [group.size + priors.pattern_weight for group in groups], draws)
        first = [
            draw_regression(group, priors.pattern_mean_sd, priors.pattern_sd, draws, rng)
            for group in groups
        ]
        first = [regression.in_units(priors.units) for regression in first]
        posteriors.append(MixtureArm(shares, first, later))
    return Fit(posteriors, sampled)


def _draw_later_visits(
    arms: Sequence[Floats],
    priors: Priors,
    draws: int,
    rng: np.random.Generator,
    shared: Sharing,
    log_ratios: Sequence[Bounds],
) -> tuple[list[list[Regression]], list[Floats]]:
    """Give each arm's regressions without gaps, and any parameters drawn by a Markov chain."""
    settings = (priors.coefficient_sd, priors.residual_sd, draws, rng, priors.scale_free_slopes)
    by_visit, sampled = [], []
    for visit in range(1, arms[0].shape[1]):
        groups = [patterns.seen_at(y, visit) for y in arms]
        if shared == "nothing" or len(arms) == 1:
            by_visit.append([draw_regression(group, *settings) for group in groups])
            continue
        bounds = log_ratios[visit - 1] if log_ratios else UNBOUNDED
        by_arm, chains = draw_shared_regression(groups, shared == "coefficients", *settings, bounds)
        by_visit.append(by_arm)
        sampled.extend(chains)
    return list(map(list, zip(*by_visit, strict=True))), sampled


def _prior_of(priors: Priors, shared: Sharing) -> RegressionPrior:
    sd = priors.residual_sd
    if shared == "coefficients" or not isinstance(sd, LogNormalSd) or not priors.scale_free_slopes:
        raise NotImplementedError("Gaps need the library's models and priors.")
    return RegressionPrior(
        priors.coefficient_sd**-2, float(np.log(sd.median)), sd.spread**-2, shared == "slopes"
    )


@kernel
def _closed_forms(
    shares: Floats, means: Floats, sds: Floats, offset: Floats, gain: Floats, variance: Floats
) -> Floats:
    visits, draws = shares.shape
    totals = NO_MOMENTS
    for k in range(visits):
        for draw in range(draws):
            mean, first_variance = means[k, draw], sds[k, draw] ** 2
            on_first = gain[k, draw] - (k > 0)
            totals = with_pattern(
                totals,
                shares[k, draw] / draws,
                k == visits - 1,
                mean,
                first_variance,
                offset[k, draw] + on_first * mean,
                variance[k, draw] + on_first**2 * first_variance,
            )
    return np.array(totals).reshape(2, 4)
