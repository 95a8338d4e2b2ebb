"""This module holds the steps that both maximise the model's likelihood and draw from its
posterior.

A subject's row is (own columns, tied columns, outcomes). The model is a sequence of regressions, of
each visit on the columns and the earlier visits, and is held as a whitener for each group. Without
gaps or tied columns, one step gives the answer. Otherwise the steps alternate between the gaps, the
tied coefficients and the regressions, as an ECM algorithm or as a Gibbs sampler.
"""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.conditional import missing_columns
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.triangular import factorise, solve_backwards


class Terms(NamedTuple):
    """Describe the model's columns to the compiled steps.

    The `own` columns have a coefficient for each visit and group. A tied coefficient is one that
    visits or groups share.
    """

    own: int
    #: Each tied coefficient's column among the tied ones, and the visits that it acts at.
    places: Integers
    acts: Floats
    #: What is added to each visit's sum of squares, as a prior.
    ridge: float


@kernel
def add_expected_gaps(total: Floats, products: Floats, example: Floats, whitening: Floats) -> None:
    """Add to `total` what the gaps of one pattern are expected to add to its cross-`products`."""
    visits, width = whitening.shape
    gaps, end = missing_columns(example[1:])
    first, count = width - visits, len(gaps)
    work = np.empty((count + end, count))
    gain = np.zeros((count, end))
    for a in range(count):
        for column in range(gaps[a], end):
            weights = whitening[column - first]
            for k in range(column + 1):
                gain[a, k] -= weights[gaps[a]] * weights[k]
    # Solving with the gaps' precision gives their regression on the rest and, in their own columns,
    # their covariance.
    for a in range(count):
        for k in range(end):
            work[count + k, a] = gain[a, k]
        for b in range(count):
            work[a, b], work[count + gaps[b], a] = -gain[a, gaps[b]], 1.0 if a == b else 0.0
    factorise(work, count, count + end)
    for k in range(end):
        solve_backwards(work, count, count + k)
    with_gap = np.empty(end)
    for a in range(count):
        with_gap[:] = 0
        for k in range(end):
            slope, column_k = work[count + k, a], products[k]
            for other in range(end):
                with_gap[other] += slope * column_k[other]
        for k in range(end):
            total[gaps[a], k] += with_gap[k]
            total[k, gaps[a]] += with_gap[k]
        for b in range(count):
            between = products[0, 0] * work[count + gaps[b], a]
            for k in range(end):
                between += with_gap[k] * work[count + k, b]
            total[gaps[a], gaps[b]] += between


@kernel
def sweep_own_columns(totals: Floats, own: int) -> Floats:
    """Prepare each visit's regression, from cross-products by group and last visit seen.

    By group and visit, the lower triangle holds the root of the own columns' cross-products, the
    other columns solved with that root, and the cross-products of those columns' residuals. The
    first entry's square is the number of subjects.
    """
    groups, visits, width, _ = totals.shape
    swept = np.empty(totals.shape)
    for g in range(groups):
        running = np.zeros((width, width))
        for visit in range(visits - 1, -1, -1):
            end = width - visits + visit + 1
            matrix = swept[g, visit]
            for j in range(end):
                for k in range(j + 1):
                    matrix[j, k] = running[j, k] = running[j, k] + totals[g, visit, j, k]
            factorise(matrix, own, end)
            for j in range(own, end):
                for k in range(own, j + 1):
                    rest = matrix[j, k]
                    for earlier in range(own):
                        rest -= matrix[j, earlier] * matrix[k, earlier]
                    matrix[j, k] = matrix[k, j] = rest
    return swept


