"""Visits that were missed before a return, taken as missing at random: likelihood and sampler.

A gap is a visit that a subject missed before returning.

Without gaps, each model draws its regressions directly. With them, a chain alternates between
the gaps and the regressions, on cross-products. Outcomes are taken as standardised.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.dropout import regressions
from nonignorable.estimators.dropout.patterns import gaps_in, has_gaps, ridge_for, visits_seen
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.group import products_by
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.triangular import (
    add_drawn_gaps,
    factorise,
    fill_gaps,
    missing_columns,
    solve_backwards,
)
from nonignorable.estimators.variates import log

_DRAWS_AT_ONCE = 500
#: Past this many subjects with gaps, the gaps get new values only every few steps.
_MANY = 300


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
        missed = np.flatnonzero(gaps[i]) + 1
        for a, gap in enumerate(missed):
            gradient = system[a, -1]
            gradient[:] = 0
            for k in range(ends[i]):
                value, weights_k = rows[i, k], precision[gap, k]
                for d in range(draws):
                    gradient[d] += weights_k[d] * value
            for b in range(a, len(missed)):
                for d in range(draws):
                    system[a, b, d] = precision[gap, missed[b], d]
        for a in range(len(missed)):
            for d in range(draws):
                variance = 1 / system[a, a, d]
                result[i, d] += (variance * system[a, -1, d] ** 2 + log(2 * np.pi * variance)) / 2
            for b in range(a + 1, len(missed)):
                for c in range(b, len(missed) + 1):
                    place = c if c < len(missed) else visits
                    for d in range(draws):
                        system[b, place, d] -= (
                            system[a, b, d] * system[a, place, d] / system[a, a, d]
                        )
    return result


class RegressionPrior(NamedTuple):
    """The prior of each visit's regression.

    It has a further power of 1/SD for each slope. A precision of 0 makes that part of it flat.
    """

    #: The precision of the normal prior on the coefficients of centred predictors.
    coefficient_precision: float
    #: The mean and the precision of the normal prior on the log SD.
    log_sd: float
    log_sd_precision: float
    shares_slopes: bool


def draw_across_gaps(
    arms: Sequence[Floats], prior: RegressionPrior, draws: int, rng: np.random.Generator
) -> list[list[Regression]]:
    """Give each arm's regression at every visit, as the draws of one chain after another."""
    y = np.concatenate(arms)
    arm = np.repeat(range(len(arms)), list(map(len, arms)))
    visits = y.shape[1]
    gaps = gaps_in(y)
    last = visits_seen(y) - 1
    rows = np.column_stack([np.ones(len(y)), y])
    returning = gaps.any(axis=1)
    known = products_by(np.nan_to_num(rows), arm * visits + last, len(arms) * visits)
    ridge = ridge_for([y] if prior.shares_slopes else arms, 1)
    # The more of a visit is missing, the more slowly the chain moves.
    share = max((gaps.sum(axis=0) / (gaps | ~np.isnan(y)).sum(axis=0)).max(), 0.01)
    if returning.sum() > _MANY:
        thin, refresh = 1, int(np.clip(0.4 / share, 1, 8))
    else:
        thin = math.ceil((90 if ridge else 20) * share)
        refresh = 1
    steps = (int(40 + 200 * share) * thin, math.ceil(draws / CHAINS), thin, refresh)
    data = (
        known.reshape(len(arms), visits, visits + 1, -1),
        rows[returning],
        arm[returning],
        last[returning],
    )
    drawn = np.concatenate(
        [_chain(*data, prior, ridge, *steps, rng) for _ in range(CHAINS)], axis=-1
    )
    by_visit = np.split(drawn[..., :draws], np.cumsum(np.arange(2, visits + 1)), axis=1)
    return [[Regression(v[a, 0], v[a, 1:-1], v[a, -1]) for v in by_visit] for a in range(len(arms))]


