import numpy as np
import pytest
from scipy import stats

from nonignorable.estimators.ppma.hot_deck import hot_deck
from nonignorable.estimators.ppma.imputation import pool_mean
from nonignorable.estimators.ppma.spline import (
    Chain,
    Smoother,
    SplineDraws,
    fit_spline,
    spline_mean,
)
from nonignorable.streams import stream
from nonignorable.studies.ppma.simulate import draw_samples
from tests.reference import plain_ppma
from tests.support import DEFAULTS, DESIGNS


def literal_hot_deck(x, line, spline, rng):
    pool = ((x[:, None] - line[0]) / line[1]).ravel()
    curves = zip(spline_mean(spline, pool), spline.sd, strict=True)
    return np.array([plain_ppma.nearest_donor(x, pool, rng.normal(f, sd)) for f, sd in curves])


def paired_differences(design, n, replicates):
    """Ours minus the literal form, given the same splines and pools: bias, and relative width."""
    entry, results = DESIGNS[design], []
    for data in draw_samples(entry.design, n, 0, range(replicates)):
        rng = stream(data.number)
        missing = np.isnan(data.sample.y)
        y, x = data.y_seen, data.x[~missing]
        spline = fit_spline(
            y, x, Smoother(entry.effort(n, DEFAULTS["ppma"]).knots, 1e-4), Chain(1000, 10, 100), rng
        )
        variance = plain_ppma.line_rss(y, x) / rng.chisquare(len(y) - 2, 100)
        line = tuple(plain_ppma.draw_lines(y, x, variance, rng))
        decks = (hot_deck, literal_hot_deck)
        results.append(
            [pool_mean(y, deck(data.x[missing], line, spline, rng))[:2] for deck in decks]
        )
    ours, literal = np.transpose(results, (1, 2, 0))
    differences = (ours - literal) / [[1], [literal[1].mean()]]
    return [(row.mean(), stats.sem(row)) for row in differences]


@pytest.mark.parametrize(("design", "replicates"), [("3A", 150), ("2A", 700)])
def test_shortcut_keeps_the_literal_forms_bias_and_width(design, replicates):
    (bias, bias_se), (width, width_se) = paired_differences(design, 100, replicates)
    assert abs(bias) < 3 * bias_se
    assert abs(width) + 2 * width_se < 0.01


def test_donors_match_in_distribution_where_dense_and_where_out_of_reach(rng):
    # The curve rises to 1 and falls again, so it never comes near the largest x.
    draws = 4000
    intercepts, slopes = np.tile([0.0, 1.5], (draws, 1)), np.tile([1.0, -0.5], (draws, 1))
    spline = SplineDraws(-1.0, 2.0, intercepts, slopes, np.full(draws, 0.3))
    x = np.append(rng.normal(0, 0.6, 27), [-3.0, 2.5, 4.0])
    line = rng.normal(0, 0.15, 100), rng.normal(1, 0.1, 100)
    ours, literal = hot_deck(x, line, spline, rng), literal_hot_deck(x, line, spline, rng)
    assert stats.ks_2samp(ours, literal).pvalue.min() > 0.001 / len(x)


def test_identical_nonrespondents_all_get_donors(rng):
    spline = SplineDraws(0.0, 1.0, np.zeros((5, 2)), np.ones((5, 2)), np.ones(5))
    line = rng.normal(0, 0.1, 100), rng.normal(1, 0.1, 100)
    assert np.isin(hot_deck(np.full(8, 2.0), line, spline, rng), (2 - line[0]) / line[1]).all()
