"""This module fits the model by maximum likelihood, with or without each subject, and by Bayes.

Subjects who miss the same visits enter only through their cross-products, so a refit costs nothing
for each subject. Every result is a whitener, by group, visit and column of (design, outcomes).
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.conditional import add_drawn_gaps
from nonignorable.estimators.dropout.patterns import gaps_in, ridge_for, visits_seen
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.effect.steps import Terms, add_expected_gaps, sweep_own_columns, update
from nonignorable.estimators.group import products_by
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.linear import is_independent

_MOST_STEPS = 5000
#: A refit stops when a step is this share of its first.
_REFIT_PRECISION = 1e-4


class Sums(NamedTuple):
    """Hold the cross-products of the subjects' rows, with 0 for a missing outcome."""

    #: The sums by group and by last visit observed.
    by_last: Floats
    #: For each pattern with gaps: its sums, one subject's row, and its group and last visit.
    by_pattern: Floats
    examples: Floats
    pattern_keys: Integers


class Likelihood(NamedTuple):
    """Hold what the likelihood needs of a trial, and maximise or sample it."""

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
        arms = [y[group == own] for own in range(model.groups)]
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
    own = Sums(sums.by_last.copy(), sums.by_pattern.copy(), sums.examples, sums.pattern_keys)
    result = np.empty((len(rows), maximum.size))
    for i in range(len(rows)):
        group, last, pattern = pattern_keys[i, 0], pattern_keys[i, 1], pattern_keys[i, 2]
        refit, settled = maximum.copy(), True
        if last >= 0:
            for times in (-1.0, 1.0):
                _add_products(own.by_last[group, last], rows[i], times)
                if pattern >= 0:
                    _add_products(own.by_pattern[pattern], rows[i], times)
                if times < 0:
                    settled = _maximise(own, terms, refit, _REFIT_PRECISION)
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
