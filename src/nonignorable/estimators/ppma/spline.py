"""Fitting the Bayesian penalized linear spline by Gibbs sampling, to many data sets at once."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.linear import principal_axes
from nonignorable.estimators.variates import chi_squares, exponentials, normals

#: This many chains advance together, each in a lane of the processor's vectors.
LANES = 32
#: Variates are drawn for this many iterations at a time, so that they stay in cache.
_STRETCH = 250


class Smoother(NamedTuple):
    """A spline: its number of equally spaced knots, and its priors."""

    knots: int
    #: Shape and scale of the inverse-gamma priors on both variances.
    prior: float = 1e-5


class Chain(NamedTuple):
    """A chain that discards `burn_in` iterations, then keeps `kept`, one in
    every `thin`.
    """

    burn_in: int
    thin: int
    kept: int


class SplineDraws(NamedTuple):
    """Draws of a spline: a line for each segment between knots, and the residual SD.

    The lines' arrays are by segment and draw.
    """

    origin: float
    spacing: float
    intercepts: Floats
    slopes: Floats
    sd: Floats

    def averaged(self) -> "SplineDraws":
        """Give the mean of the draws, as a single one."""
        means = (
            part.mean(axis=-1, keepdims=True) for part in (self.intercepts, self.slopes, self.sd)
        )
        return SplineDraws(self.origin, self.spacing, *means)


def fit_splines(
    u: Floats,
    v: Floats,
    smoother: Smoother,
    chain: Chain,
    states: Integers,
    frequencies: Floats | None = None,
) -> list[SplineDraws]:
    """Draw from the posterior of the regression of each row of `v` on that of `u`, NaNs aside.

    The line is projected out and the knot columns are rotated to be orthogonal, once. The chain
    is the usual one, but an iteration costs O(knots) and does not touch the data. A column
    counts as often as its entry in `frequencies`, which has a row for each data set or one for all.
    """
    frequencies = None if frequencies is None else np.atleast_2d(frequencies)
    summary, means, on_u, gram = _project_off_line(u, v, frequencies, smoother.knots)
    origin, spacing, rows, mean_u, ss_u = summary.T[:, :, None]
    eigenvalues, rotation = principal_axes(np.nan_to_num(gram[:, :-1, :-1]))
    cross = (gram[:, -1:, :-1] @ rotation)[:, 0]
    data = np.column_stack([np.maximum(eigenvalues, 0), cross, gram[:, -1, -1], rows])
    drawn = np.concatenate(
        [
            _gibbs(data[k : k + LANES], smoother.prior, *chain, states[k : k + LANES])
            for k in range(0, len(data), LANES)
        ]
    )
    bends = rotation @ drawn[:, :-3]
    sd = drawn[:, -1].copy()
    slope = on_u[:, -1:] - (on_u[:, None, :-1] @ bends)[:, 0] + drawn[:, -2] / np.sqrt(ss_u)
    level = means[:, -1:] - (means[:, None, :-1] @ bends)[:, 0] + drawn[:, -3] / np.sqrt(rows)
    positions = (origin + spacing * np.arange(1, smoother.knots + 1))[:, :, None]
    intercepts = np.hstack([(level - slope * mean_u)[:, None], -bends * positions]).cumsum(axis=1)
    slopes = np.hstack([slope[:, None], bends]).cumsum(axis=1)
    return list(map(SplineDraws, *summary[:, :2].T.tolist(), intercepts, slopes, sd))


@kernel
def segment_of(u: float, origin: float, spacing: float, knots: int) -> int:
    position = (u - origin) / spacing
    # Two plain choices compile without branches, and NaN falls in the first segment.
    position = position if position > 0 else 0.0
    position = position if position < knots else knots
    return np.uint64(np.uint32(np.int32(position)))  # type: ignore[return-value]


@kernel
def spline_mean(spline: SplineDraws, u: Floats) -> Floats:
    """Evaluate the spline at each of `u`, under each draw."""
    origin, spacing, intercepts, slopes, sd = spline
    curves = np.empty((len(u), len(sd)))
    for i in range(len(u)):
        segment = segment_of(u[i], origin, spacing, len(slopes) - 1)
        for draw in range(len(sd)):
            curves[i, draw] = intercepts[segment, draw] + slopes[segment, draw] * u[i]
    return curves


@kernel
def draw_predictive(spline: SplineDraws, u: Floats, state: Integers) -> Floats:
    """Draw a new response at each of `u`, under each draw of the spline."""
    values, sd = spline_mean(spline, u), spline.sd
    noise = normals(state, values.size).reshape(values.shape)
    for i in range(len(u)):
        for draw in range(len(sd)):
            values[i, draw] += sd[draw] * noise[i, draw]
    return values


@kernel
def _project_off_line(
    us: Floats, vs: Floats, frequencies: Floats | None, knots: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Regress the knot columns and v on u, from sums over the segments.

    By data set: the knots' origin and spacing, the count, u's mean and sum of squares; and those
    columns' means, slopes, and cross-products of residuals.
    """
    summary = np.empty((len(us), 5))
    gram = np.empty((len(us), knots + 1, knots + 1))
    means = np.empty((len(us), knots + 1))
    slopes = np.empty((len(us), knots + 1))
    for b in range(len(us)):
        u = np.empty(us.shape[1])
        v = np.empty(us.shape[1])
        times = np.empty(us.shape[1])
        seen = 0
        for i in range(us.shape[1]):
            u[seen], v[seen] = us[b, i], vs[b, i]
            times[seen] = (
                1.0 if frequencies is None else frequencies[min(b, len(frequencies) - 1), i]
            )
            seen += not np.isnan(us[b, i] + vs[b, i])
        low, high, count, mean_u, mean_v = np.inf, -np.inf, 0.0, 0.0, 0.0
        for i in range(seen):
            low = min(low, u[i])
            high = max(high, u[i])
            count = count + times[i]
            mean_u = mean_u + times[i] * u[i]
            mean_v = mean_v + times[i] * v[i]
        spacing = (high - low) / (knots + 1)
        mean_u = mean_u / count
        mean_v = mean_v / count
        # Of 1, u, u², v, uv and v², from each knot upwards.
        tails = np.zeros((knots + 1, 6))
        for i in range(seen):
            x = u[i] - mean_u
            y = v[i] - mean_v
            k = segment_of(u[i], low, spacing, knots)
            for term, value in enumerate((1.0, x, x * x, y, x * y, y * y)):
                tails[k, term] += times[i] * value
        for k in range(knots, 0, -1):
            for term in range(6):
                tails[k - 1, term] += tails[k, term]
        ss_u = tails[0, 2]
        means[b, knots], slopes[b, knots] = mean_v, tails[0, 4] / ss_u
        gram[b, knots, knots] = tails[0, 5] - tails[0, 4] ** 2 / ss_u
        for k in range(knots):
            knot = low + (k + 1) * spacing - mean_u
            above = tails[k + 1]
            total = above[1] - knot * above[0]
            with_u = above[2] - knot * above[1]
            means[b, k], slopes[b, k] = total / count, with_u / ss_u
            gram[b, k, knots] = gram[b, knots, k] = (
                above[4] - knot * above[3] - with_u * slopes[b, knots]
            )
            for j in range(k + 1):
                product = with_u - (knot - (k - j) * spacing) * total
                gram[b, j, k] = gram[b, k, j] = (
                    product - total * means[b, j] - with_u * slopes[b, j]
                )
        for column, value in enumerate((low, spacing, count, mean_u, ss_u)):
            summary[b, column] = value
    return summary, means, slopes, gram


