"""Multiple imputation by the spline model (S-PPMA), and by a probit selection model.

In the selection model, Y given X is a normal regression, and Y is missing where a latent
U ~ N(c0 + c1 w, 1) is positive.
"""

from collections.abc import Callable, Iterator

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.hot_deck import hot_deck
from nonignorable.estimators.ppma.spline import (
    Chain,
    Smoother,
    SplineDraws,
    draw_predictive,
    fit_splines,
    spline_mean,
)
from nonignorable.estimators.variates import chi_squares, normals, normals_above

_DONORS_PER_NONRESPONDENT = 100
#: More copies of the same donors than make this many would cost time and change nothing.
_ENOUGH_DONORS = 100_000
_REDRAWS = 21
#: Lines (a, b), each of which makes a donor (x − a) / b of every nonrespondent's x. They come from
#: the respondents' Y* and X, the nonrespondents' X, and the spline.
DonorLines = Callable[[Floats, Floats, Floats, SplineDraws, Integers], tuple[Floats, Floats]]


def impute_by_spline(
    x: Floats,
    y: Floats,
    weights: tuple[float, float],
    smoother: Smoother,
    chain: Chain,
    donors: DonorLines,
    states: Integers,
    frequencies: Floats | None = None,
) -> Iterator[Floats]:
    """Impute the NaNs of each row of `y`, which is a data set, by nonrespondent and draw.

    Missingness depends on Y* = weights[0] X + weights[1] Y. A unit counts as often as its entry in
    `frequencies`.
    """
    (on_x, on_y), missing = weights, np.isnan(y)
    u, v = (x, y) if on_y == 0 else (on_x * x + on_y * y, x)
    for k, spline in enumerate(fit_splines(u, v, smoother, chain, states, frequencies)):
        x_missing, seen = x[k][missing[k]], ~missing[k]
        if on_y == 0:
            yield draw_predictive(spline, x_missing, states[k])
            continue
        u_seen, v_seen, sources = u[k][seen], v[k][seen], None
        if frequencies is not None:
            u_seen, v_seen = _evened(u_seen, frequencies[seen], u_seen, v_seen)
            (sources,) = _evened(x_missing, frequencies[~seen], x_missing)
        lines = donors(u_seen, v_seen, x_missing if sources is None else sources, spline, states[k])
        y_star = hot_deck(x_missing, lines, spline, states[k], sources)
        yield _outcomes(y_star, x_missing, on_x, on_y) if on_x else y_star


def _evened(key: Floats, frequencies: Floats, *columns: Floats) -> Iterator[Floats]:
    """Replace weighted rows by unweighted ones.

    Each new row has the columns' means over a slice, in the order of `key`, whose total frequency
    is about 1.
    """
    order = np.argsort(key, kind="stable")
    edges = np.append(0, frequencies[order].cumsum())
    cuts = np.linspace(0, edges[-1], round(edges[-1]) + 1)
    for column in columns:
        totals = np.append(0, (frequencies * column)[order].cumsum())
        yield np.diff(np.interp(cuts, edges, totals)) / cuts[1]


