"""Yang and Little's nearest-donor hot deck, run without drawing most of the donors.

Literally, every donor b gets an X from the spline's predictive distribution, and a nonrespondent
takes the donor whose X is nearest its own x. Where donors are dense, that donor is b with
probability proportional to exp(−δ²/2), δ = (spline(b) − x) / σ, which rejection can sample.
Where they are sparse, rejection gives up and the literal form takes over.
"""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.spline import SplineDraws, segment_of
from nonignorable.estimators.variates import exp, exponentials, log, normals, random_words

# The number of bins affects speed alone.
BINS = 64
# Rejection gives up with probability exp(−W / _DENSE), where W = Σ exp(−δ²/2) counts the donors
# within reach, or at the latest after _MOST_PROPOSALS.
_DENSE = 25
_MOST_PROPOSALS = 400
# Both forms skip donors that would need an error of more than this many σ to be the nearest.
_REACH = 5.0
# These affect speed alone. Nonrespondents within _SPAN σ of one another share an envelope.
_SLOTS, _SPAN, _MOST_AT_ONCE, _SUPPLY = 256, 0.3, 2048, 1500


class Pool(NamedTuple):
    """The donors' values of Y*, bin after bin.

    Bin g has `values[starts[g]:starts[g + 1]]`, all between `low[g]` and `high[g]`.
    """

    values: Floats
    starts: Integers
    low: Floats
    high: Floats


@kernel
def build_pool(x: Floats, intercepts: Floats, slopes: Floats) -> Pool:
    """Make a donor (x − a) / b of each of the sorted `x`, under each line (a, b) of X on Y*."""
    a, b = intercepts.mean(), slopes.mean()
    middle = ((x[0] + x[-1]) / 2 - a) / b
    width = max(1.25 * abs((x[-1] - x[0]) / b), 1e-300) / BINS
    origin = middle - width * BINS / 2
    unsorted = np.empty(len(x) * len(slopes))
    bins = np.empty(len(unsorted), np.uint8)
    for draw in range(len(slopes)):
        row = unsorted[draw * len(x) :]
        homes = bins[draw * len(x) :]
        intercept, inverse = intercepts[draw], 1 / slopes[draw]
        for j in range(len(x)):
            row[j] = (x[j] - intercept) * inverse
            homes[j] = segment_of(row[j], origin, width, BINS - 1)
    starts = np.zeros(BINS + 1, np.int64)
    for home in bins:
        starts[home + 1] += 1
    for g in range(BINS):
        starts[g + 1] += starts[g]
    values, filled = np.empty(len(unsorted)), starts.copy()
    for i, home in enumerate(bins):
        values[filled[home]] = unsorted[i]
        filled[home] += 1
    low, high = np.empty(BINS), np.empty(BINS)
    for g in range(BINS):
        low[g], high[g] = origin + g * width, origin + (g + 1) * width
    for i in range(starts[1]):
        low[0] = min(low[0], values[i])
    for i in range(starts[-2], starts[-1]):
        high[-1] = max(high[-1], values[i])
    return Pool(values, starts, low, high)


@kernel
def spline_ranges(pool: Pool, spline: SplineDraws) -> tuple[Floats, Floats]:
    """Return the least and greatest value of the spline, by draw and bin."""
    origin, spacing, intercepts, slopes, sd = spline
    knots = len(slopes) - 1
    least = np.empty((BINS, len(sd)))
    greatest = np.empty((BINS, len(sd)))
    for g in range(BINS):
        low, high = pool.low[g], pool.high[g]
        first = np.int64(segment_of(low, origin, spacing, knots))
        last = np.int64(segment_of(high, origin, spacing, knots))
        for draw in range(len(sd)):
            least[g, draw] = greatest[g, draw] = intercepts[first, draw] + slopes[first, draw] * low
        for segment in range(first, last + 1):
            end = high if segment == last else origin + (segment + 1) * spacing
            for draw in range(len(sd)):
                value = intercepts[segment, draw] + slopes[segment, draw] * end
                least[g, draw] = min(least[g, draw], value)
                greatest[g, draw] = max(greatest[g, draw], value)
    return least.T.copy(), greatest.T.copy()


def hot_deck(
    x: Floats,
    line: tuple[Floats, Floats],
    spline: SplineDraws,
    state: Integers,
    sources: Floats | None = None,
) -> Floats:
    """Return the Y* of each nonrespondent's donor, by nonrespondent and spline draw.

    `line` holds draws of the intercept and slope of X on Y*, which make the pool from `x`, or
    from the sorted `sources`.
    """
    # The default sort orders ties differently with each instruction set.
    order = np.argsort(x, kind="stable")
    x = x[order]
    return _match(x, order, x if sources is None else sources, *line, spline, state)


