import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable.estimators.dropout import gaps
from nonignorable.estimators.dropout.selection import regressions_of_normal
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.model import Model, means_and_roots
from tests.reference.trials import conditional, regression_ml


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
    y = np.tile([1, np.nan, np.nan, -1, np.nan], (20_000, 1))
    seen_by_sampler = []

    def sampler(arms, draws):
        seen_by_sampler.append(arms[0])
        return [regressions_of_normal(mean, covariance)]

    gaps.draw_across_gaps(sampler, [np.vstack([y, np.ones((200_000, 5))])], 4, rng)
    drawn, gone = seen_by_sampler[-1][:20_000], np.array([False, True, True, False])
    centre, spread = conditional(y[0, :4], mean[:4], covariance[:4, :4], gone)
    assert drawn[:, 1:3].mean(axis=0) == pytest.approx(centre, abs=0.03)
    assert np.cov(drawn[:, 1:3].T) == pytest.approx(spread, abs=0.03)
    assert np.isnan(drawn[:, 4]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_a_refit_equal_a_plain_em(seed):
    data, *_ = incomplete_normal(seed, 150)
    model, y = Model.of(np.zeros(150, int), data[:, :1], True, 0), data[:, 1:]
    likelihood = Likelihood.of(model, y)
    whole, left_out = likelihood.maximum(), int(np.argmax(likelihood.homes[:, 2]))
    (refit,) = likelihood.without_each(whole, slice(left_out, left_out + 1))
    for ours, rows in ((whole, np.arange(150)), (refit, np.delete(np.arange(150), left_out))):
        coefficients, covariance = regression_ml(model.design[rows], y[rows], 300)
        (slopes,), (root,) = means_and_roots(ours)
        assert pytest.approx(coefficients, abs=1e-5) == slopes.T
        assert np.linalg.inv(root.T @ root) == pytest.approx(covariance, abs=1e-5)
