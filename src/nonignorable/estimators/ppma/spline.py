"""The Bayesian penalized linear spline, by Gibbs sampling."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.jit import kernel

# Shape and scale of the inverse-gamma priors on both variances.
_PRIOR = 1e-5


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
    u: Floats, v: Floats, knots: int, chain: Chain, rng: np.random.Generator
) -> SplineDraws:
    """Draw from the posterior of the regression of `v` on `u`.

    The line is projected out and the knot columns are rotated to be orthogonal, once. The chain
    is the usual one, but an iteration costs O(knots) and does not touch the data.
    """
    origin = float(u.min())
    spacing = (float(u.max()) - origin) / (knots + 1)
    positions = origin + spacing * np.arange(1, knots + 1)
    mean_u = u.sum() / len(u)
    means, on_u, gram, ss_u = _project_off_line(u - mean_u, v, positions - mean_u)
    eigenvalues, rotation = np.linalg.eigh(gram[:-1, :-1])
    rotated, line_noise, sd = _gibbs(
        np.maximum(eigenvalues, 0), gram[-1, :-1] @ rotation, gram[-1, -1], len(u), *chain, rng
    )
    bends = rotated @ rotation.T
    slope = on_u[-1] - bends @ on_u[:-1] + line_noise[1] / np.sqrt(ss_u)
    level = means[-1] - bends @ means[:-1] + line_noise[0] / np.sqrt(len(u))
    intercepts = np.column_stack([level - slope * mean_u, -bends * positions]).cumsum(axis=1)
    slopes = np.column_stack([slope, bends]).cumsum(axis=1)
    return SplineDraws(origin, spacing, intercepts, slopes, sd)


@kernel
def segment_of(u: float, origin: float, spacing: float, knots: int) -> int:
    return int(min(max((u - origin) / spacing, 0.0), knots))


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


@kernel
def draw_predictive(spline: SplineDraws, u: Floats, rng: np.random.Generator) -> Floats:
    """For each draw, a row of new responses at `u`."""
    values = spline_mean(spline, u)
    for draw, sd in enumerate(spline.sd):
        for i in range(len(u)):
            values[draw, i] += sd * rng.standard_normal()
    return values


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
    burn_in: int,
    thin: int,
    kept: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Kept draws of the rotated knot coefficients, of the line's two errors, and of σ."""
    knots = len(eigenvalues)
    coefficients, line_noise, sd = np.empty((kept, knots)), np.empty((2, kept)), np.empty(kept)
    sigma2 = tau2 = 1.0
    for draw in range(kept):
        for _ in range(thin + (burn_in if draw == 0 else 0)):
            penalty = sigma2 / tau2
            rss, squares = line_rss, 0.0
            for k in range(knots):
                shrink = 1 / (eigenvalues[k] + penalty)
                value = cross[k] * shrink + np.sqrt(sigma2 * shrink) * rng.standard_normal()
                coefficients[draw, k] = value
                squares += value * value
                rss += value * (eigenvalues[k] * value - 2 * cross[k])
            sigma = np.sqrt(sigma2)
            for k in range(2):
                line_noise[k, draw] = sigma * rng.standard_normal()
                rss += line_noise[k, draw] ** 2
            tau2 = (_PRIOR + squares / 2) / rng.standard_gamma(_PRIOR + knots / 2)
            sigma2 = (_PRIOR + max(rss, 0.0) / 2) / rng.standard_gamma(_PRIOR + rows / 2)
        sd[draw] = np.sqrt(sigma2)
    return coefficients, line_noise, sd
