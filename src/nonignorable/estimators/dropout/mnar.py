"""This module fits the selection model in which dropout also depends on the first
missing outcome.
"""

from collections.abc import Sequence

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout import hamiltonian
from nonignorable.estimators.dropout.hazard import UNSEEN_NODES, UNSEEN_WEIGHTS, Hazard
from nonignorable.estimators.dropout.metropolis import CHAINS
from nonignorable.estimators.dropout.mnar_density import Target, regression_start
from nonignorable.estimators.dropout.patterns import seen_at, visits_seen
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.estimators.dropout.regressions import Regression, scatter_of
from nonignorable.estimators.dropout.selection import (
    SelectionArm,
    draw_standardised_mar,
    residual_df,
)


def fit_selection_mnar(
    arms: Sequence[Floats], priors: Priors, draws: int, rng: np.random.Generator
) -> Fit:
    posteriors = [_draw_arm(y, priors, draws, rng).in_units(priors.units) for y in arms]
    return Fit(posteriors, [row for arm in posteriors for row in arm.parameters().values()])


def build_target(y: Floats, priors: Priors) -> Target:
    """Gather what the log posterior needs of one arm's data and priors."""
    units, visits = priors.units, y.shape[1]
    standard = units.standardise(y)
    sizes = np.zeros(visits)
    means = np.zeros((visits,) * 2)
    scatters = np.zeros((visits,) * 3)
    powers = np.zeros(visits)
    for j in range(visits):
        group = seen_at(standard, j)
        sizes[j], means[j, : j + 1] = group.size, group.mean
        powers[j] = residual_df(group, priors) + j + 1
        scatters[j, : j + 1, : j + 1] = scatter_of(group, priors.wishart_scale)
    return Target(
        standard[np.argsort(-visits_seen(y), kind="stable")].T.copy(),
        units.scale / units.common_scale,
        sizes,
        means,
        scatters,
        powers,
        prior_mean=np.append(np.zeros(visits), priors.unseen_mean),
        prior_sd=np.append(np.full(visits, priors.hazard_sd), priors.unseen_sd),
        nodes=UNSEEN_NODES,
        weights=UNSEEN_WEIGHTS,
    )


def _draw_arm(y: Floats, priors: Priors, draws: int, rng: np.random.Generator) -> SelectionArm:
    """Draw one arm's posterior.

    The MAR posterior gives the starting points, the first metric, and the first visit's parameters.
    """
    target = build_target(y, priors)
    mar = draw_standardised_mar(y, priors, draws, rng)
    rows: list[Floats] = []
    for visit, regression in enumerate(mar.visits[1:], start=1):
        level = regression.intercept + target.means[visit, :visit] @ regression.slopes
        rows += [level, *regression.slopes, np.log(regression.sd)]
    spread = min(priors.unseen_sd, 1)
    unseen = rng.normal(priors.unseen_mean, spread, draws)
    guesses = np.array([*rows, *mar.hazard.intercepts, mar.hazard.on_seen, unseen])
    starts = guesses[:, :: draws // CHAINS].T.copy()
    starts[:, -1] = priors.unseen_mean + spread * np.linspace(-2, 2, CHAINS)
    points = hamiltonian.sample(target, starts, np.cov(guesses), draws // CHAINS, rng).T.copy()

    visits = [mar.visits[0]]
    for visit in range(1, y.shape[1]):
        block = points[regression_start(visit) : regression_start(visit + 1)]
        data = seen_at(target.y.T, visit)
        visits.append(Regression.from_centred(block[0], block[1:-1], np.exp(block[-1]), data))
    hazard = Hazard(points[regression_start(y.shape[1]) : -2], points[-2], points[-1])
    return SelectionArm(visits, hazard)