@kernel
def _gibbs(
    data: Floats, prior: float, burn_in: int, thin: int, kept: int, states: Integers
) -> Floats:
    """Draw the rotated knot coefficients, the line's two errors and σ, by data set and kept draw.

    A row of `data` has the eigenvalues, the cross-products with v, the line's RSS, and the count.
    Unused lanes run too, so that a data set's arithmetic is the same whatever its neighbours.
    """
    sets, knots = len(data), data.shape[1] // 2 - 1
    given = np.ones((data.shape[1], LANES))
    variates = np.ones((_STRETCH, knots + 3, LANES))
    drawn = np.empty((sets, knots + 3, kept))
    for lane in range(sets):
        for k in range(data.shape[1]):
            given[k, lane] = data[lane, k]
        for k, error in enumerate(normals(states[lane], 2 * kept)):
            drawn[lane, knots + k % 2, k // 2] = error
    # The coefficients; and then σ, σ²/τ², and room for the two sums of squares.
    current = np.ones((knots + 4, LANES))
    draw = 0
    for iteration in range(burn_in + thin * kept):
        if iteration % _STRETCH == 0:
            for lane in range(sets):
                _fill_lane(variates, lane, given[-1, lane], prior, states[lane])
        now = variates[iteration % _STRETCH]
        keep = iteration + 1 == burn_in + thin * (draw + 1)
        for lane in range(sets if keep else 0):
            # Unless it is kept, the line matters only through the sum of its two squared errors.
            first = drawn[lane, knots, draw]
            second = drawn[lane, knots + 1, draw]
            now[knots, lane] = (first**2 + second**2) / 2
            drawn[lane, knots, draw] *= current[knots, lane]
            drawn[lane, knots + 1, draw] *= current[knots, lane]
        _advance(current, given, now, prior)
        for lane in range(sets if keep else 0):
            for k in range(knots):
                drawn[lane, k, draw] = current[k, lane]
            drawn[lane, knots + 2, draw] = current[knots, lane]
        draw += keep
    return drawn


@kernel
def _fill_lane(variates: Floats, lane: int, rows: float, prior: float, state: Integers) -> None:
    count, knots = len(variates), variates.shape[1] - 3
    errors = normals(state, count * knots).reshape(count, knots)
    of_line = exponentials(state, count)
    of_sigma = chi_squares(state, rows + 2 * prior, count)
    of_tau = chi_squares(state, knots + 2 * prior, count)
    for i in range(count):
        for k in range(knots):
            variates[i, k, lane] = errors[i, k]
        variates[i, knots, lane], variates[i, knots + 1, lane] = of_line[i], of_sigma[i]
        variates[i, knots + 2, lane] = of_tau[i]


@kernel
def _advance(current: Floats, given: Floats, variates: Floats, prior: float) -> None:
    knots, lanes = len(variates) - 3, current.shape[1]
    sigma = current[knots]
    penalty = current[-3]
    rss = current[-2]
    squares = current[-1]
    for lane in range(lanes):
        rss[lane] = given[2 * knots, lane] + 2 * sigma[lane] ** 2 * variates[knots, lane]
        squares[lane] = 2 * prior
    for k in range(knots):
        eigenvalue = given[k]
        cross = given[knots + k]
        errors = variates[k]
        values = current[k]
        for lane in range(lanes):
            root = 1 / np.sqrt(eigenvalue[lane] + penalty[lane])
            value = (cross[lane] * root + sigma[lane] * errors[lane]) * root
            values[lane] = value
            squares[lane] += value * value
            rss[lane] += value * (eigenvalue[lane] * value - 2 * cross[lane])
    for lane in range(lanes):
        variance = (2 * prior + max(rss[lane], 0.0)) / variates[knots + 1, lane]
        sigma[lane] = np.sqrt(variance)
        penalty[lane] = variance * variates[knots + 2, lane] / squares[lane]
