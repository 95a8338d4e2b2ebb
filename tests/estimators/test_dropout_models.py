import json

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, signal, stats

from nonignorable.analysis.dropout.fitting import MODELS as LIBRARY_MODELS
from nonignorable.estimators.dropout.convergence import convergence_of
from nonignorable.estimators.dropout.criteria import (
    SUMMARIES,
    Fit,
    Loss,
    deviance_of,
    dic_by_subject,
    predictive_loss,
    simulate_subjects,
)
from nonignorable.estimators.dropout.hazard import softplus_sum
from nonignorable.estimators.dropout.mnar import build_target, log_posterior
from nonignorable.estimators.dropout.regression_draws import draw_regression, draw_shared_regression
from nonignorable.estimators.dropout.regressions import LogNormalSd, Priors, UniformSd, Units
from nonignorable.estimators.group import Group
from nonignorable.estimators.streams import stream
from nonignorable.studies.ppl.generate import true_arm
from nonignorable.studies.ppl.simulate import FITTERS, rounded
from tests.reference import jags
from tests.reference.trials import VISITS, simulate_trial
from tests.support import SIMULATION_PRIORS, TRUTHS, trial_arms


def four_visit_arms(model, n, rng, **options):
    frame, _ = simulate_trial(model, n, rng, **options)
    return [rows[VISITS].to_numpy() for _, rows in frame.groupby("arm")]


@pytest.mark.parametrize("model", ["SM0", "SM", "MM1", "MM2"])
def test_posterior_means_deviance_and_losses_agree_with_jags(model):
    stored = json.loads(jags.STORED.read_text())
    arms = [np.array(y, dtype=float) for y in stored["arms"]]
    runs = []
    for run in range(10):
        rng = stream(run, model)
        fit = FITTERS[model](arms, SIMULATION_PRIORS, 2000, rng)
        runs.append({"deviance": deviance_of(fit, arms).mean})
        for a, arm in enumerate(fit.arms, start=1):
            runs[-1] |= {f"{name}[{a}]": draws.mean() for name, draws in arm.parameters().items()}
        for name, loss in predictive_loss(fit, arms, rng).items():
            runs[-1] |= {f"gof_{name}": loss.gof, f"complexity_{name}": loss.complexity}
    ours, theirs = pd.DataFrame(runs), pd.DataFrame(stored[model])
    assert set(ours) == set(theirs)
    z = (ours.mean() - theirs.loc[0]) / np.hypot(ours.sem(), theirs.loc[1])
    # Both errors come from about ten runs, and about 40 quantities are compared.
    assert z.abs().max() < stats.t.isf(0.005 / len(z), df=15), z.abs().nlargest(3)


@pytest.mark.parametrize(
    ("truth", "variances"),
    [
        ("SM0", [41.7, 8.72, 30.7, 2112]),
        ("MM1", [1114, 270.2, 417.5, 298200]),
        ("MM2", [1667, 510.7, 408.2, 493300]),
    ],
)
def test_generators_have_the_known_variances_of_t(truth, variances):
    moments = [true_arm(arm, 1).summary_moments() for arm in TRUTHS[truth]]
    assert sum(second - first**2 for first, second in moments) == pytest.approx(
        variances, rel=0.006
    )


@pytest.mark.parametrize(
    ("model", "visits"), [("mixture", 2), ("mixture", 4), ("selection-mar", 3)]
)
def test_closed_forms_and_quadrature_agree_with_simulated_subjects(model, visits, rng):
    arms = [y[:, :visits] for y in four_visit_arms(model, 80, rng)]
    posterior = LIBRARY_MODELS[model](arms, Priors(Units.of(arms)), 2000, rng).arms[0]
    subjects = simulate_subjects(posterior, 1_000_000, rng)
    values = np.array([summary(subjects) for summary in SUMMARIES.values()])
    for exact, simulated in zip(posterior.summary_moments(), (values, values**2), strict=True):
        assert (np.abs(simulated.mean(axis=1) - exact) < 4 * stats.sem(simulated, axis=1)).all()


def test_summaries_follow_the_supplements_table():
    y = np.array([[2, np.nan, np.nan], [2, 5, np.nan], [2, 5, 9]])
    values = [summary(y).tolist() for summary in SUMMARIES.values()]
    assert values == [[-2, -2, 7], [0, 0, 7], [2, 3, 7], [4, 9, 49]]


@given(st.floats(0, 1e6))
def test_loss_weights_fit_by_k(k):
    assert Loss(gof=6, complexity=1).criterion(k) == pytest.approx(7 - 6 / (k + 1))


@pytest.mark.parametrize("model", LIBRARY_MODELS)
def test_subjects_parts_add_up_and_p_d_counts_the_parameters(model, rng):
    arms = four_visit_arms(model, 250, rng, effects=(0, -1, -2))
    fit = LIBRARY_MODELS[model](arms, Priors(Units.of(arms), unseen_sd=0.2), 1000, rng)
    deviance = deviance_of(fit, arms)
    assert dic_by_subject(fit, arms).sum() == pytest.approx(
        deviance.mean + deviance.p_d_plug_in, abs=2
    )
    parameters = {"selection-mar": 54, "selection-mnar": 54, "mixture": 69, "mixture-shared": 57}
    assert deviance.p_d_plug_in == pytest.approx(parameters[model], abs=3)