@kernel
def update(
    swept: Floats, terms: Terms, whiteners: Floats, noise: Floats, divisors: Floats
) -> float:
    """Replace the tied coefficients and then the regressions, and give the largest change.

    With no `noise`, and the numbers of subjects as the `divisors` of each group's and visit's sum
    of squares, this climbs the likelihood. With normal noise and χ² divisors, it draws.

    With u = y − Γ′t the outcomes less the tied columns' part, and x the own columns, visit j of a
    group has u_j = β′x + θ′u_<j + σ ε. Its whitener is the weights on (x, t, y) that give ε.
    """
    (groups, visits, width), own = whiteners.shape, terms.own
    first = width - visits
    used = len(terms.places)
    change = 0.0
    tied = _tied_coefficients(swept, terms, whiteners, noise)
    root = np.empty((max(visits, own) + 1, max(visits, own)))
    row = np.empty(width)
    pulled = np.empty((first - own, visits))
    for g in range(groups):
        for visit in range(visits):
            sums = swept[g, visit]
            # The cross-products of the outcomes, once the tied columns' part is taken from them.
            for a in range(first - own):
                for k in range(visit + 1):
                    pulled[a, k] = sums[own + a, first + k]
                for b in range(first - own):
                    for k in range(visit + 1):
                        pulled[a, k] -= sums[own + a, own + b] * tied[b, k]
            for j in range(visit + 1):
                for k in range(j + 1):
                    rest = sums[first + j, first + k] + terms.ridge * (j == k)
                    for a in range(first - own):
                        rest -= tied[a, j] * pulled[a, k] + sums[own + a, first + j] * tied[a, k]
                    root[j, k] = rest
            # The factor's last row gives θ, and its corner the root of the residual squares.
            factorise(root, visit + 1, visit + 1)
            if not root[visit, visit] > 0:
                return np.inf
            sd = root[visit, visit] / np.sqrt(divisors[g, visit])
            for k in range(visit):
                root[visit, k] += sd * noise[used + k]
            solve_backwards(root, visit, visit)
            # The weights on y are (−θ, 1), and those on t are −Γ times them.
            row[:], row[first + visit] = 0, 1
            for k in range(visit):
                row[first + k] = -root[visit, k]
            for a in range(first - own):
                for k in range(visit + 1):
                    row[own + a] -= tied[a, k] * row[first + k]
            # Those on x are −β, by back substitution in the own columns' factor.
            for a in range(own):
                rest = sd * noise[used + visit + a]
                for k in range(own, first + visit + 1):
                    rest += sums[k, a] * row[k]
                row[a] = -rest
            for a in range(own - 1, -1, -1):
                for later in range(a + 1, own):
                    row[a] -= sums[later, a] * row[later]
                row[a] = row[a] / sums[a, a] if sums[a, a] > 0 else 0.0
            for k in range(width):
                change = max(change, abs(whiteners[g, visit, k] * sd - row[k]))
                whiteners[g, visit, k] = row[k] / sd
            used += visit + own
    return change


@kernel
def _tied_coefficients(swept: Floats, terms: Terms, whiteners: Floats, noise: Floats) -> Floats:
    """Give them by tied column and visit, by generalised least squares.

    A coefficient's load at a visit is the sum of the whitener's weights on the visits that it acts
    at. The normal equations add load × load × t′t on the left, and load × t′ε on the right.
    """
    (groups, visits, width), (own, places, acts, _) = whiteners.shape, terms
    first, count = width - visits, len(places)
    normal = np.zeros((count + 1, count))
    loads = np.empty(count)
    for g in range(groups):
        for visit in range(visits):
            weights, sums = whiteners[g, visit], swept[g, visit]
            for t in range(count):
                load = with_outcome = 0.0
                for k in range(visit + 1):
                    load += weights[first + k] * acts[t, k]
                    with_outcome += weights[first + k] * sums[own + places[t], first + k]
                loads[t] = load
                normal[count, t] += load * with_outcome
                for s in range(t + 1):
                    normal[t, s] += load * loads[s] * sums[own + places[t], own + places[s]]
    factorise(normal, count, count + 1)
    for t in range(count):
        normal[count, t] += noise[t]
    solve_backwards(normal, count, count)
    tied = np.zeros((first - own, visits))
    for t in range(count):
        for k in range(visits):
            tied[places[t], k] += normal[count, t] * acts[t, k]
    return tied
