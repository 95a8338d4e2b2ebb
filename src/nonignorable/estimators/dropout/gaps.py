"""Visits that a subject missed before returning, taken as missing at random."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.conditional import fill_gaps, missing_columns
from nonignorable.estimators.dropout import regressions
from nonignorable.estimators.dropout.patterns import gaps_in, has_gaps
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.jit import kernel

#: From arms without gaps and a number of draws, to each arm's regressions.
Sampler = Callable[[list[Floats], int], Sequence[Sequence[Regression]]]
_DRAWS_AT_ONCE = 250


def whitener(sequence: Sequence[Regression], draws: slice = slice(None)) -> Floats:
    """By draw, regression and column."""
    rows = np.zeros((len(sequence[0].sd[draws]), len(sequence), len(sequence[-1].slopes) + 2))
    for j, (intercept, slopes, sd) in enumerate(sequence):
        row = np.vstack([-intercept[draws], -slopes[:, draws], np.ones(len(rows))]) / sd[draws]
        rows[:, j, : len(row)] = row.T
    return rows


def with_expected_gaps(y: Floats, sequence: Sequence[Regression]) -> Floats:
    """Each gap at its mean, given the subject's other visits and the posterior means."""
    if not has_gaps(y):
        return y
    at_means = whitener([regression.plug_in() for regression in sequence])[0]
    return _filled(y, at_means, np.zeros(gaps_in(y).sum()))


def draw_across_gaps(
    sampler: Sampler, arms: Sequence[Floats], draws: int, rng: np.random.Generator
) -> Sequence[Sequence[Regression]]:
    """Alternate between a block of draws, and new values for the gaps given the block's last.

    The fewer the gaps, the less they matter, and the longer a block can be. Outcomes are taken as
    standardised, so that 0 is a fair start.
    """
    if not any(map(has_gaps, arms)):
        return sampler(list(arms), draws)
    gaps = [gaps_in(y) for y in arms]
    share = max(
        (own.sum(axis=0) / (own | ~np.isnan(y)).sum(axis=0)).max()
        for own, y in zip(gaps, arms, strict=True)
    )
    block = 4 * int(np.ceil(np.sqrt(draws) / max(300 * share, 2.5)))
    filled = [np.where(own, 0, y) for own, y in zip(gaps, arms, strict=True)]
    blocks = []
    for step in range(-10 - int(100 * share), -(-draws // block)):
        drawn = sampler(filled, 4 if step < 0 else block)
        filled = [
            _filled(y, whitener(sequence, slice(-1, None))[0], rng.standard_normal(own.sum()))
            for y, own, sequence in zip(arms, gaps, drawn, strict=True)
        ]
        if step >= 0:
            blocks.append(drawn)
    return [
        [_joined(parts, draws) for parts in zip(*arm, strict=True)]
        for arm in zip(*blocks, strict=True)
    ]


def outcome_deviance(sequence: Sequence[Regression], y: Floats) -> Floats:
    """By draw, with the gaps integrated out."""
    if not has_gaps(y):
        return regressions.sequence_deviance(sequence, y)
    returning = gaps_in(y).any(axis=1)
    marginal = [part.sum(axis=0) for part in _marginal(sequence, y[returning])]
    return regressions.sequence_deviance(sequence, y[~returning]) - 2 * np.concatenate(marginal)


def outcome_log_likelihood(sequence: Sequence[Regression], y: Floats) -> Floats:
    """By subject and draw, with the gaps integrated out."""
    total = regressions.sequence_log_likelihood(sequence, y)
    if has_gaps(y):
        returning = gaps_in(y).any(axis=1)
        total[returning] = np.hstack(list(_marginal(sequence, y[returning])))
    return total


def _joined(blocks: Sequence[Regression], draws: int) -> Regression:
    parts = zip(*blocks, strict=True)
    return Regression(*(np.concatenate(part, axis=-1)[..., :draws] for part in parts))


def _marginal(sequence: Sequence[Regression], y: Floats) -> Iterator[Floats]:
    for start in range(0, len(sequence[0].sd), _DRAWS_AT_ONCE):
        whiteners = whitener(sequence, slice(start, start + _DRAWS_AT_ONCE))
        yield _log_likelihoods(np.ascontiguousarray(y), whiteners)


@kernel
def _filled(y: Floats, whitening: Floats, noise: Floats) -> Floats:
    filled, row, used = y.copy(), np.ones(y.shape[1] + 1), 0
    root = np.empty((len(whitening) + 1, len(whitening)))
    for subject in filled:
        if np.isnan(subject.sum()):
            gaps, end = missing_columns(subject)
            row[1:] = subject
            fill_gaps(row, gaps, end, whitening, noise[used:], root)
            subject[:], used = row[1:], used + len(gaps)
    return filled


@kernel
def _log_likelihoods(y: Floats, whiteners: Floats) -> Floats:
    """The density at the gaps' conditional mean, over their conditional density there."""
    draws, visits, width = whiteners.shape
    result, row, first = np.empty((len(y), draws)), np.ones(width), width - visits
    root, no_noise = np.empty((visits + 1, visits)), np.zeros(visits)
    volumes = np.zeros((draws, visits + 1))
    for d in range(draws):
        for j in range(visits):
            volumes[d, j + 1] = volumes[d, j] + np.log(whiteners[d, j, first + j])
    for i in range(len(y)):
        gaps, end = missing_columns(y[i])
        row[1:] = y[i]
        for d in range(draws):
            fill_gaps(row, gaps, end, whiteners[d], no_noise, root)
            squares, volume = (end - first - len(gaps)) * np.log(2 * np.pi), volumes[d, end - first]
            for column in range(first, end):
                weights, residual = whiteners[d, column - first], 0.0
                for k in range(column + 1):
                    residual += weights[k] * row[k]
                squares += residual**2
            for a in range(len(gaps)):
                volume -= np.log(root[a, a])
            result[i, d] = volume - squares / 2
    return result
