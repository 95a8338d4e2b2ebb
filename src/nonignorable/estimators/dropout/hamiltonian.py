"""This module samples the MNAR selection model by Hamiltonian Monte Carlo.

The data say little about the slope on the unseen outcome, and every other parameter moves with
it. Samplers that update one block at a time crawl along that ridge. The slope can also have a
mode of each sign, so chains also jump by the differences between the places where they settled.
"""

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.mnar_density import Target, log_posterior
from nonignorable.estimators.jit import kernel

_WARM_UP_WINDOWS = (50, 50, 100, 150)
_ACCEPTANCE = 0.9
_MOST_STEPS = 60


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