def test_selection_deviance_is_that_of_a_multivariate_normal_and_logits(rng):
    truth = TRUTHS["SM0"][1]
    y = true_arm(truth, 40).simulate(rng)
    expected = 0
    for subject in y:
        s = np.isfinite(subject).sum()
        covariance = np.array(truth["covariance"])[:s, :s]
        expected += stats.multivariate_normal(truth["mean"][:s], covariance).logpdf(subject[:s])
        for j in range(min(s, 2)):
            chance = stats.logistic.cdf(
                truth["leave_intercepts"][j] + truth["leave_slope"] * subject[j]
            )
            expected += stats.bernoulli.logpmf(j + 1 == s, chance)
    assert true_arm(truth, 1).deviance(y) == pytest.approx([-2 * expected])


@given(st.integers(1, 3000), st.floats(-8, 8), st.floats(-6, 6))
def test_condensed_logistic_sums_equal_the_full_ones(count, intercept, slope):
    rng = np.random.default_rng(count)
    y, a, b = rng.gamma(2, size=count), rng.normal(intercept, 1, 300), slope * rng.random(300)
    expected = np.logaddexp(0, a + b * y[:, None]).sum(axis=0)
    assert softplus_sum(y, a, b) == pytest.approx(expected, abs=1e-11 * count)


def test_a_regression_without_data_returns_its_prior(rng):
    drawn = draw_regression(Group.of(np.empty((0, 1))), 2.0, LogNormalSd(1.5, 0.5), 50_000, rng)
    assert stats.kstest(drawn.intercept, stats.norm(0, 2).cdf).pvalue > 0.001
    assert stats.kstest(drawn.sd, stats.lognorm(0.5, scale=1.5).cdf).pvalue > 0.001


def test_a_regression_under_flat_priors_has_the_textbook_posterior(rng):
    x = rng.normal(size=12)
    y = 1 + 2 * x + rng.normal(size=12)
    drawn = draw_regression(Group.of(np.column_stack([x, y])), 1e4, UniformSd(1e3), 50_000, rng)
    fit = stats.linregress(x, y)
    rss = np.sum((y - fit.intercept - fit.slope * x) ** 2)
    assert stats.kstest(rss / drawn.sd**2, stats.chi2(9).cdf).pvalue > 0.001
    slope = stats.t(9, fit.slope, fit.stderr * np.sqrt(10 / 9))
    assert stats.kstest(drawn.slopes[0], slope.cdf).pvalue > 0.001


@pytest.mark.parametrize("sd_prior", [UniformSd(100), LogNormalSd(3, 2)], ids=["direct", "chain"])
def test_shared_regression_weighs_separated_modes_as_integration_does(sd_prior, rng):
    x = stats.zscore(rng.normal(size=25))
    noise = stats.zscore(stats.linregress(x, e := rng.normal(size=25)).slope * x - e)
    arms = [np.column_stack([x, level + x + sd * noise]) for level, sd in ((0, 1), (12, 1.04))]
    groups = [Group.of(arm) for arm in arms]
    (drawn, _), sampled = draw_shared_regression(groups, True, 30.0, sd_prior, 40_000, rng)
    assert bool(sampled) == isinstance(sd_prior, LogNormalSd)

    level, slope, log_sd = np.ix_(
        np.linspace(-3, 15, 300), np.linspace(-2, 4, 61), np.linspace(-2, 4.6, 150)
    )
    density = stats.norm.pdf(level[..., 0], 0, 30) * stats.norm.pdf(slope[..., 0], 0, 30)
    for arm in arms:
        rss = ((arm[:, 1] - level - slope * x) ** 2).sum(axis=-1, keepdims=True)
        likelihood = np.exp(-25 * log_sd - rss / 2 / np.exp(2 * log_sd))
        density = density * (likelihood * np.exp(sd_prior.log_density(log_sd))).sum(axis=-1)
    marginal = density.sum(axis=1) / density.sum()
    assert marginal[150] < 1e-6 * marginal.max()
    assert 0.5 < marginal[:150].sum() < 0.9
    assert np.mean(drawn.intercept < 6) == pytest.approx(marginal[:150].sum(), abs=0.012)


def test_mnar_gradient_matches_finite_differences(rng):
    y = four_visit_arms("selection-mnar", 40, rng)[0]
    target = build_target(y, Priors(Units.of([y]), unseen_mean=0.5))
    point, gradient = rng.normal(0, 0.5, 17), np.empty(17)
    log_posterior(point, target, gradient)
    numeric = optimize.approx_fprime(point, log_posterior, 1e-7, target, np.empty(17))
    assert gradient == pytest.approx(numeric, abs=1e-3, rel=1e-4)


def test_convergence_notices_a_chain_that_sits_apart(rng):
    draws = rng.normal(size=4000)
    assert convergence_of(Fit([], [draws])).r_hat < 1.01
    apart = convergence_of(Fit([], [draws, draws + 2 * (np.arange(4000) < 1000)]))
    assert apart.r_hat > 1.1
    assert apart.ess < 100


@pytest.mark.parametrize("memory", [-0.3, 0, 0.5, 0.95])
@pytest.mark.parametrize("length", [500, 1001])
def test_convergence_diagnostics_equal_arvizs(memory, length, rng):
    # Rounding makes ties.
    chains = signal.lfilter([1], [1, -memory], rng.standard_t(4, (4, length))).round(1)
    expected = float(array_stats.ess(chains)), float(array_stats.rhat(chains))
    assert convergence_of(Fit([], [chains.ravel()])) == pytest.approx(expected, rel=1e-9)


def test_rounding_deviance_draws_adds_a_hundred_twenty_fourths_to_p_d(rng):
    arms = trial_arms("MM1", 2000)
    exact = deviance_of(FITTERS["MM1"](arms, SIMULATION_PRIORS, 200_000, rng), arms)
    assert exact.p_d_variance == pytest.approx(30.2, abs=0.4)
    assert rounded(exact, 4).p_d_variance - exact.p_d_variance == pytest.approx(100 / 24, abs=0.2)
