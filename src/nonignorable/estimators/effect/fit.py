"""Fitting the mixed model by maximum likelihood, with or without each subject, and by Bayes.

A subject's row is (own columns, tied columns, outcomes). The model is a sequence of regressions, of
each visit on the columns and the earlier visits, and is held as a whitener for each group. Without
gaps or tied columns, one step gives the answer. Otherwise the steps alternate between the gaps, the
tied coefficients and the regressions, as an ECM algorithm or as a Gibbs sampler.

Subjects who miss the same visits enter only through their cross-products, so a refit costs nothing
for each subject. Every result is a whitener, by group, visit and column of (design, outcomes).
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.patterns import gaps_in, ridge_for, visits_seen
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.group import products_by
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.linear import is_independent
from nonignorable.estimators.triangular import (
    add_drawn_gaps,
    factorise,
    missing_columns,
    solve_backwards,
)

_MOST_STEPS = 5000
#: A refit stops when a step is this share of its first.
_REFIT_PRECISION = 1e-4


class Terms(NamedTuple):
    """The model's columns, for the compiled steps.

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


class Sums(NamedTuple):
    """The cross-products of the subjects' rows, with 0 for a missing outcome."""

    #: The sums by group and by last visit observed.
    by_last: Floats
    #: For each pattern with gaps: its sums, one subject's row, and its group and last visit.
    by_pattern: Floats
    examples: Floats
    pattern_keys: Integers


class Likelihood(NamedTuple):
    """What the likelihood needs of a trial, and maximise or sample it."""

    #: Each subject's row: the model's own and tied columns, and the outcomes.
    rows: Floats
    #: Each subject's group, last visit (−1 for none), and pattern (−1 if it has no gap).
    pattern_keys: Integers
    sums: Sums
    terms: Terms
    #: The places of the rows' columns among those of (design, outcomes).
    columns: Integers

    @classmethod
    def of(cls, model: Model, y: Floats) -> Self:
        """Summarise the outcomes `y`, which are about standardised, and NaN where not
        to be used.
        """
        visits = y.shape[1]
        group = model.group
        last = visits_seen(y) - 1
        columns = np.r_[
            model.own_columns, model.tied_columns, model.design.shape[1] + np.arange(visits)
        ]
        rows = np.column_stack([model.design, y])[:, columns].copy()
        width = len(columns)
        # A category in which nobody was seen gets the coefficient 0. Left to rounding error, its
        # draws could be huge.
        rows[:, :-visits] *= is_independent(rows[last >= 0, :-visits])
        returning = gaps_in(y).any(axis=1)
        pattern = np.full(len(y), -1)
        kinds = np.column_stack([group, np.isnan(y)])[returning]
        _, first, pattern[returning] = np.unique(
            kinds, axis=0, return_index=True, return_inverse=True
        )
        pattern_keys = np.column_stack([group, last, pattern])
        known = np.nan_to_num(rows)
        by_last = products_by(
            known, np.where(last < 0, -1, group * visits + last), model.groups * visits
        )
        sums = Sums(
            by_last.reshape(model.groups, visits, width, width),
            products_by(known, pattern, len(first)),
            rows[returning][first],
            pattern_keys[returning][first],
        )
        arms = [y[group == number] for number in range(model.groups)]
        ridge = ridge_for(arms, width - visits)
        terms = Terms(len(model.own_columns), *model.tied_coefficients(visits), ridge)
        return cls(rows, pattern_keys, sums, terms, columns)

    @property
    def is_direct(self) -> bool:
        """Say whether one step gives the maximum, and the posterior's draws are independent."""
        return not (len(self.sums.by_pattern) or len(self.terms.places))

    def maximum(self) -> Floats | None:
        """Give the fit, in the rows' own columns; None if the steps do not settle."""
        groups, visits, width, _ = self.sums.by_last.shape
        whiteners = np.tile(np.eye(visits, width, width - visits), (groups, 1, 1))
        return whiteners if _maximise(self.sums, self.terms, whiteners, 0.0) else None

    def without_each(self, maximum: Floats, subjects: slice) -> Floats:
        """Give the fit without each of these subjects; NaN where the steps do not settle."""
        refits = _refits(
            self.rows[subjects], self.pattern_keys[subjects], self.sums, self.terms, maximum
        )
        return self.widened(refits)

    def chain(
        self, maximum: Floats, steps: tuple[int, int, int, int], rng: np.random.Generator
    ) -> Floats:
        """Draw from the posterior, starting at the maximum.

        `steps` has how many steps to discard, how many draws to keep, the steps for each, and the
        steps between new values of the gaps. The coefficients' priors are flat, and the degrees of
        freedom are those that make the first visit's posterior that of an exact ANCOVA.
        """
        returning = self.pattern_keys[:, 2] >= 0
        subjects = (self.rows[returning], self.pattern_keys[returning])
        return self.widened(_chain(*subjects, self.sums, self.terms, maximum.copy(), *steps, rng))

    def widened(self, whiteners: Floats) -> Floats:
        """Give whiteners a column for every column of the design."""
        wide = np.zeros((*whiteners.shape[:-1], self.columns[-1] + 1))
        wide[..., self.columns] = whiteners
        return wide