def shrunken_line(
    u: Floats, v: Floats, x: Floats, spline: SplineDraws, state: Integers
) -> tuple[Floats, Floats]:
    """Return, for one spline draw, copies of a line whose donors have the right spread of Y*.

    The nonrespondents' X is shrunk by the spline's residual variance, about a draw of its mean.
    """
    curve = spline_mean(spline, u)[:, 0]
    residual = spline.sd[0] ** 2
    mean_u, mean_curve, slope, *_ = _least_squares(u, curve)
    mean_x, _, _, ss_x, _ = _least_squares(x, x)
    variances = (ss_x / chi_squares(state, len(x) - 1.0, _REDRAWS)).tolist()
    variance = next((drawn for drawn in variances if drawn > residual), residual)
    centre = mean_x + np.sqrt(variance / len(x)) * normals(state, 1)[0]
    shrink = np.sqrt(
        max(variance - residual, 1e-4 * residual) / max(ss_x / len(x), 1e-12 * residual)
    )
    copies = np.ones(min(_DONORS_PER_NONRESPONDENT, -(-_ENOUGH_DONORS // len(x))))
    intercept = mean_curve - slope * mean_u
    return (mean_x - (centre - intercept) / shrink) * copies, slope / shrink * copies


@kernel
def posterior_lines(
    u: Floats, v: Floats, x: Floats, spline: SplineDraws, state: Integers
) -> tuple[Floats, Floats]:
    """Draw the line of X on Y* from its posterior, for all imputations alike, as the paper does."""
    draws = _DONORS_PER_NONRESPONDENT
    mean_u, mean_v, slope, ss_u, rss = _least_squares(u, v)
    intercepts = normals(state, draws)
    slopes = normals(state, draws)
    for d, chi_square in enumerate(chi_squares(state, len(u) - 2.0, draws)):
        sd = np.sqrt(rss / chi_square)
        slopes[d] = slope + sd / np.sqrt(ss_u) * slopes[d]
        intercepts[d] = mean_v + sd / np.sqrt(len(u)) * intercepts[d] - slopes[d] * mean_u
    return intercepts, slopes


@kernel
def _least_squares(u: Floats, v: Floats) -> tuple[float, float, float, float, float]:
    """Return both means, the slope of v on u, u's sum of squares, and the residual one."""
    mean_u = mean_v = ss_u = cross = ss_v = 0.0
    for i in range(len(u)):
        mean_u = mean_u + u[i] * (1 / len(u))
        mean_v = mean_v + v[i] * (1 / len(u))
    for i in range(len(u)):
        a, b = u[i] - mean_u, v[i] - mean_v
        ss_u = ss_u + a * a
        cross = cross + a * b
        ss_v = ss_v + b * b
    return mean_u, mean_v, cross / ss_u, ss_u, max(ss_v - cross**2 / ss_u, 0.0)


@kernel
def _outcomes(y_star: Floats, x: Floats, on_x: float, on_y: float) -> Floats:
    for j in range(len(x)):
        for draw in range(y_star.shape[1]):
            y_star[j, draw] = (y_star[j, draw] - on_x * x[j]) * (1 / on_y)
    return y_star


@kernel
def completed_means(y: Floats, imputed: Floats, frequencies: Floats) -> Floats:
    """Return the mean of `y` and its variance, with its NaNs filled by each column of `imputed`."""
    size = seen = centre = 0.0
    for i in range(len(y)):
        size += frequencies[i]
        if not np.isnan(y[i]):
            seen = seen + frequencies[i]
            centre = centre + frequencies[i] * y[i]
    centre = centre / seen
    result = np.zeros((2, imputed.shape[1]))
    ss_seen = 0.0
    j = 0
    sums, squares = result[0], result[1]
    for i in range(len(y)):
        if not np.isnan(y[i]):
            ss_seen += frequencies[i] * (y[i] - centre) ** 2
            continue
        frequency, values, j = frequencies[i], imputed[j], j + 1
        for draw in range(len(sums)):
            sums[draw] += frequency * (values[draw] - centre)
            squares[draw] += frequency * (values[draw] - centre) ** 2
    for draw in range(len(sums)):
        squares[draw] = (ss_seen + squares[draw] - sums[draw] ** 2 / size) / (size * (size - 1))
        sums[draw] = centre + sums[draw] / size
    return result


def impute_by_regression(x: Floats, y: Floats, count: int, state: Integers) -> Floats:
    """Draw proper imputations from the regression of Y on X, for when U does not depend on Y.

    The result has a row for each nonrespondent and `count` columns. `state` is the random stream.
    """
    x, y, x_missing, centre = _centred(x, y)
    slope = x @ y / (x @ x)
    sd = np.sqrt(np.sum((y - slope * x) ** 2) / chi_squares(state, len(x) - 2.0, count))
    errors = normals(state, (len(x_missing) + 2) * count).reshape(-1, count) * sd
    slopes = slope + errors[0] / np.sqrt(x @ x)
    return centre + errors[1] / np.sqrt(len(x)) + x_missing[:, None] * slopes + errors[2:]


def impute_by_selection(x: Floats, y: Floats, on_x: float, chain: Chain, state: Integers) -> Floats:
    """Impute the NaNs of `y` when w = `on_x` X + Y. The result has a column for each draw."""
    x, y, x_missing, centre = _centred(x, y)
    return np.add(centre, _gibbs(x, y, x_missing, on_x, chain, state).T, order="C")


def _centred(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Return the respondents' X and Y and the others' X, all centred, and the centre of Y."""
    missing = np.isnan(y)
    x, centre = x - x[~missing].mean(), y[~missing].mean()
    return x[~missing], y[~missing] - centre, x[missing], centre


@kernel
def _gibbs(
    x: Floats, y: Floats, x_missing: Floats, on_x: float, chain: Chain, state: Integers
) -> Floats:
    """Run the sampler, and return the kept imputations.

    `x` and `y` are the respondents', and have mean 0.
    """
    r = len(x)
    m = len(x_missing)
    iterations = chain.burn_in + chain.thin * chain.kept
    ss_x = (x * x).sum()
    slope = (x * y).sum() / ss_x
    residuals = y - slope * x
    line_rss = (residuals * residuals).sum()
    w = np.concatenate((on_x * x + y, (on_x + slope) * x_missing))
    # U is negative for respondents, so its error is the negative of one that is bounded below.
    sign = np.concatenate((-np.ones(r), np.ones(m)))
    bounds = np.empty(r + m)
    u = np.empty(r + m)
    imputed = np.empty((chain.kept, m))
    variances = chi_squares(state, r - 3.0, iterations)
    errors = normals(state, 5 * iterations)
    c0 = c1 = 0.0
    for iteration in range(iterations):
        z = errors[5 * iteration :]
        # Draw each unit's latent U, and then the probit's intercept c0 and slope c1 on w.
        for i in range(r + m):
            bounds[i] = -sign[i] * (c0 + c1 * w[i])
        above = normals_above(state, bounds)
        sum_w = ss_w = total = with_w = 0.0
        for i in range(r + m):
            u[i] = sign[i] * (above[i] - bounds[i])
            sum_w, ss_w = sum_w + w[i], ss_w + w[i] * w[i]
            total, with_w = total + u[i], with_w + u[i] * w[i]
        mean_w = sum_w / (r + m)
        ss_w -= sum_w * mean_w
        c1 = (with_w - total * mean_w) / ss_w + z[0] / np.sqrt(ss_w)
        c0 = total / (r + m) - c1 * mean_w + z[1] / np.sqrt(r + m)

        # Given U, response says no more about Y. So draw the respondents' regression of Y on X and
        # U, whose coefficients are `level`, `by_x` and `by_u`, and impute from it.
        total = ss_u = with_x = with_residuals = 0.0
        for i in range(r):
            total, ss_u = total + u[i], ss_u + u[i] * u[i]
            with_x = with_x + u[i] * x[i]
            with_residuals = with_residuals + u[i] * residuals[i]
        ss_u -= total**2 / r + with_x**2 / ss_x
        sd = np.sqrt((line_rss - with_residuals**2 / ss_u) / variances[iteration])
        by_u = with_residuals / ss_u + sd * z[2] / np.sqrt(ss_u)
        by_x = slope - by_u * with_x / ss_x + sd * z[3] / np.sqrt(ss_x)
        level = -by_u * total / r + sd * z[4] / np.sqrt(r)

        row = max((iteration - chain.burn_in) // chain.thin, 0)
        noise = normals(state, m)
        values, u_missing, w_missing = imputed[row], u[r:], w[r:]
        for j in range(m):
            values[j] = level + by_x * x_missing[j] + by_u * u_missing[j] + sd * noise[j]
            w_missing[j] = on_x * x_missing[j] + values[j]
    return imputed
