"""This module fits a probit regression by weighted maximum likelihood, and draws its posterior."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import log_ndtr

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import normals, normals_above

_NEWTON_STEPS = 100
#: Less information than this, per row and in any direction, means that no maximum exists.
_NO_INFORMATION = 1e-8


class SeparationError(ArithmeticError):
    """Report that the likelihood rises for ever as the slopes move in `direction`."""

    def __init__(self, direction: Floats, slopes: Floats) -> None:
        super().__init__("The covariates separate the outcome.")
        self.direction = direction
        #: Where the search stopped.
        self.slopes = slopes


class Probit(NamedTuple):
    """Hold a probit regression's ML fit."""

    #: The intercept comes first.
    coefficients: Floats
    #: How the slopes move with each row's weight.
    influence: Floats


class LatentDraws(NamedTuple):
    """Hold each pass's slopes, and the latent outcome's mean, variance and covariance with X."""

    slopes: Floats
    mean: Floats
    variance: Floats
    covariance: Floats


def derivatives(predictor: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Differentiate each row's log likelihood by its linear predictor.

    The results are the first derivative, and minus the second.
    """
    sign = 2 * y - 1
    score = sign * np.exp(-(predictor**2) / 2 - log_ndtr(sign * predictor)) / np.sqrt(2 * np.pi)
    return score, score * (score + predictor)


def weak_prior(z: Floats) -> Floats:
    """Give precisions for the intercept and slopes, under which every slope is finite.

    The change across a column's two values, or else across two SDs, has the prior N(0, 1.5²).
    """
    is_binary = ((z == z.min(axis=0)) | (z == z.max(axis=0))).all(axis=0)
    return np.append(0, np.where(is_binary, np.ptp(z, axis=0), 2 * z.std(axis=0)) / 1.5) ** 2


def fit_probit(
    z: Floats,
    y: Floats,
    weights: Floats,
    start: Floats | None = None,
    precisions: Floats | float = 0.0,
) -> Probit:
    """Find the posterior's mode by Newton's method, from the coefficients `start` or from zero."""
    design = np.column_stack([np.ones(len(y)), z])
    gram = (design.T * weights) @ design
    step = coefficients = np.zeros(design.shape[1]) if start is None else start
    for _ in range(_NEWTON_STEPS):
        score, curvature = derivatives(design @ coefficients, y)
        information = (design.T * (weights * curvature)) @ design + precisions * np.eye(len(gram))
        if eigvalsh(information, gram)[0] < _NO_INFORMATION:
            break
        step = np.linalg.solve(information, (weights * score) @ design - precisions * coefficients)
        coefficients = coefficients + step
        if np.abs(design @ step).max() < 1e-7:
            return Probit(coefficients, score[:, None] * design @ np.linalg.inv(information)[:, 1:])
    raise SeparationError(step[1:], coefficients[1:])


def draw_latents(
    z: Floats,
    y: Floats,
    weights: Floats,
    start: Floats,
    passes: int,
    state: Integers,
    precisions: Floats | float = 0.0,
) -> LatentDraws:
    """Run Albert and Chib's sampler from the coefficients `start`. The prior's mean is 0."""
    design = np.vstack([np.ones(len(y)), z.T])
    precision = (design * weights) @ design.T + precisions * np.eye(len(design))
    root = np.linalg.inv(np.linalg.cholesky(precision))
    drawn, totals, squares = _chain(design, 2 * y - 1, weights, root, start.copy(), passes, state)
    size, slopes = weights.sum(), drawn[:, 1:]
    mean = totals[:, 0] / size
    with_z = (totals[:, 1:] - np.outer(mean, weights @ z)) / size
    return LatentDraws(slopes, mean, squares / size - mean**2, (with_z * slopes).sum(axis=1))


@kernel
def _chain(
    design: Floats,
    signs: Floats,
    weights: Floats,
    root: Floats,
    current: Floats,
    passes: int,
    state: Integers,
) -> tuple[Floats, Floats, Floats]:
    """Return each pass's coefficients, and the latent outcome's sums of products and of squares."""
    width, rows = design.shape
    drawn = np.empty((passes, width))
    totals = np.zeros((passes, width))
    squares = np.zeros(passes)
    bounds = np.empty(rows)
    for k in range(passes):
        bounds[:] = 0
        for j in range(width):
            column, coefficient = design[j], current[j]
            for i in range(rows):
                bounds[i] -= coefficient * column[i] * signs[i]
        weighted, square = normals_above(state, bounds), 0.0
        for i in range(rows):
            latent = signs[i] * (weighted[i] - bounds[i])
            weighted[i] = weights[i] * latent
            square += weighted[i] * latent
        squares[k], whitened = square, normals(state, width)
        for j in range(width):
            column, total = design[j], 0.0
            for i in range(rows):
                total += column[i] * weighted[i]
            totals[k, j] = total
            for later in range(j, width):
                whitened[later] += root[later, j] * total
        for j in range(width):
            total = 0.0
            for later in range(j, width):
                total += root[later, j] * whitened[later]
            drawn[k, j] = current[j] = total
    return drawn, totals, squares
