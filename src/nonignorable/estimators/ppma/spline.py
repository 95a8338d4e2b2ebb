"""The Bayesian penalized linear spline, by Gibbs sampling."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.variates import chi_squares, exponentials, normals, state_from


class Smoother(NamedTuple):
    knots: int
    #: Shape and scale of the inverse-gamma priors on both variances.
    prior: float = 1e-5


class Chain(NamedTuple):
    """The sampler discards `burn_in` iterations, then keeps `kept`, one in every `thin`."""

    burn_in: int
    thin: int
    kept: int


class SplineDraws(NamedTuple):
    """For each draw, a line on each segment between equally spaced knots, and the residual SD."""

    origin: float
    spacing: float
    intercepts: Floats
    slopes: Floats
    sd: Floats


def fit_spline(
    u: Floats, v: Floats, smoother: Smoother, chain: Chain, rng: np.random.Generator
) -> SplineDraws:
    """Draw from the posterior of the regression of `v` on `u`.

    The line is projected out and the knot columns are rotated to be orthogonal, once. The chain
    is the usual one, but an iteration costs O(knots) and does not touch the data.
    """
    origin, (knots, prior) = float(u.min()), smoother
    spacing = (float(u.max()) - origin) / (knots + 1)
    positions = origin + spacing * np.arange(1, knots + 1)
    mean_u = u.sum() / len(u)
    means, on_u, gram, ss_u = _project_off_line(u - mean_u, v, positions - mean_u)
    eigenvalues, rotation = np.linalg.eigh(gram[:-1, :-1])
    cross = gram[-1, :-1] @ rotation
    rotated, line_noise, sd = _gibbs(
        np.maximum(eigenvalues, 0), cross, gram[-1, -1], len(u), prior, *chain, state_from(rng)
    )
    bends = rotated @ rotation.T
    slope = on_u[-1] - bends @ on_u[:-1] + line_noise[1] / np.sqrt(ss_u)
    level = means[-1] - bends @ means[:-1] + line_noise[0] / np.sqrt(len(u))
    intercepts = np.column_stack([level - slope * mean_u, -bends * positions]).cumsum(axis=1)
    slopes = np.column_stack([slope, bends]).cumsum(axis=1)
    return SplineDraws(origin, spacing, intercepts, slopes, sd)


@kernel
def segment_of(u: float, origin: float, spacing: float, knots: int) -> int:
    return int(min(max((u - origin) * (1 / spacing), 0.0), knots))


@kernel
def spline_mean(spline: SplineDraws, u: Floats) -> Floats:
    """Each draw's curve at `u`, in a row."""
    origin, spacing, intercepts, slopes, sd = spline
    curves = np.empty((len(sd), len(u)))
    for i in range(len(u)):
        segment = segment_of(u[i], origin, spacing, slopes.shape[1] - 1)
        for draw in range(len(sd)):
            curves[draw, i] = intercepts[draw, segment] + slopes[draw, segment] * u[i]
    return curves


def draw_predictive(spline: SplineDraws, u: Floats, rng: np.random.Generator) -> Floats:
    """For each draw, a row of new responses at `u`."""
    noise = normals(state_from(rng), len(spline.sd) * len(u)).reshape(-1, len(u))
    return spline_mean(spline, u) + spline.sd[:, None] * noise


@kernel
def _project_off_line(u: Floats, v: Floats, knots: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Regress the knot columns and `v` on centred `u`.

    Returns their means, their slopes, the cross-products of their residuals, and Σu².
    """
    width = len(knots) + 1
    columns = np.empty((width, len(u)))
    means, slopes = np.empty(width), np.empty(width)
    ss_u = 0.0
    for value in u:
        ss_u += value * value
    for k in range(width):
        total = product = 0.0
        for i in range(len(u)):
            columns[k, i] = max(u[i] - knots[k], 0.0) if k < len(knots) else v[i]
            total += columns[k, i]
            product += columns[k, i] * u[i]
        means[k], slopes[k] = total / len(u), product / ss_u
        for i in range(len(u)):
            columns[k, i] -= means[k] + slopes[k] * u[i]
    return means, slopes, columns @ columns.T, ss_u


@kernel
def _gibbs(
    eigenvalues: Floats,
    cross: Floats,
    line_rss: float,
    rows: int,
    prior: float,
    burn_in: int,
    thin: int,
    kept: int,
    state: Integers,
) -> tuple[Floats, Floats, Floats]:
    """Kept draws of the rotated knot coefficients, of the line's two errors, and of σ."""
    knots, iterations = len(eigenvalues), burn_in + thin * kept
    errors = normals(state, iterations * knots).reshape(iterations, knots)
    tau_draws = chi_squares(state, knots + 2 * prior, iterations)
    sigma_draws = chi_squares(state, rows + 2 * prior, iterations)
    # Unless it is kept, the line matters only through the sum of its two squared errors.
    line_draws = exponentials(state, iterations)
    line_noise = normals(state, 2 * kept).reshape(2, kept)
    coefficients, sd = np.empty((kept, knots)), np.empty(kept)
    sigma2 = penalty = 1.0
    for draw in range(kept):
        end = burn_in + thin * (draw + 1)
        line_draws[end - 1] = (line_noise[0, draw] ** 2 + line_noise[1, draw] ** 2) / 2
        sigma = 0.0
        for i in range(end - thin if draw else 0, end):
            sigma = np.sqrt(sigma2)
            rss, squares = line_rss + 2 * sigma2 * line_draws[i], 0.0
            for k in range(knots):
                shrink = 1 / (eigenvalues[k] + penalty)
                value = cross[k] * shrink + sigma * errors[i, k] * np.sqrt(shrink)
                coefficients[draw, k] = value
                squares += value * value
                rss += value * (eigenvalues[k] * value - 2 * cross[k])
            sigma2 = (2 * prior + max(rss, 0.0)) / sigma_draws[i]
            penalty = sigma2 * (tau_draws[i] / (2 * prior + squares))
        line_noise[0, draw] *= sigma
        line_noise[1, draw] *= sigma
        sd[draw] = np.sqrt(sigma2)
    return coefficients, line_noise, sd
