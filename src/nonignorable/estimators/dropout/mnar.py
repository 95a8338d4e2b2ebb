"""The selection model in which dropout depends on the first missing outcome, and its sampler.

A point lists, for each visit after the first, the regression's level, slopes and log SD; then the
hazard's intercepts, its slope on the last outcome seen, and its slope on the first one unseen.

The data say little about the slope on the unseen outcome, and every other parameter moves with
it. Samplers that update one block at a time crawl along that ridge. The slope can also have a
mode of each sign, so chains also jump by the differences between the places where they settled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.criteria import Fit
from nonignorable.estimators.dropout.hazard import UNSEEN_NODES, UNSEEN_WEIGHTS, Hazard
from nonignorable.estimators.dropout.patterns import seen_at, visits_seen
from nonignorable.estimators.dropout.regressions import Priors, Regression, scatter_of
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.dropout.selection import (
    SelectionArm,
    draw_standardised_mar,
    residual_df,
)
from nonignorable.estimators.jit import inlined_kernel, kernel
from nonignorable.estimators.variates import exp, log

_WARM_UP_WINDOWS = (50, 50, 100, 150)
_ACCEPTANCE = 0.9
_MOST_STEPS = 60


class Target(NamedTuple):
    """One arm's data and priors, in the form that the compiled density takes."""

    #: Standardised outcomes by visit and subject, with those who stayed longest first.
    y: Floats
    #: The factors that convert each standardised visit to the hazard's common scale.
    to_common: Floats
    #: For each visit: the number seen, their means, and their scatter with the prior's added.
    sizes: Floats
    means: Floats
    scatters: Floats
    #: The power of 1/SD in each visit's density: its degrees of freedom, and one per coefficient.
    powers: Floats
    #: The normal priors of the hazard's parameters.
    prior_mean: Floats
    prior_sd: Floats
    #: The quadrature over a missing outcome.
    nodes: Floats
    weights: Floats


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
    points = sample(target, starts, np.cov(guesses), draws // CHAINS, rng).T.copy()

    visits = [mar.visits[0]]
    for visit in range(1, y.shape[1]):
        block = points[regression_start(visit) : regression_start(visit + 1)]
        data = seen_at(target.y.T, visit)
        visits.append(Regression.from_centred(block[0], block[1:-1], np.exp(block[-1]), data))
    hazard = Hazard(points[regression_start(y.shape[1]) : -2], points[-2], points[-1])
    return SelectionArm(visits, hazard)


@kernel
def regression_start(visit: int) -> int:
    return (visit - 1) * (visit + 4) // 2


@inlined_kernel
def log_posterior(point: Floats, target: Target, gradient: Floats) -> float:
    """Return the log density up to a constant, and write its gradient into `gradient`."""
    gradient[:] = 0
    total = 0.0
    for visit in range(1, len(target.y)):
        total += _outcomes(point, target, visit, gradient)
        total += _dropout(point, target, visit, gradient)
    first = len(point) - len(target.prior_sd)
    for k, sd in enumerate(target.prior_sd):
        distance = (point[first + k] - target.prior_mean[k]) / sd
        total -= distance**2 / 2
        gradient[first + k] -= distance / sd
    return total


@inlined_kernel
def _outcomes(point: Floats, target: Target, visit: int, gradient: Floats) -> float:
    level = regression_start(visit)
    slopes, log_sd = level + 1, level + visit + 1
    precision = np.exp(-2 * point[log_sd])
    size, scatters = target.sizes[visit], target.scatters
    offset = point[level] - target.means[visit, visit]
    rss = scatters[visit, visit, visit] + size * offset**2
    for k in range(visit):
        pull = scatters[visit, k, visit]
        for other in range(visit):
            pull -= scatters[visit, k, other] * point[slopes + other]
        rss -= point[slopes + k] * (scatters[visit, k, visit] + pull)
        gradient[slopes + k] += precision * pull
    power = target.powers[visit]
    gradient[level] -= precision * size * offset
    gradient[log_sd] += precision * rss - power
    return -power * point[log_sd] - precision * rss / 2


@inlined_kernel
def _dropout(point: Floats, target: Target, visit: int, gradient: Floats) -> float:
    """Return the log likelihood of who stayed for `visit`, and add its part of the gradient."""
    y, to_common = target.y, target.to_common
    level = regression_start(visit)
    slopes, log_sd = level + 1, level + visit + 1
    intercept = regression_start(len(y)) + visit - 1
    base, sd = point[intercept], np.exp(point[log_sd])
    on_seen = point[-2] * to_common[visit - 1]
    on_unseen = point[-1] * to_common[visit]
    stayed = int(target.sizes[visit])
    at_risk = int(target.sizes[visit - 1])
    previous, current = y[visit - 1], y[visit]
    total = by_base = by_seen = by_unseen = 0.0
    for i in range(stayed):
        inverse = 1 + exp(base + on_seen * previous[i] + on_unseen * current[i])
        pull = 1 / inverse - 1
        total, by_base = total - log(inverse), by_base + pull
        by_seen = by_seen + pull * previous[i]
        by_unseen = by_unseen + pull * current[i]

    # For those who left, the unseen outcome is integrated out.
    left = at_risk - stayed
    previous = previous[stayed:at_risk]
    mean = np.zeros(left)
    chance = np.empty(left)
    pulls = np.empty(left)
    spreads = np.empty(left)
    for k in range(visit):
        earlier = y[k, stayed:at_risk]
        for i in range(left):
            mean[i] += point[slopes + k] * (earlier[i] - target.means[visit, k])
    for i in range(left):
        mean[i] += point[level]
        odds = base + on_seen * previous[i] + on_unseen * mean[i]
        share = 0.0
        pull = 0.0
        spread = 0.0
        for k in range(len(target.nodes)):
            leave = 1 / (1 + exp(-odds - on_unseen * sd * target.nodes[k]))
            share += target.weights[k] * leave
            pull += target.weights[k] * leave * (1 - leave)
            spread += target.weights[k] * leave * (1 - leave) * target.nodes[k]
        chance[i], pulls[i], spreads[i] = share, pull / share, spread / share
    pull = spread = 0.0
    for i in range(left):
        total = total + log(chance[i])
        pull = pull + pulls[i]
        spread = spread + spreads[i]
        by_seen = by_seen + pulls[i] * previous[i]
        by_unseen = by_unseen + pulls[i] * mean[i]
    for k in range(visit):
        earlier, with_earlier = y[k, stayed:at_risk], 0.0
        for i in range(left):
            with_earlier += pulls[i] * earlier[i]
        gradient[slopes + k] += on_unseen * (with_earlier - pull * target.means[visit, k])
    gradient[level] += pull * on_unseen
    gradient[log_sd] += spread * on_unseen * sd
    gradient[intercept] += by_base + pull
    gradient[-2] += by_seen * to_common[visit - 1]
    gradient[-1] += (by_unseen + spread * sd) * to_common[visit]
    return total


def sample(
    target: Target, starts: Floats, covariance: Floats, length: int, rng: np.random.Generator
) -> Floats:
    """Run a chain from each row of `starts`, and return their draws end to end.

    `covariance` is a first guess at the posterior's, which the warm-up improves.
    """
    points = starts.copy()
    steps = np.full(len(starts), 0.2)
    centres = starts[:0]

    def advance(iterations: int, tune: bool) -> Floats:
        root = np.linalg.cholesky(covariance)
        paths = np.empty((len(points), iterations, points.shape[1]))
        for k, path in enumerate(paths):
            steps[k] = _run_chain(target, points[k], root, centres, steps[k], tune, path, rng)
            points[k] = path[-1]
        return paths

    for window in _WARM_UP_WINDOWS:
        paths = advance(window, tune=True)
        weight = 1 / (1 + 3 * len(covariance) / (window * len(paths)))
        within = np.mean([np.cov(path.T) for path in paths], axis=0)
        covariance = weight * within + (1 - weight) * covariance
        if window == _WARM_UP_WINDOWS[-2]:
            centres = paths.mean(axis=1)
    advance(_WARM_UP_WINDOWS[0], tune=True)
    steps[:] = np.median(steps)
    return np.concatenate(advance(length, tune=False))


@kernel
def _run_chain(
    target: Target,
    start: Floats,
    root: Floats,
    centres: Floats,
    step: float,
    tune: bool,
    path: Floats,
    rng: np.random.Generator,
) -> float:
    """Fill `path` with draws, and return the step size."""
    point = start.copy()
    gradient = np.empty(len(start))
    transposed = root.T.copy()
    density = log_posterior(point, target, gradient)
    for iteration in range(len(path)):
        momentum = np.array([rng.standard_normal() for _ in point])
        energy = _kinetic(momentum) - density
        moved = point.copy()
        slope = gradient.copy()
        moved_density = density
        # Varied steps get through narrow places, and varied lengths avoid periodic orbits.
        size = step * (0.5 + rng.random())
        leaps = min(int((1 + 2.5 * rng.random()) / step) + 1, _MOST_STEPS)
        _add_triangular_product(momentum, size / 2, transposed, slope, False)
        for left in range(leaps - 1, -1, -1):
            _add_triangular_product(moved, size, root, momentum, True)
            moved_density = log_posterior(moved, target, slope)
            _add_triangular_product(momentum, size if left else size / 2, transposed, slope, False)
        gain = energy - (_kinetic(momentum) - moved_density)
        acceptance = np.exp(min(gain, 0.0)) if np.isfinite(gain) else 0.0
        if rng.random() < acceptance:
            point, gradient, density = moved, slope, moved_density
        if tune:
            step *= np.exp((acceptance - _ACCEPTANCE) / np.sqrt(1 + iteration))
        for _ in range(len(centres) // 2):
            leap = (
                centres[int(rng.random() * len(centres))]
                - centres[int(rng.random() * len(centres))]
            )
            moved, slope = point + leap, np.empty(len(point))
            moved_density = log_posterior(moved, target, slope)
            if density - moved_density < rng.standard_exponential():
                point, gradient, density = moved, slope, moved_density
        for k in range(len(point)):
            path[iteration, k] = point[k]
    return step


@kernel
def _add_triangular_product(
    total: Floats, factor: float, matrix: Floats, vector: Floats, is_lower: bool
) -> None:
    for row in range(len(total)):
        value = 0.0
        for k in range(0 if is_lower else row, row + 1 if is_lower else len(vector)):
            value += matrix[row, np.uint64(k)] * vector[np.uint64(k)]
        total[row] += factor * value


@kernel
def _kinetic(momentum: Floats) -> float:
    energy = 0.0
    for value in momentum:
        energy += value * value / 2
    return energy
