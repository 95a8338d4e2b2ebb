"""Imputation from the posterior, with the parts of Rubin's variance."""

from collections.abc import Sequence

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.dropout.gaps import (
    draw_across_gaps,
    fill_gaps,
    missing_columns,
    whitener,
)
from nonignorable.estimators.dropout.patterns import seen_at
from nonignorable.estimators.dropout.reference_based import Ancova, Surface, departures
from nonignorable.estimators.dropout.regressions import Regression, draw_conjugate
from nonignorable.estimators.group import sums_by
from nonignorable.estimators.jit import kernel

#: Imputations are made this many values at a time, which keeps memory flat.
_VALUES_AT_ONCE = 2_000_000


def rubin_surfaces(
    ancova: Ancova,
    assumptions: Sequence[str],
    cumulative: bool,
    imputations: int,
    rng: np.random.Generator,
) -> list[Surface]:
    """One for each assumption. Outcomes are about standardised."""
    n, columns = ancova.design.shape
    sequence = _draw_regressions(ancova, imputations, rng)
    by_cell, shifts = ancova.by_cell, ancova.shifts(cumulative)
    # Between two cells: the product of their indicators' residuals in the regression.
    overlap = (
        np.diag(ancova.cell_sums[:, 0]) - ancova.cell_sums @ ancova.inverse @ ancova.cell_sums.T
    )
    estimates: list[list[Floats]] = [[] for _ in assumptions]
    squares = np.zeros((len(assumptions), ancova.visits))
    residuals = np.zeros((len(assumptions), *shifts.shape[:2]))
    unseen = int(np.isnan(ancova.data).sum())
    step = max(_VALUES_AT_ONCE // (unseen + ancova.visits * (len(overlap) + columns)), 1)
    for start in range(0, imputations, step):
        whiteners = whitener(sequence, slice(start, start + step))
        noise = rng.standard_normal((len(whiteners), unseen))
        coefficients, rss, cell_residuals = _analyse_at_random(ancova, whiteners, noise)
        for k, moves in enumerate(departures(whiteners, ancova.arms, assumptions)):
            estimates[k].append(ancova.targets @ coefficients + by_cell @ moves)
            moved = cell_residuals + overlap @ moves
            squares[k] += (rss + (moves * (cell_residuals + moved)).sum(axis=1)).sum(axis=0)
            residuals[k] += moved.sum(axis=0)

    per_rss = np.diag(ancova.targets @ ancova.inverse @ ancova.targets.T) / (n - columns)
    surfaces = []
    for batches, own_squares, own_residuals in zip(estimates, squares, residuals, strict=True):
        drawn = np.concatenate(batches)
        rss = np.empty((ancova.visits, 1 + ancova.arms, 1 + ancova.arms))
        rss[:, 0, 0] = own_squares / imputations
        rss[:, 0, 1:] = rss[:, 1:, 0] = np.einsum("cj,cja->ja", own_residuals, shifts) / imputations
        rss[:, 1:, 1:] = np.einsum("cja,cjb->jab", shifts, np.tensordot(overlap, shifts, 1))
        quadratic = per_rss[:, None, None, None] * rss
        between = (1 + 1 / imputations) * drawn.var(axis=0, ddof=1)
        quadratic[..., 0, 0] += between
        linear = np.dstack([drawn.mean(axis=0), np.tensordot(by_cell, shifts, 1)])
        surfaces.append(Surface(linear, quadratic, between))
    return surfaces


def _draw_regressions(ancova: Ancova, draws: int, rng: np.random.Generator) -> Sequence[Regression]:
    """The degrees of freedom make the first visit's interval that of an exact ANCOVA."""
    columns = ancova.design.shape[1]

    def sampler(arms: list[Floats], count: int) -> list[list[Regression]]:
        groups = [seen_at(arms[0], columns - 1 + visit) for visit in range(ancova.visits)]
        return [[draw_conjugate(group, group.size - columns, 0, count, rng) for group in groups]]

    return draw_across_gaps(sampler, [ancova.data], draws, rng)[0]


def _analyse_at_random(ancova: Ancova, whiteners: Floats, noise: Floats) -> tuple[Floats, ...]:
    """By imputation under MAR and visit: coefficients, the RSS, and the residuals' sums by cell."""
    known, incomplete = (
        np.nan_to_num(ancova.data[:, -ancova.visits :]),
        np.isnan(ancova.data).any(1),
    )
    cells = len(ancova.cell_sums)
    products, squares, sums = _impute(
        ancova.data[incomplete], ancova.cell[incomplete], cells, whiteners, noise
    )
    products, squares = products.mT + ancova.design.T @ known, squares + (known**2).sum(axis=0)
    sums += sums_by(ancova.cell, known, cells)
    coefficients = ancova.inverse @ products
    rss = squares - (coefficients * products).sum(axis=1)
    return coefficients, rss, sums - ancova.cell_sums @ coefficients


@kernel
def _impute(
    data: Floats, cell: Integers, cells: int, whiteners: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """Of the imputed values alone: products with the design, squares, and sums by cell."""
    draws, visits, width = whiteners.shape
    first, row, root, used = width - visits, np.ones(width), np.empty((visits + 1, visits)), 0
    products, squares = np.zeros((draws, visits, first)), np.zeros((draws, visits))
    sums = np.zeros((draws, cells, visits))
    for i in range(len(data)):
        gaps, end = missing_columns(data[i])
        row[1:], unseen = data[i], np.flatnonzero(np.isnan(data[i])) + 1
        for d in range(draws):
            errors = noise[d, used:]
            if len(gaps):
                fill_gaps(row, gaps, end, whiteners[d], errors, root)
            for place, column in enumerate(unseen):
                visit = column - first
                if column >= end:
                    weights, rest = whiteners[d, visit], errors[place]
                    for k in range(column):
                        rest -= weights[k] * row[k]
                    row[column] = rest / weights[column]
                value = row[column]
                squares[d, visit] += value**2
                sums[d, cell[i], visit] += value
                for k in range(first):
                    products[d, visit, k] += value * row[k]
        used += len(unseen)
    return products, squares, sums
