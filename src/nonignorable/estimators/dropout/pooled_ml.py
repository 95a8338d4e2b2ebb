"""Maximum likelihood for regressions on covariates and earlier visits, and without each subject.

With gaps it is by EM. Subjects who miss the same visits enter only through their cross-products, so
a refit costs nothing for each subject.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.dropout.gaps import missing_columns
from nonignorable.estimators.dropout.patterns import gaps_in, visits_seen
from nonignorable.estimators.dropout.triangular import factorise, solve_backwards
from nonignorable.estimators.jit import kernel

_MOST_STEPS = 5000
#: A refit stops when a step is this share of its first.
_REFIT_PRECISION = 1e-4


class Sums(NamedTuple):
    """Cross-products of (1, covariates, outcomes), with 0 for an unseen outcome."""

    #: By the last visit seen.
    by_last: Floats
    #: By pattern with gaps; and one subject of each.
    by_pattern: Floats
    examples: Floats


class PooledData(NamedTuple):
    #: By subject: the covariates, and then the outcomes.
    data: Floats
    sums: Sums
    #: By subject; −1 for one with no gap.
    pattern: Integers

    @classmethod
    def of(cls, data: Floats, visits: int) -> Self:
        rows = np.column_stack([np.ones(len(data)), np.nan_to_num(data)])
        returning, pattern = gaps_in(data).any(axis=1), np.full(len(data), -1)
        _, first, pattern[returning] = np.unique(
            np.isnan(data[returning]), axis=0, return_index=True, return_inverse=True
        )

        def products(index: Integers, count: int) -> Floats:
            parts = [rows[index == k].T @ rows[index == k] for k in range(count)]
            return np.reshape(parts, (count, rows.shape[1], rows.shape[1]))

        by_last = products(visits_seen(data[:, -visits:]) - 1, visits)
        return cls(
            data, Sums(by_last, products(pattern, len(first)), data[returning][first]), pattern
        )

    def fit(self) -> Floats | None:
        """The whitener; None if the likelihood has no maximum. Outcomes are about standardised."""
        visits, width, _ = self.sums.by_last.shape
        whitening = np.eye(visits, width, width - visits)
        return whitening if _maximise(self.sums, whitening, 0.0) else None

    def without_each(self, whole: Floats, subjects: slice) -> Floats:
        """By subject left out, the whitener."""
        return _refits(self.data[subjects], self.pattern[subjects], self.sums, whole)


@kernel
def _refits(data: Floats, patterns: Integers, sums: Sums, whole: Floats) -> Floats:
    visits, width = whole.shape
    own = Sums(sums.by_last.copy(), sums.by_pattern.copy(), sums.examples)
    result, row = np.empty((len(data), visits, width)), np.ones(width)
    for i in range(len(data)):
        result[i], row[1:] = whole, np.nan_to_num(data[i])
        last, pattern = missing_columns(data[i])[1] - 1 - (width - visits), patterns[i]
        if last < 0:
            continue
        products = np.outer(row, row)
        own.by_last[last] -= products
        if pattern >= 0:
            own.by_pattern[pattern] -= products
        if not _maximise(own, result[i], _REFIT_PRECISION):
            result[i] = np.nan
        own.by_last[last] = sums.by_last[last]
        if pattern >= 0:
            own.by_pattern[pattern] = sums.by_pattern[pattern]
    return result


@kernel
def _maximise(sums: Sums, whitening: Floats, precision: float) -> bool:
    """Improve `whitening` in place, and say whether it settled."""
    enough = 1e-11
    for step in range(_MOST_STEPS):
        change = _regress(_expected(sums, whitening), whitening)
        if not np.isfinite(change):
            return False
        if change <= enough or len(sums.by_pattern) == 0:
            return True
        if step == 0:
            enough = max(enough, precision * change)
    return False


@kernel
def _expected(sums: Sums, whitening: Floats) -> Floats:
    """By the last visit seen, the cross-products with the gaps' expected ones."""
    (visits, width), totals = whitening.shape, sums.by_last.copy()
    first = width - visits
    work, gain = np.empty((visits + width, visits)), np.empty((visits, width))
    with_gaps = np.empty((visits, width))
    for pattern in range(len(sums.by_pattern)):
        gaps, end = missing_columns(sums.examples[pattern])
        count, products, total = len(gaps), sums.by_pattern[pattern], totals[end - 1 - first]
        for a in range(count):
            gain[a, :end] = 0
            for column in range(gaps[a], end):
                weights = whitening[column - first]
                for k in range(column + 1):
                    gain[a, k] -= weights[gaps[a]] * weights[k]
        # Solving with the gaps' precision gives their regression on the rest and, in their own
        # columns, their covariance.
        for a in range(count):
            for k in range(end):
                work[count + k, a] = gain[a, k]
            for b in range(count):
                work[a, b], work[count + gaps[b], a] = -gain[a, gaps[b]], 1.0 if a == b else 0.0
        factorise(work, count, count + end)
        for k in range(end):
            solve_backwards(work, count, count + k)
        for a in range(count):
            with_gaps[a, :end] = 0
            for k in range(end):
                slope, column = work[count + k, a], products[k]
                for other in range(end):
                    with_gaps[a, other] += slope * column[other]
            for k in range(end):
                total[gaps[a], k] += with_gaps[a, k]
                total[k, gaps[a]] += with_gaps[a, k]
            for b in range(count):
                between = products[0, 0] * work[count + gaps[b], a]
                for k in range(end):
                    between += with_gaps[a, k] * work[count + k, b]
                total[gaps[a], gaps[b]] += between
    return totals


@kernel
def _regress(totals: Floats, whitening: Floats) -> float:
    """Set each visit's row by least squares, and give the largest change, in relative terms."""
    (visits, width), change = whitening.shape, 0.0
    running, root = np.zeros((width, width)), np.empty((width, width))
    for visit in range(visits - 1, -1, -1):
        column, row = width - visits + visit, whitening[visit]
        for j in range(column + 1):
            for k in range(j + 1):
                root[j, k] = running[j, k] = running[j, k] + totals[visit, j, k]
        factorise(root, column + 1, column + 1)
        if not root[column, column] > 0:
            return np.inf
        precision = np.sqrt(running[0, 0]) / root[column, column]
        solve_backwards(root, column, column)
        root[column, column] = -1
        for k in range(column + 1):
            change = max(change, abs(row[k] / precision + root[column, k]))
            row[k] = -root[column, k] * precision
    return change
