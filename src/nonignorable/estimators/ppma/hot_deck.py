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
from nonignorable.estimators.ppma.variates import exponentials, normals, state_from, uniforms

# Rejection gives up with probability exp(−W / _DENSE), where W = Σ exp(−δ²/2) counts the donors
# within reach, or at the latest after _MOST_PROPOSALS.
_DENSE = 25
_MOST_PROPOSALS = 400
# Both forms skip donors that would need an error of more than this many σ to be the nearest.
_REACH = 5.0
_SLOTS = 256


def hot_deck(
    x: Floats, line: tuple[Floats, Floats], spline: SplineDraws, rng: np.random.Generator
) -> Floats:
    """For each spline draw, a row with the Y* of each nonrespondent's donor.

    `line` holds draws of the intercept and slope of X on Y*, which make the pool.
    """
    order = np.argsort(x)
    result = np.empty((len(x), len(spline.sd)))
    result[order] = _match(x[order], *line, spline, state_from(rng))
    return result.T


@kernel
def _match(
    x: Floats, intercepts: Floats, slopes: Floats, spline: SplineDraws, state: Integers
) -> Floats:
    pool = build_pool(x, intercepts, slopes)
    least, greatest = spline_ranges(pool, spline)
    matched = _match_by_rejection(x, pool, spline, least, greatest, state)
    unmatched, targets = np.empty(len(x), np.int64), np.empty(len(x))
    for draw in range(len(spline.sd)):
        count = 0
        for j in range(len(x)):
            if np.isnan(matched[j, draw]):
                unmatched[count], targets[count] = j, x[j]
                count += 1
        if count:
            ranges = least[:, draw], greatest[:, draw]
            donors = _match_literally(targets[:count], pool, spline, draw, *ranges, state)
            for k in range(count):
                matched[unmatched[k], draw] = donors[k]
    return matched


@kernel
def _match_by_rejection(
    x: Floats,
    pool: Pool,
    spline: SplineDraws,
    least: Floats,
    greatest: Floats,
    state: Integers,
) -> Floats:
    """Donors by nonrespondent and draw, NaN where rejection gave up."""
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sd = spline
    knots, draws = slopes.shape[1] - 1, len(sd)
    half_precision = 0.5 / (sd * sd)
    flattest = half_precision.min()
    low, high = np.empty(BINS), np.empty(BINS)
    for g in range(BINS):
        low[g], high[g] = least[g].min(), greatest[g].max()
    matched = np.empty((len(x), draws))
    slots, depth = np.empty(_SLOTS + BINS, np.uint8), np.empty(BINS)
    pending, donors, limits = np.empty(draws, np.uint64), np.empty(draws), np.empty(draws)
    picks, tests, spent = uniforms(state, 0), uniforms(state, 0), 0
    for j in range(len(x)):
        used, mass = _build_envelope(x[j], low, high, flattest, starts, slots, depth)
        waiting = draws
        for draw in range(draws):
            pending[draw] = draw
        for _ in range(int(min(mass / _DENSE, _MOST_PROPOSALS))):
            if spent + waiting > len(picks):
                batch = waiting + 500
                picks, tests, spent = uniforms(state, batch), exponentials(state, batch), 0
            for i in range(waiting):
                position = picks[np.uint64(spent + i)] * used
                g = slots[np.uint32(position)]
                within = (position - int(position)) * (starts[g + 1] - starts[g])
                donors[i] = values[np.uint64(starts[g] + int(within))]
                limits[i] = depth[g] + tests[np.uint64(spent + i)]
            spent += waiting
            # Counting rejections, not branching on them, spares the processor wrong guesses.
            rejected = np.uint64(0)
            for i in range(waiting):
                donor, column = donors[i], pending[i]
                segment = segment_of(donor, origin, spacing, knots)
                miss = intercepts[column, segment] + slopes[column, segment] * donor - x[j]
                matched[j, column] = donor
                pending[rejected] = column
                rejected += np.uint64(half_precision[column] * miss * miss > limits[i])
            waiting = int(np.int64(rejected))
            if waiting == 0:
                break
        for i in range(waiting):
            matched[j, pending[i]] = np.nan
    return matched


@kernel
def _build_envelope(
    x: float,
    low: Floats,
    high: Floats,
    half_precision: float,
    starts: Integers,
    slots: Integers,
    depth: Floats,
) -> tuple[int, float]:
    """Bound exp(−δ²/2), for every draw, by exp(−depth[g]) on bin g.

    Each bin gets slots in proportion to its mass under that bound, so that a uniform slot is a
    proposal. Returns the number of slots used and the total mass.
    """
    total = 0.0
    for g in range(BINS):
        exponent = half_precision * max(low[g] - x, x - high[g], 0.0) ** 2
        mass = float(starts[g + 1] - starts[g]) if exponent < _REACH**2 / 2 else 0.0
        depth[g] = mass * np.exp(-exponent) if mass and exponent else mass
        total += depth[g]
    # The half keeps rounding error from deciding the count of a bin that has all the mass.
    used, slot_mass = 0, total / (_SLOTS - 0.5)
    for g in range(BINS):
        if depth[g]:
            count = int(depth[g] / slot_mass) + 1
            slots[used : used + count] = g
            used += count
            depth[g] = np.log((starts[g + 1] - starts[g]) / (count * slot_mass))
    return used, used * slot_mass


@kernel
def _match_literally(
    targets: Floats,
    pool: Pool,
    spline: SplineDraws,
    draw: int,
    least: Floats,
    greatest: Floats,
    state: Integers,
) -> Floats:
    """The donor nearest each of the sorted `targets`, in one draw."""
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sds = spline
    knots, sd = slopes.shape[1] - 1, sds[draw]
    distance, best = np.full(len(targets), np.inf), np.full(len(targets), np.nan)
    gaps = np.full(BINS, np.inf)
    for g in range(BINS):
        for target in targets:
            gaps[g] = min(gaps[g], max(least[g] - target, target - greatest[g]))
    # The nearest bins go first, so that the far ones can be skipped.
    for g in np.argsort(gaps):
        within_reach = False
        for k, target in enumerate(targets):
            within_reach |= max(least[g] - target, target - greatest[g]) - _REACH * sd < distance[k]
        if not within_reach or starts[g] == starts[g + 1]:
            continue
        for index, error in enumerate(normals(state, starts[g + 1] - starts[g])):
            donor = values[starts[g] + index]
            segment = segment_of(donor, origin, spacing, knots)
            donor_x = intercepts[draw, segment] + slopes[draw, segment] * donor + sd * error
            above, end = 0, len(targets)
            while above < end:
                middle = (above + end) // 2
                above, end = (middle + 1, end) if targets[middle] < donor_x else (above, middle)
            # Once a target has a nearer donor, so have all those beyond it.
            k = above
            while k < len(targets) and targets[k] - donor_x < distance[k]:
                distance[k], best[k] = targets[k] - donor_x, donor
                k += 1
            k = above - 1
            while k >= 0 and donor_x - targets[k] < distance[k]:
                distance[k], best[k] = donor_x - targets[k], donor
                k -= 1
    return best
