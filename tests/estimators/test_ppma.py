import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable.estimators.interval import posterior_interval
from nonignorable.estimators.ppma.bootstrap import UnitSums, moments_of_totals
from nonignorable.estimators.ppma.imputation import (
    impute_by_selection,
    impute_by_spline,
    posterior_lines,
)
from nonignorable.estimators.ppma.moments import SampleMoments
from nonignorable.estimators.ppma.normal import (
    draw_posterior,
    ml_mean,
    phi_of,
    unexplained_variance,
)
from nonignorable.estimators.ppma.spline import Chain, Smoother, fit_splines, spline_mean
from nonignorable.estimators.variates import state_from
from tests.reference import plain_ppma
from tests.support import pool_mean

LAMBDAS = [0, 1, np.inf]


def sample(rng, n=150, spread=1.0):
    x = rng.normal(size=n)
    y = 2 + 0.7 * x + rng.normal(size=n)
    missing = np.arange(n) % 5 < 2
    return np.where(missing, 0.6 + spread * x, x), np.where(missing, np.nan, y)


def moments_of(x, y):
    return SampleMoments.of(x[:, None], y).of_proxy(np.ones(1))


@pytest.mark.parametrize(("lam", "slope"), [(0, 0.5), (1, 1), (np.inf, 2)])
def test_ml_equals_the_closed_form_on_data_with_exact_moments(lam, slope, rng):
    scores = np.linalg.qr(np.column_stack([np.ones(50), rng.normal(size=(50, 2))])).Q[:, 1:]
    x, y = (scores @ np.linalg.cholesky([[1, 0.5], [0.5, 1]]).T).T
    moments = moments_of(np.append(x, x + 1), np.append(y, np.full(50, np.nan)))
    assert ml_mean(moments, phi_of(lam)) == pytest.approx(slope / 2)
    assert unexplained_variance(moments, phi_of(lam)) == pytest.approx(np.var(y - slope * x))


@given(st.integers(0, 10**6), st.floats(0, 50), st.floats(-1e3, 1e3))
def test_ml_follows_the_supplements_formula_at_any_lambda_and_shift(seed, lam, shift):
    x, y = sample(np.random.default_rng(seed))
    ours = ml_mean(moments_of(x, y + shift), phi_of(lam))
    assert ours == pytest.approx(plain_ppma.ml(x, y, lam) + shift, abs=1e-8)


@pytest.mark.parametrize(("n", "units"), [(60, 60), (2500, 2500), (2500, 1250)])
def test_bootstrap_matches_resampling_rows_and_refitting(n, units, rng):
    z = rng.normal(size=(n, 2))
    y = np.where(rng.random(n) < 0.5 * (z[:, 0] > 0), np.nan, z @ [1, 2] + rng.normal(size=n))
    sums = UnitSums.of(z, y, np.ones(3), np.ones(n), np.arange(n) % units, units)
    resamples = moments_of_totals(sums.bootstrap(4000, state_from(rng)), sums.centre)
    ours = ml_mean(resamples.of_proxy(resamples.least_squares()), 0.5)
    rows = rng.integers(n, size=(1500, n))
    plain = [plain_ppma.ml(plain_ppma.proxy(z[i], y[i]), y[i], 1) for i in rows]
    assert stats.ks_2samp(ours, plain).pvalue > 0.001


@pytest.mark.parametrize("spread", [1.2, 0.7])
@pytest.mark.parametrize("lam", LAMBDAS)
def test_bayes_matches_the_plain_algorithm(lam, spread, rng):
    x, y = sample(rng, 60, spread)
    ours = draw_posterior(moments_of(x, y), phi_of(lam), 100_000, state_from(rng))
    assert stats.ks_2samp(ours.mean, plain_ppma.bayes(x, y, lam, 100_000, rng)).pvalue > 0.001


def test_inadmissible_share_is_an_f_probability(rng):
    x, y = sample(rng, 100, spread=0.8)
    seen = ~np.isnan(y)
    ratio = (plain_ppma.line_rss(y[seen], x[seen]) / 58) / x[~seen].var(ddof=1)
    share = draw_posterior(moments_of(x, y), 1.0, 100_000, state_from(rng)).inadmissible.mean()
    assert 0.05 < share == pytest.approx(stats.f.cdf(ratio, 58, 39), abs=0.005)