@kernel
def _match(
    x: Floats,
    rows: Integers,
    sources: Floats,
    intercepts: Floats,
    slopes: Floats,
    spline: SplineDraws,
    state: Integers,
) -> Floats:
    """Match the sorted `x` to donors. `rows` says where each belongs in the result."""
    matched = np.full((len(x), len(spline.sd)), np.nan)
    if not np.isfinite(spline.sd.sum() + (intercepts / slopes).sum() + x[0] + x[-1]):
        return matched
    pool = build_pool(sources, intercepts, slopes)
    least, greatest = spline_ranges(pool, spline)
    left_over = _match_by_rejection(x, rows, pool, spline, least, greatest, matched, state)
    unmatched = np.empty(len(left_over), np.int64)
    targets = np.empty(len(left_over))
    for draw in range(len(spline.sd)):
        count = 0
        for j in left_over:
            unmatched[count], targets[count] = rows[j], x[j]
            count += np.isnan(matched[rows[j], draw])
        if count:
            donors = _match_literally(
                targets[:count], pool, spline, draw, least[draw], greatest[draw], state
            )
            for k in range(count):
                matched[unmatched[k], draw] = donors[k]
    return matched


@kernel
def _match_by_rejection(
    x: Floats,
    rows: Integers,
    pool: Pool,
    spline: SplineDraws,
    least: Floats,
    greatest: Floats,
    matched: Floats,
    state: Integers,
) -> Integers:
    """Fill `matched`, with NaN where rejection gave up. Returns those for whom it may have."""
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sd = spline
    knots, draws = len(slopes) - 1, len(sd)
    half_precision = 0.5 / (sd * sd)
    low, high = least[0].copy(), greatest[0].copy()
    for draw in range(draws):
        for g in range(BINS):
            low[g], high[g] = min(low[g], least[draw, g]), max(high[g], greatest[draw, g])
    span, flattest = _SPAN * sd.min(), half_precision.min()
    slots = np.empty(_SLOTS + BINS + 16, np.uint8)
    depth = np.empty(BINS)
    # A pending match is its nonrespondent, counted from the first of its run, and its draw.
    pending = np.empty(max(_MOST_AT_ONCE, draws), np.uint32)
    donors = np.empty(len(pending))
    limits = np.empty(len(pending))
    segments = np.empty(len(pending), np.uint32)
    picks = random_words(state, 0)
    tests = exponentials(state, 0)
    spent = 0
    left_over = np.empty(len(x), np.int64)
    left = 0
    first = 0
    while first < len(x):
        end = first + 1
        while (
            end < len(x) and x[end] - x[first] < span and (end + 1 - first) * draws <= len(pending)
        ):
            end += 1
        used, mass = _build_envelope(
            x[first], x[end - 1], low, high, flattest, starts, slots, depth
        )
        targets = x[first:end]
        places = rows[first:end]
        waiting = (end - first) * draws
        for j in range(end - first):
            run = pending[j * draws :]
            for draw in range(draws):
                run[draw] = (j << 16) | draw
        for _ in range(int(min(mass / _DENSE, _MOST_PROPOSALS))):
            if spent + waiting > len(picks):
                batch = waiting + _SUPPLY
                picks = random_words(state, batch)
                tests = exponentials(state, batch)
                spent = 0
            for i in range(waiting):
                word = picks[np.uint64(spent + i)]
                g = slots[((word >> np.uint64(32)) * np.uint64(used)) >> np.uint64(32)]
                within = np.uint64(np.uint32(word)) * np.uint64(
                    starts[g + np.uint64(1)] - starts[g]
                )
                donors[i] = values[np.uint64(starts[g]) + (within >> np.uint64(32))]
                limits[i] = depth[g] + tests[np.uint64(spent + i)]
            spent += waiting
            for i in range(waiting):
                segments[i] = segment_of(donors[i], origin, spacing, knots)
            for i in range(waiting):
                donor = donors[i]
                who = np.uint16(pending[i] >> 16)
                column = np.uint16(pending[i])
                segment = segments[i]
                miss = intercepts[segment, column] + slopes[segment, column] * donor - targets[who]
                limits[i] -= half_precision[column] * miss * miss
            # Counting rejections, not branching on them, spares the processor wrong guesses.
            rejected = 0
            for i in range(waiting):
                match = pending[i]
                matched[np.uint64(places[np.uint16(match >> 16)]), np.uint16(match)] = donors[i]
                pending[np.uint64(rejected)] = match
                rejected += limits[i] < 0
            waiting = rejected
            if waiting == 0:
                break
        for i in range(waiting):
            matched[places[pending[i] >> 16], pending[i] & 0xFFFF] = np.nan
        for j in range(first, end if waiting else first):
            left_over[left], left = j, left + 1
        first = end
    return left_over[:left]