@kernel
def _chain(
    known: Floats,
    returning: Floats,
    arm: Integers,
    last: Integers,
    prior: RegressionPrior,
    ridge: float,
    burn_in: int,
    draws: int,
    thin: int,
    refresh: int,
    rng: np.random.Generator,
) -> Floats:
    """Give, by arm, each visit's intercept, slopes and SD in turn, by draw."""
    arms, visits, width, _ = known.shape
    kept = np.empty((arms, visits * (visits + 3) // 2, draws))
    root = np.empty((width + 1, width))
    whiteners = np.zeros((arms, visits, width))
    moments = known.copy()
    for a in range(arms):
        for visit in range(visits):
            whiteners[a, visit, visit + 1] = 1
    for step in range(-burn_in, draws * thin):
        if step < 0 or step % refresh == 0:
            moments = known.copy()
            for i in range(len(returning)):
                add_drawn_gaps(moments[arm[i], last[i]], returning[i], whiteners[arm[i]], root, rng)
            _centre(moments, ridge)
        together = arms if prior.shares_slopes else 1
        for visit in range(visits):
            for a in range(0, arms, together):
                _redraw(moments, whiteners, a, a + together, visit, prior, root, rng)
        if step >= 0 and step % thin == thin - 1:
            for a in range(arms):
                place = 0
                for visit in range(visits):
                    sd = 1 / whiteners[a, visit, visit + 1]
                    for k in range(visit + 1):
                        kept[a, place + k, step // thin] = -whiteners[a, visit, k] * sd
                    kept[a, place + visit + 1, step // thin] = sd
                    place += visit + 2
    return kept


@kernel
def _centre(sums: Floats, ridge: float) -> None:
    """Turn cross-products by last visit into each visit's count, means and centred ones."""
    arms, visits, _, _ = sums.shape
    for a in range(arms):
        for visit in range(visits - 1, 0, -1):
            for j in range(visit + 1):
                for k in range(j + 1):
                    sums[a, visit - 1, j, k] += sums[a, visit, j, k]
        for visit in range(visits):
            visit_sums = sums[a, visit]
            for j in range(1, visit + 2):
                visit_sums[j, 0] /= visit_sums[0, 0]
                for k in range(1, j + 1):
                    visit_sums[j, k] += (
                        ridge * (j == k) - visit_sums[0, 0] * visit_sums[j, 0] * visit_sums[k, 0]
                    )


@kernel
def _redraw(
    moments: Floats,
    whiteners: Floats,
    first: int,
    end: int,
    visit: int,
    prior: RegressionPrior,
    root: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw the slopes that these arms share at one visit, and then each arm's level and SD."""
    outcome = visit + 1
    for j in range(outcome):
        for k in range(j + 1):
            total = prior.coefficient_precision * (j == k)
            for a in range(first, end):
                total += moments[a, visit, j + 1, k + 1] * whiteners[a, visit, outcome] ** 2
            root[j, k] = total
    factorise(root, visit, outcome)
    for k in range(visit):
        root[visit, k] += rng.standard_normal()
    solve_backwards(root, visit, visit)
    for a in range(first, end):
        visit_moments, row, slopes = moments[a, visit], whiteners[a, visit], root[visit]
        size, sd = visit_moments[0, 0], 1 / row[outcome]
        precision = size / sd**2 + prior.coefficient_precision
        level = size / sd**2 * visit_moments[
            outcome, 0
        ] / precision + rng.standard_normal() / np.sqrt(precision)
        squares = visit_moments[outcome, outcome] + size * (level - visit_moments[outcome, 0]) ** 2
        intercept = level
        for j in range(visit):
            inner = visit_moments[j + 1, j + 1] * slopes[j] / 2 - visit_moments[outcome, j + 1]
            for k in range(j):
                inner += visit_moments[j + 1, k + 1] * slopes[k]
            squares = squares + 2 * inner * slopes[j]
            intercept = intercept - slopes[j] * visit_moments[j + 1, 0]
        # The SD is proposed from its likelihood, and accepted by the ratio of its prior.
        proposed = np.sqrt(squares / rng.chisquare(size + visit / (end - first)))
        farther = (np.log(proposed) - prior.log_sd) ** 2 - (np.log(sd) - prior.log_sd) ** 2
        if prior.log_sd_precision * farther / 2 < rng.standard_exponential():
            sd = proposed
        row[0], row[outcome] = -intercept / sd, 1 / sd
        for j in range(visit):
            row[j + 1] = -slopes[j] / sd
