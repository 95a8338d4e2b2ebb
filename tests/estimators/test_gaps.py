import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable.analysis.dropout.fitting import MODELS
from nonignorable.estimators.dropout import gaps
from nonignorable.estimators.dropout.gaps import RegressionPrior, draw_across_gaps
from nonignorable.estimators.dropout.regressions import Priors, Units, named_parameters
from nonignorable.estimators.dropout.selection import regressions_of_normal
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.model import Model, means_and_roots
from nonignorable.estimators.triangular import add_drawn_gaps
from tests.reference.trials import conditional, normal_trial, regression_ml


def incomplete_normal(seed, n=30, visits=5):
    rng = np.random.default_rng(seed)
    mean, covariance = rng.normal(size=visits), np.cov(rng.normal(size=(visits, 12)))
    y = rng.multivariate_normal(mean, covariance, n)
    y[:, 1:][rng.random((n, visits - 1)) < 0.25] = np.nan
    return y, mean, covariance


@given(st.integers(0, 1000))
def test_the_likelihood_with_gaps_is_the_normal_density_of_what_was_seen(seed):
    y, mean, covariance = incomplete_normal(seed)
    expected = [
        stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(row[seen])
        for row, seen in zip(y, ~np.isnan(y), strict=True)
    ]
    sequence = regressions_of_normal(mean, covariance)
    assert gaps.outcome_log_likelihood(sequence, y)[:, 0] == pytest.approx(expected)
    assert gaps.outcome_deviance(sequence, y) == pytest.approx([-2 * sum(expected)])


def test_gaps_are_drawn_from_their_conditional_distribution(rng):
    _, mean, covariance = incomplete_normal(0)
    row, total = np.array([1, 1, np.nan, np.nan, -1, np.nan]), np.zeros((6, 6))
    whitening = gaps.whitener(regressions_of_normal(mean, covariance))[..., 0].copy()
    for _ in range(20_000):
        add_drawn_gaps(total, row, whitening, np.empty((6, 5)), rng)
    drawn, gone = total[2:4] / 20_000, np.array([False, True, True, False])
    centre, spread = conditional(row[1:5], mean[:4], covariance[:4, :4], gone)
    assert drawn[:, 0] == pytest.approx(centre, abs=0.03)
    assert drawn[:, 2:4] == pytest.approx(np.tril(spread + np.outer(centre, centre)), abs=0.05)
    assert not total[5].any()


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        ("selection-mar", RegressionPrior(0.0, 0.0, 0.0, False)),
        ("mixture", RegressionPrior(1 / 9, np.log(0.5), 1 / 1.5**2, False)),
        ("mixture-shared", RegressionPrior(1 / 9, np.log(0.5), 1 / 1.5**2, True)),
    ],
)
def test_without_gaps_the_chain_has_the_posterior_that_is_drawn_directly(model, prior, rng):
    arms = normal_trial(25, rng)
    direct = MODELS[model](arms, Priors(Units.raw(4)), 40_000, rng).arms[1].parameters()
    chained = named_parameters(draw_across_gaps(arms, prior, 40_000, rng)[1][1:])
    for name, draws in chained.items():
        ours, theirs = (np.quantile(values, [0.05, 0.5, 0.95]) for values in (draws, direct[name]))
        assert ours == pytest.approx(theirs, abs=0.02 * np.ptp(theirs)), name


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_a_refit_equal_a_plain_em(seed):
    data, *_ = incomplete_normal(seed, 150)
    model, y = Model.of(np.zeros(150, int), data[:, :1], True, 0), data[:, 1:]
    likelihood = Likelihood.of(model, y)
    whole, left_out = likelihood.maximum(), int(np.argmax(likelihood.pattern_keys[:, 2]))
    (refit,) = likelihood.without_each(whole, slice(left_out, left_out + 1))
    for ours, rows in ((whole, np.arange(150)), (refit, np.delete(np.arange(150), left_out))):
        coefficients, covariance = regression_ml(model.design[rows], y[rows], 300)
        (slopes,), (root,) = means_and_roots(ours)
        assert pytest.approx(coefficients, abs=1e-5) == slopes.T
        assert np.linalg.inv(root.T @ root) == pytest.approx(covariance, abs=1e-5)
