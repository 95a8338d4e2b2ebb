"""This module integrates gaps out of the likelihood, taking them as missing at random.

A gap is a visit that a subject missed before returning.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.conditional import fill_gaps, missing_columns
from nonignorable.estimators.dropout import regressions
from nonignorable.estimators.dropout.patterns import gaps_in, has_gaps, visits_seen
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.elementary import log
from nonignorable.estimators.jit import kernel

_DRAWS_AT_ONCE = 500


def whitener(sequence: Sequence[Regression], draws: slice = slice(None)) -> Floats:
    """Give the weights that make each regression's standard residual, by column and draw."""
    rows = np.zeros((len(sequence), len(sequence[-1].slopes) + 2, len(sequence[0].sd[draws])))
    for j, (intercept, slopes, sd) in enumerate(sequence):
        row = np.vstack([-intercept[draws], -slopes[:, draws], np.ones(rows.shape[-1])])
        rows[j, : len(row)] = row / sd[draws]
    return rows


def with_expected_gaps(y: Floats, sequence: Sequence[Regression]) -> Floats:
    """Fill each gap with its mean, given the subject's other visits and the posterior means."""
    if not has_gaps(y):
        return y
    at_means = whitener([regression.plug_in() for regression in sequence])[..., 0].copy()
    return _filled(y, at_means)


def outcome_deviance(sequence: Sequence[Regression], y: Floats) -> Floats:
    """Return the outcomes' deviance for each draw, with the gaps integrated out."""
    if not has_gaps(y):
        return regressions.sequence_deviance(sequence, y)
    filled = with_expected_gaps(y, sequence)
    gaps = gaps_in(y)
    returning = gaps.any(axis=1)
    gains = [part.sum(axis=0) for part in _gains(sequence, filled[returning], gaps[returning])]
    return regressions.sequence_deviance(sequence, filled) - 2 * np.concatenate(gains)


def outcome_log_likelihood(sequence: Sequence[Regression], y: Floats) -> Floats:
    """Return the outcomes' log likelihood by subject and draw, with the gaps integrated out."""
    filled = with_expected_gaps(y, sequence)
    gaps = gaps_in(y)
    total = regressions.sequence_log_likelihood(sequence, filled)
    if (returning := gaps.any(axis=1)).any():
        total[returning] += np.hstack(list(_gains(sequence, filled[returning], gaps[returning])))
    return total


def _gains(sequence: Sequence[Regression], filled: Floats, gaps: Mask) -> Iterator[Floats]:
    """Give what integrating over the gaps adds to the log density, by subject and some draws."""
    rows = np.column_stack([np.ones(len(filled)), filled])
    ends = visits_seen(filled) + 1
    order = np.argsort(ends, kind="stable")
    for start in range(0, len(sequence[0].sd), _DRAWS_AT_ONCE):
        whiteners = whitener(sequence, slice(start, start + _DRAWS_AT_ONCE))
        yield _integrate(
            np.ascontiguousarray(rows), np.ascontiguousarray(gaps), ends, order, whiteners
        )


@kernel
def _filled(y: Floats, whitening: Floats) -> Floats:
    filled, row = y.copy(), np.ones(y.shape[1] + 1)
    root = np.empty((len(whitening) + 1, len(whitening)))
    no_noise = np.zeros(len(whitening))
    for subject in filled:
        gaps, end = missing_columns(subject)
        for k, value in enumerate(subject):
            row[k + 1] = value
        fill_gaps(row, gaps, end, whitening, no_noise, root)
        for gap in gaps:
            subject[gap - 1] = row[gap]
    return filled


@kernel
def _integrate(
    rows: Floats, gaps: Mask, ends: Integers, order: Integers, whiteners: Floats
) -> Floats:
    """Integrate out each gap by one elimination, since the log density is quadratic in them.

    Subjects come in the `order` in which they left, so that the precision matrix of their visits
    only ever grows. The draws are innermost, where the processor takes several at once.
    """
    visits, width, draws = whiteners.shape
    result = np.zeros((len(rows), draws))
    precision = np.zeros((width, width, draws))
    reached = width - visits
    # The gaps' own precision matrix, and in the last column the gradient with its sign changed.
    system = np.empty((visits, visits + 1, draws))
    for i in order:
        for column in range(reached, ends[i]):
            weights = whiteners[column - width + visits]
            for j in range(column + 1):
                for k in range(column + 1):
                    for d in range(draws):
                        precision[j, k, d] += weights[j, d] * weights[k, d]
        reached = max(reached, ends[i])
        own = np.flatnonzero(gaps[i]) + 1
        for a, gap in enumerate(own):
            gradient = system[a, -1]
            gradient[:] = 0
            for k in range(ends[i]):
                value, weights_k = rows[i, k], precision[gap, k]
                for d in range(draws):
                    gradient[d] += weights_k[d] * value
            for b in range(a, len(own)):
                for d in range(draws):
                    system[a, b, d] = precision[gap, own[b], d]
        for a in range(len(own)):
            for d in range(draws):
                variance = 1 / system[a, a, d]
                result[i, d] += (variance * system[a, -1, d] ** 2 + log(2 * np.pi * variance)) / 2
            for b in range(a + 1, len(own)):
                for c in range(b, len(own) + 1):
                    place = c if c < len(own) else visits
                    for d in range(draws):
                        system[b, place, d] -= (
                            system[a, b, d] * system[a, place, d] / system[a, a, d]
                        )
    return result