@kernel
def _maximise(sums: Sums, terms: Terms, whiteners: Floats, precision: float) -> bool:
    """Improve `whiteners` in place, and say whether they settled."""
    enough = 1e-11
    no_noise = np.zeros(len(terms.places) + whiteners.size)
    swept = sums.by_last
    counts = np.empty((len(whiteners), whiteners.shape[1]))
    for step in range(_MOST_STEPS):
        if step == 0 or len(sums.by_pattern):
            totals = sums.by_last.copy()
            for k in range(len(sums.by_pattern)):
                group, last = sums.pattern_keys[k, 0], sums.pattern_keys[k, 1]
                add_expected_gaps(
                    totals[group, last], sums.by_pattern[k], sums.examples[k], whiteners[group]
                )
            swept = sweep_own_columns(totals, terms.own)
        for group in range(len(counts)):
            for visit in range(counts.shape[1]):
                counts[group, visit] = swept[group, visit, 0, 0] ** 2
        change = update(swept, terms, whiteners, no_noise, counts)
        if not np.isfinite(change):
            return False
        if change <= enough or len(sums.by_pattern) + len(terms.places) == 0:
            return True
        if step == 0:
            enough = max(enough, precision * change)
    return False


@kernel
def _add_products(total: Floats, row: Floats, times: float) -> None:
    for j in range(len(row)):
        for k in range(len(row)):
            product = times * row[j] * row[k]
            total[j, k] += 0.0 if np.isnan(product) else product


@kernel
def _refits(
    rows: Floats, pattern_keys: Integers, sums: Sums, terms: Terms, maximum: Floats
) -> Floats:
    reduced = Sums(sums.by_last.copy(), sums.by_pattern.copy(), sums.examples, sums.pattern_keys)
    result = np.empty((len(rows), maximum.size))
    for i in range(len(rows)):
        group, last, pattern = pattern_keys[i, 0], pattern_keys[i, 1], pattern_keys[i, 2]
        refit, settled = maximum.copy(), True
        if last >= 0:
            for times in (-1.0, 1.0):
                _add_products(reduced.by_last[group, last], rows[i], times)
                if pattern >= 0:
                    _add_products(reduced.by_pattern[pattern], rows[i], times)
                if times < 0:
                    settled = _maximise(reduced, terms, refit, _REFIT_PRECISION)
        for k, value in enumerate(refit.flat):
            result[i, k] = value if settled else np.nan
    return result.reshape((len(rows), *maximum.shape))


@kernel
def _chain(
    returning: Floats,
    pattern_keys: Integers,
    sums: Sums,
    terms: Terms,
    whiteners: Floats,
    burn_in: int,
    draws: int,
    thin: int,
    refresh: int,
    rng: np.random.Generator,
) -> Floats:
    groups, visits, width = whiteners.shape
    kept = np.empty((draws, whiteners.size))
    root = np.empty((visits + 1, visits))
    noise = np.empty(len(terms.places) + groups * visits * (terms.own + visits))
    swept = sums.by_last
    divisors = np.empty((groups, visits))
    for step in range(-burn_in, draws * thin):
        if step == -burn_in or (len(returning) and (step < 0 or step % refresh == 0)):
            totals = sums.by_last.copy()
            for i in range(len(returning)):
                group, last = pattern_keys[i, 0], pattern_keys[i, 1]
                add_drawn_gaps(totals[group, last], returning[i], whiteners[group], root, rng)
            swept = sweep_own_columns(totals, terms.own)
        for k in range(len(noise)):
            noise[k] = rng.standard_normal()
        for g in range(groups):
            for visit in range(visits):
                divisors[g, visit] = rng.chisquare(swept[g, visit, 0, 0] ** 2 - terms.own)
        update(swept, terms, whiteners, noise, divisors)
        if step >= 0:
            for k, value in enumerate(whiteners.flat):
                kept[step // thin, k] = value
    return kept.reshape((draws, groups, visits, width))