@kernel
def _build_envelope(
    first: float,
    last: float,
    low: Floats,
    high: Floats,
    half_precision: float,
    starts: Integers,
    slots: Integers,
    depth: Floats,
) -> tuple[int, float]:
    """Bound exp(−δ²/2) by exp(−depth[g]) on bin g, for every draw and x from `first` to `last`.

    Each bin gets slots in proportion to its mass under that bound, so that a uniform slot is a
    proposal. Returns the number of slots used and the total mass.
    """
    total, bins = 0.0, len(depth)
    for g in range(bins):
        exponent = half_precision * max(low[g] - last, first - high[g], 0.0) ** 2
        mass = float(starts[g + 1] - starts[g]) if exponent < _REACH**2 / 2 else 0.0
        depth[g] = mass * exp(-exponent)
        total += depth[g]
    if total == 0:
        return 0, 0.0
    # The half keeps rounding error from deciding the count of a bin that has all the mass.
    used, slot_mass = 0, total / (_SLOTS - 0.5)
    for g in range(bins):
        depth[g] = np.ceil(depth[g] * (1 / slot_mass))
    for g in range(bins):
        # Sixteen at a time, since the next bin overwrites any that are too many.
        for start in range(used, used + int(depth[g]), 16):
            for k in range(16):
                slots[np.uint64(start + k)] = g
        used += int(depth[g])
    for g in range(bins):
        depth[g] = log(max(starts[g + 1] - starts[g], 1) / (max(depth[g], 1.0) * slot_mass))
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
    """Find the donor nearest each of the sorted `targets` in one draw, by drawing the donors' X."""
    values, starts, _, _ = pool
    origin, spacing, intercepts, slopes, sds = spline
    knots, sd = len(slopes) - 1, sds[draw]
    distance = np.full(len(targets), np.inf)
    best = np.full(len(targets), np.nan)
    gaps = np.full(len(least), np.inf)
    for target in targets:
        for g in range(len(gaps)):
            gap = max(least[g] - target, target - greatest[g])
            gaps[g] = min(gaps[g], gap if starts[g] < starts[g + 1] else np.inf)
    # The nearest bins go first, so that the far ones can be skipped.
    for _ in range(len(gaps)):
        g, nearest, farthest = 0, np.inf, 0.0
        for other in range(len(gaps)):
            if gaps[other] < nearest:
                g, nearest = other, gaps[other]
        for k in range(len(targets)):
            farthest = max(farthest, distance[k])
        if not nearest - _REACH * sd < farthest:
            break
        # The span of X in which one of this bin's donors could be the nearest yet to some target.
        gaps[g], lowest, highest = np.inf, np.inf, -np.inf
        for k, target in enumerate(targets):
            if max(least[g] - target, target - greatest[g]) - _REACH * sd < distance[k]:
                lowest = min(lowest, target - distance[k])
                highest = max(highest, target + distance[k])
        if lowest > highest:
            continue
        donors = values[starts[g] : starts[g + 1]]
        drawn = normals(state, len(donors))
        for i in range(len(donors)):
            segment = segment_of(donors[i], origin, spacing, knots)
            donor_x = intercepts[segment, draw] + slopes[segment, draw] * donors[i] + sd * drawn[i]
            if not lowest < donor_x < highest:
                continue
            above, end = 0, len(targets)
            while above < end:
                middle = (above + end) // 2
                above, end = (middle + 1, end) if targets[middle] < donor_x else (above, middle)
            # Once a target has a nearer donor, so have all those beyond it.
            k = above
            while k < len(targets) and targets[k] - donor_x < distance[k]:
                distance[k], best[k] = targets[k] - donor_x, donors[i]
                k += 1
            k = above - 1
            while k >= 0 and donor_x - targets[k] < distance[k]:
                distance[k], best[k] = donor_x - targets[k], donors[i]
                k -= 1
    return best
