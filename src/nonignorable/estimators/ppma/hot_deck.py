"""The nearest-donor hot deck of Yang and Little, without drawing most of the donors.

Literally, every donor b gets an X from the spline's predictive distribution, and a nonrespondent
takes the donor whose X is nearest its own x. Where donors are dense, that donor is b with
probability proportional to exp(−δ²/2), δ = (spline(b) − x) / σ, which rejection can sample.
Where they are sparse, rejection gives up and the literal form takes over.
"""

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.donors import BINS, Pool, build_pool, spline_ranges
from nonignorable.estimators.ppma.spline import SplineDraws, segment_of

# Rejection gives up with probability exp(−W / _DENSE), where W = Σ exp(−δ²/2) counts the donors
# within reach, or at the latest after _MOST_PROPOSALS.
_DENSE = 25
_MOST_PROPOSALS = 400
# The literal form skips donors that would need an error of this many σ to be nearest (p < 3e-7).
_REACH = 5.0


def hot_deck(
    x: Floats, line: tuple[Floats, Floats], spline: SplineDraws, rng: np.random.Generator
) -> Floats:
    """For each spline draw, a row with the Y* of each nonrespondent's donor.

    `line` holds draws of the intercept and slope of X on Y*, which make the pool.
    """
    order = np.argsort(x)
    sorted_x = x[order]
    pool = build_pool(sorted_x, *line)
    least, greatest = spline_ranges(pool, spline)
    matched = _match_by_rejection(
        sorted_x, pool, spline, least.min(axis=1), greatest.max(axis=1), rng
    )
    for draw in np.flatnonzero(np.isnan(matched).any(axis=0)):
        _match_literally(matched, sorted_x, pool, spline, least, greatest, draw, rng)
    result = np.empty_like(matched)
    result[order] = matched
    return result.T


@kernel
def _match_by_rejection(
    x: Floats,
    pool: Pool,
    spline: SplineDraws,
    least: Floats,
    greatest: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Donors by nonrespondent and draw, NaN where rejection gave up.

    Proposals come from an envelope that is flat on each bin and covers all the draws' curves.
    """
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sd = spline
    knots = slopes.shape[1] - 1
    half_precision = 0.5 / sd**2
    flattest = half_precision.min()
    matched = np.empty((len(x), len(sd)))
    depth, donors_per_mass, mass = np.zeros(BINS), np.zeros(BINS), np.zeros(BINS + 1)
    pending = np.empty(len(sd), np.int64)
    uniforms, exponentials = np.empty(len(sd)), np.empty(len(sd))
    for j in range(len(x)):
        for g in range(BINS):
            depth[g] = flattest * max(least[g] - x[j], x[j] - greatest[g], 0.0) ** 2
            height = 1.0 if depth[g] == 0 else np.exp(-depth[g]) if depth[g] < 25 else 0.0
            mass[g + 1] = mass[g] + height * (starts[g + 1] - starts[g])
            donors_per_mass[g] = 1 / height
        waiting = len(sd)
        for draw in range(waiting):
            pending[draw] = draw
        for _ in range(int(min(mass[BINS] / _DENSE, _MOST_PROPOSALS))):
            for i in range(waiting):
                uniforms[i] = rng.random() * mass[BINS]
                exponentials[i] = rng.standard_exponential()
            # No branch below depends on a random number, so the processor never guesses wrong.
            rejected = 0
            for i in range(waiting):
                g, step = 0, BINS // 2
                while step:
                    g += step * (mass[g + step] <= uniforms[i])
                    step //= 2
                index = starts[g] + int((uniforms[i] - mass[g]) * donors_per_mass[g])
                donor, draw = values[min(index, starts[g + 1] - 1)], pending[i]
                segment = segment_of(donor, origin, spacing, knots)
                miss = intercepts[draw, segment] + slopes[draw, segment] * donor - x[j]
                matched[j, draw] = donor
                pending[rejected] = draw
                rejected += half_precision[draw] * miss * miss - depth[g] > exponentials[i]
            waiting = rejected
            if waiting == 0:
                break
        for i in range(waiting):
            matched[j, pending[i]] = np.nan
    return matched


@kernel
def _match_literally(
    matched: Floats,
    x: Floats,
    pool: Pool,
    spline: SplineDraws,
    least: Floats,
    greatest: Floats,
    draw: int,
    rng: np.random.Generator,
) -> None:
    """Fill the gaps in one draw's column of `matched`, visiting the nearest bins first."""
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sds = spline
    knots, sd = slopes.shape[1] - 1, sds[draw]
    unmatched = _rows_with_nan(matched, draw)
    targets = x[unmatched]
    best_x, best_donor = np.full(len(targets), np.inf), np.full(len(targets), np.nan)
    gaps = np.full(BINS, np.inf)
    for g in range(BINS):
        if starts[g + 1] > starts[g]:
            for target in targets:
                gaps[g] = min(gaps[g], max(least[g, draw] - target, target - greatest[g, draw]))
    while gaps.min() < np.inf:
        g = int(gaps.argmin())
        gaps[g] = np.inf
        within_reach = False
        for k, target in enumerate(targets):
            gap = max(least[g, draw] - target, target - greatest[g, draw])
            within_reach |= gap - _REACH * sd < abs(best_x[k] - target)
        if not within_reach:
            continue
        for donor in values[starts[g] : starts[g + 1]]:
            segment = segment_of(donor, origin, spacing, knots)
            donor_x = intercepts[draw, segment] + slopes[draw, segment] * donor
            donor_x += sd * rng.standard_normal()
            above, end = 0, len(targets)
            while above < end:
                middle = (above + end) // 2
                above, end = (middle + 1, end) if targets[middle] < donor_x else (above, middle)
            # Once a target has a nearer donor, so have all those beyond it.
            for first, stop, step in ((above, len(targets), 1), (above - 1, -1, -1)):
                for k in range(first, stop, step):
                    if abs(donor_x - targets[k]) >= abs(best_x[k] - targets[k]):
                        break
                    best_x[k], best_donor[k] = donor_x, donor
    for k, row in enumerate(unmatched):
        matched[row, draw] = best_donor[k]


@kernel
def _rows_with_nan(matrix: Floats, column: int) -> Integers:
    rows, found = np.empty(len(matrix), np.int64), 0
    for row in range(len(matrix)):
        rows[found] = row
        found += np.isnan(matrix[row, column])
    return rows[:found]
