import numpy as np
import pytest
from scipy import stats

from nonignorable.estimators.ppma.hot_deck import hot_deck
from nonignorable.estimators.ppma.spline import (
    Chain,
    Smoother,
    SplineDraws,
    fit_splines,
    spline_mean,
)
from nonignorable.estimators.streams import stream
from nonignorable.estimators.variates import state_from
from nonignorable.studies.ppma.samples import draw_samples
from tests.reference import plain_ppma
from tests.support import DEFAULTS, DESIGNS, pool_mean


def literal_hot_deck(x, line, spline, rng):
    pool = ((x[:, None] - line[0]) / line[1]).ravel()
    curves = zip(spline_mean(spline, pool).T, spline.sd, strict=True)
    return np.column_stack(
        [plain_ppma.nearest_donor(x, pool, rng.normal(f, sd)) for f, sd in curves]
    )


def shortcut(x, line, spline, rng):
    return hot_deck(x, line, spline, state_from(rng))


def paired_differences(design, n, replicates):
    """Ours minus the literal form, given the same splines and pools: bias, and relative width."""
    entry, results, rng = DESIGNS[design], [], stream(0)
    smoother = Smoother(entry.effort(n, DEFAULTS["ppma"]).knots, 1e-4)
    for block in draw_samples(entry.design, n, 0, range(replicates)):
        splines = fit_splines(
            block.y, block.x, smoother, Chain(1000, 10, 100), block.states("", None)
        )
        for x, y, spline in zip(block.x, block.y, splines, strict=True):
            seen = ~np.isnan(y)
            variance = plain_ppma.line_rss(y[seen], x[seen]) / rng.chisquare(seen.sum() - 2, 100)
            line = tuple(plain_ppma.draw_lines(y[seen], x[seen], variance, rng))
            decks = (shortcut, literal_hot_deck)
            results.append([pool_mean(y, deck(x[~seen], line, spline, rng))[:2] for deck in decks])
    ours, literal = np.transpose(results, (1, 2, 0))
    differences = (ours - literal) / [[1], [literal[1].mean()]]
    return [(row.mean(), stats.sem(row)) for row in differences]


@pytest.mark.parametrize(
    ("design", "replicates"), [("3A", 150), pytest.param("2A", 700, marks=pytest.mark.slow)]
)
def test_shortcut_keeps_the_literal_forms_bias_and_width(design, replicates):
    (bias, bias_se), (width, width_se) = paired_differences(design, 100, replicates)
    assert abs(bias) < 3 * bias_se
    assert abs(width) + 2 * width_se < 0.01


def test_donors_match_in_distribution_where_dense_and_where_out_of_reach(rng):
    # The curve rises to 1 and falls again, so it never comes near the largest x.
    draws = 4000
    intercepts, slopes = np.tile([[0.0], [1.5]], draws), np.tile([[1.0], [-0.5]], draws)
    spline = SplineDraws(-1.0, 2.0, intercepts, slopes, np.full(draws, 0.3))
    x = np.append(rng.normal(0, 0.6, 27), [-3.0, 2.5, 4.0])
    line = rng.normal(0, 0.15, 100), rng.normal(1, 0.1, 100)
    ours, literal = shortcut(x, line, spline, rng), literal_hot_deck(x, line, spline, rng)
    assert stats.ks_2samp(ours, literal, axis=1).pvalue.min() > 0.001 / len(x)


def test_identical_nonrespondents_all_get_donors(rng):
    spline = SplineDraws(0.0, 1.0, np.zeros((2, 5)), np.ones((2, 5)), np.ones(5))
    line = rng.normal(0, 0.1, 100), rng.normal(1, 0.1, 100)
    gaps = shortcut(np.full(8, 2.0), line, spline, rng)[..., None] - (2 - line[0]) / line[1]
    assert np.abs(gaps).min(axis=-1).max() < 1e-12