@pytest.mark.parametrize("phi", [0, 0.5, 1])
def test_normal_imputations_recover_the_unseen_outcomes_distribution(phi, rng):
    x = rng.normal(size=100_000)
    y = 0.8 * x + 0.6 * rng.normal(size=len(x))
    missing = rng.logistic(size=len(x)) < 0.5 * ((1 - phi) * x + phi * y)
    posterior = draw_posterior(moments_of(x, np.where(missing, np.nan, y)), phi, 5, state_from(rng))
    imputed = rng.normal(
        posterior.intercept + np.outer(x[missing], posterior.slope), posterior.residual_sd
    ).T
    assert imputed.mean() == pytest.approx(y[missing].mean(), abs=0.015)
    assert np.cov(imputed[0], x[missing]) == pytest.approx(np.cov(y[missing], x[missing]), abs=0.03)


@pytest.mark.parametrize("on_x", [0.0, 1.0])
def test_the_selection_models_sampler_matches_the_plain_one(on_x, rng):
    x = rng.gamma(1, 4, 60)
    y = rng.normal(10 + x)
    y[rng.normal(0.2 * (y - 14)) > 0] = np.nan
    ours = impute_by_selection(x, y, on_x, Chain(200, 20, 5000), state_from(rng)).T
    plain = plain_ppma.selection_imputations(x, y, on_x, 600, rng, thin=20)
    for statistic in (np.mean, np.std):
        assert stats.ks_2samp(statistic(ours, axis=1), statistic(plain, axis=1)).pvalue > 0.001


@pytest.mark.parametrize(("knots", "prior"), [(1, 1e-5), (6, 1e-4), (6, 2.0)])
def test_gibbs_sampler_matches_the_plain_one(knots, prior, rng):
    u = rng.gamma(2, size=60)
    v = 3 * np.sin(u) + rng.normal(0, 0.7, 60)
    points = np.array([-1, u.mean(), u.max(), u.max() + 2])
    chain = Chain(500, 20, 20_000)
    (ours,) = fit_splines(u[None], v[None], Smoother(knots, prior), chain, state_from(rng, 1))
    positions, betas, sds = plain_ppma.gibbs(u, v, knots, rng, iterations=30_000, prior=prior)
    plain = np.column_stack([betas @ plain_ppma.basis(points, positions).T, sds])
    for left, right in zip(
        np.column_stack([spline_mean(ours, points).T, ours.sd]).T, plain.T, strict=True
    ):
        assert stats.ks_2samp(left, right).pvalue > 0.001


@pytest.mark.parametrize("lam", LAMBDAS)
def test_whole_spline_method_matches_the_plain_one(lam, rng):
    x, y = sample(rng, 80, spread=1.3)
    weights, chain = (0.0, 1.0) if np.isinf(lam) else (1.0, float(lam)), Chain(1000, 10, 100)
    copies, settings = np.tile([[x], [y]], (1, 400, 1)), (weights, Smoother(2, 1e-4), chain)
    imputations = impute_by_spline(*copies, *settings, posterior_lines, state_from(rng, 400))
    ours = [pool_mean(y, imputed) for imputed in imputations]
    plain = [plain_ppma.s_ppma(x, y, lam, 2, rng) for _ in range(40)]
    assert stats.ttest_ind(np.array(ours)[:, :2], plain).pvalue.min() > 0.001


@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(1, 9))
def test_pooling_is_rubins_rules(seed, imputations, m):
    rng = np.random.default_rng(seed)
    seen, imputed = rng.normal(5, 1, 7), rng.normal(6, 2, (imputations, m))
    completed = np.hstack([np.tile(seen, (imputations, 1)), imputed])
    between = (1 + 1 / imputations) * completed.mean(axis=1).var(ddof=1)
    total = completed.var(axis=1, ddof=1).mean() / (7 + m) + between
    assert pool_mean(np.append(seen, [np.nan] * m), imputed.T.copy()) == pytest.approx(
        (completed.mean(), total**0.5, between / total)
    )


@given(st.integers(2, 300), st.floats(0.5, 0.99))
def test_posterior_interval_has_numpys_quantiles(count, level):
    draws = np.random.default_rng(count).normal(size=count)
    estimate, _, lower, upper = posterior_interval(draws, level)
    expected = np.quantile(draws, [0.5, (1 - level) / 2, (1 + level) / 2])
    assert [estimate, lower, upper] == pytest.approx(expected)
