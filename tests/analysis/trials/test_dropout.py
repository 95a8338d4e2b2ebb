import re

import arviz_stats.base
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable import ConvergenceWarning, InputError, compare_dropout_models
from nonignorable.analysis.dropout import fitting
from nonignorable.analysis.dropout.fitting import Estimand, arm_means, contrasts
from nonignorable.analysis.trial.visit_order import times_of
from nonignorable.estimators.dropout import convergence
from nonignorable.estimators.dropout.regressions import Priors, Units
from nonignorable.estimators.streams import stream
from tests.reference.trials import (
    VISITS,
    covariate_trial,
    normal_trial,
    regression_ml,
    simulate_trial,
)
from tests.support import EXAMPLES, REPLICATES, assert_nominal

WIDE = pd.read_csv(EXAMPLES / "trial.csv")
LONG = WIDE.melt(["patient", "arm"], var_name="visit", value_name="pain").dropna()
AS_LONG = {"subject": "patient", "time": "visit", "outcome": "pain"}


def compare(data=WIDE, **options):
    layout = AS_LONG if "pain" in data else {"visits": VISITS, "subject": "patient"}
    return compare_dropout_models(data, **layout | {"arm": "arm", "models": ["mixture"]} | options)


def covers_the_effect(model, n, replicate, gaps=0, **truth):
    """The command's adjusted interval, without the criteria that take most of its time."""
    arms = normal_trial(n, rng := stream(replicate, n, "coverage"), **truth)
    for y in arms if gaps else ():
        y[:, 1:-1][rng.random(y[:, 1:-1].shape) < gaps] = np.nan
    estimand = Estimand(0, np.concatenate(arms)[:, 0].mean(), 0, 0, [], 0.95)
    fit = fitting.MODELS[model](arms, Priors(Units.of(arms)), 2000, rng)
    effect = contrasts(arm_means(fit, estimand), estimand)[1].interval(0, 0.95)
    return effect.lower <= -0.5 <= effect.upper


def ml_effect(wide, visits, arms, adjusted):
    means = []
    for arm in arms:
        y = wide.loc[wide["arm"] == arm, visits].to_numpy(float)
        (mean,), covariance = regression_ml(np.ones((len(y), 1)), y, 500)
        gap = (wide[visits[0]].mean() - mean[0]) * adjusted
        means.append(mean[-1] + covariance[-1, 0] / covariance[0, 0] * gap)
    return means[0] - means[1]


@pytest.fixture(scope="module")
def full():
    return compare(models=None, baseline="week0")


@pytest.mark.parametrize("model", ["selection-mar", "mixture", "mixture-shared"])
def test_the_interval_covers_the_effect_in_a_small_trial(model):
    assert_nominal(np.mean([covers_the_effect(model, 15, k) for k in range(REPLICATES)]))


@pytest.mark.parametrize("baseline", [False, None, "week0"])
def test_the_mar_effect_is_near_maximum_likelihood(baseline):
    effect = compare(models=["selection-mar"], baseline=baseline).effects.iloc[0]
    expected = ml_effect(WIDE, VISITS, ["drug", "placebo"], baseline is not False)
    assert effect["contrast"] == "drug - placebo"
    assert effect["estimate"] == pytest.approx(expected, abs=effect["se"] / 10)


def test_beat_the_blues(real_data):
    wide, visits = pd.read_csv(real_data / "btheb.csv"), [f"bdi_{m}m" for m in (0, 2, 3, 5, 8)]
    result = compare(wide, visits=visits, models=None, baseline=False)
    effect = result.effects.set_index("model").loc["selection-mar"]
    expected = ml_effect(wide, visits, ["BtheB", "TAU"], adjusted=False)
    assert effect["estimate"] == pytest.approx(expected, abs=effect["se"] / 5)
    assert "BtheB, last seen at bdi_0m (0)" in result.notes[-1]
    losses = result.ranking.filter(like="loss_")
    assert (losses.max() < 1.5 * losses.min()).all()
    assert (result.ranking["flag"] == "").all()


def test_the_antidepressant_trial(real_data):
    long = pd.read_csv(real_data / "antidepressant.csv").rename(
        columns={"hamd17": "pain", "week": "visit"}
    )
    effect = compare(long, baseline="baseline", models=["selection-mar"]).effects.iloc[0]
    wide = long.pivot(
        index=["patient", "arm", "baseline"], columns="visit", values="pain"
    ).reset_index()
    expected = ml_effect(wide, ["baseline", 1, 2, 4, 6], ["drug", "placebo"], adjusted=True)
    assert expected == pytest.approx(-2.8, abs=0.1)
    assert effect["estimate"] == pytest.approx(expected, abs=effect["se"] / 5)


def test_the_macular_degeneration_trial_keeps_its_gaps(real_data):
    wide = pd.read_csv(real_data / "armd.csv")
    result = compare(wide, visits=list(wide)[3:], baseline="visual0", models=None)
    effect = result.effects.set_index("model").loc["mixture-shared"]
    assert effect["estimate"] == pytest.approx(-5.1, abs=effect["se"] / 5)
    assert (result.ranking["flag"] == "").all()
    assert "selection-mnar cannot take intermittent" in str(result)


@pytest.mark.slow
def test_many_gaps_give_maximum_likelihoods_effect_and_the_right_count_of_parameters(rng):
    wide, _ = covariate_trial(rng, 300, gaps=0.35)
    options = {"subject": None, "baseline": "week0", "models": ["selection-mar", "mixture"]}
    result = compare(wide, **options)
    expected = ml_effect(wide, VISITS, ["drug", "placebo"], adjusted=True)
    assert result.effects["estimate"].tolist() == pytest.approx([expected] * 2, abs=0.015)
    # In each arm: 4 means, 10 covariances and 4 for leaving.
    assert result.ranking.set_index("model")["p_d"]["selection-mar"] == pytest.approx(36, abs=2)
    assert len(result.plot().axes) == 5


def test_a_right_prior_on_the_unseen_outcome_removes_the_bias_of_mar(rng):
    frame, truths = simulate_trial("selection-mnar", 1200, rng, effects=[0])
    scale = np.sqrt(frame[VISITS].var(ddof=0).mean())
    options = {"models": ["selection-mar", "selection-mnar"], "unseen_prior": (0.2 * scale, 0.01)}
    means = compare_dropout_models(frame, visits=VISITS, draws=1000, **options).means.set_index(
        "model"
    )
    errors = (means["estimate"] - truths[0]) / means["se"]
    assert errors["selection-mar"] < -2.5 < errors["selection-mnar"] < 2.5
    assert means["estimate"].max() - means["estimate"].min() > 0.25


def test_long_and_wide_forms_agree_whatever_the_order_of_rows_and_columns(full):
    long = compare(LONG.sample(frac=1, random_state=0), models=None, baseline="week0")
    pd.testing.assert_frame_equal(long.to_frame(), full.to_frame())
    assert compare(visits=sorted(VISITS)).visits == long.visits == VISITS


def test_integer_names_and_an_explicit_order_are_respected():
    expected = compare(baseline="week0").effects
    numbered = WIDE.rename(columns=dict(zip(VISITS, [0, 4, 8, 12], strict=True)))
    assert compare(numbered, visits=[0, 4, 8, 12], baseline=0).effects.equals(expected)
    weeks = LONG.assign(visit=LONG["visit"].str[4:].astype(int))
    assert compare(weeks, baseline=0).effects.equals(expected)
    countdown = ["t3", "t2", "t1", "t0"]
    renamed = WIDE.rename(columns=dict(zip(VISITS, countdown, strict=True)))
    assert compare(renamed, visits=countdown, visit_order=countdown).visits == countdown


def test_priors_do_not_decide_the_ranking_when_visits_are_nearly_collinear(rng):
    weights = rng.normal(80, 18, (80, 1)) + rng.normal(0, 0.5, (80, 4)).cumsum(axis=1)
    weights[np.arange(4) >= rng.choice([1, 2, 3, 4, 4, 4, 4], (80, 1))] = np.nan
    frame = pd.DataFrame(weights, columns=VISITS).assign(arm=["a", "b"] * 40)
    result = compare(frame, subject=None, baseline="week0", models=["selection-mar", "mixture"])
    assert result.ranking["dic_difference"].max() < 20
    assert result.effects["se"].max() < 1.2 * result.effects["se"].min()


def test_rescaling_moves_only_the_deviances_constant(full):
    scaled = compare(WIDE.assign(**WIDE[VISITS] * 1000 + 1e6), models=None, baseline="week0")
    before, after = (result.to_frame().set_index("model").sort_index() for result in (full, scaled))
    constant = 2 * WIDE[VISITS].count().sum() * np.log(1000)
    assert after["p_d"].tolist() == pytest.approx(before["p_d"].tolist(), abs=0.6)
    assert (after["dic"] - constant).tolist() == pytest.approx(before["dic"].tolist(), abs=1)
    assert (after["effect"] / 1000).tolist() == pytest.approx(before["effect"].tolist(), abs=0.15)


def test_the_ranking_says_what_cannot_be_told_apart_and_leaves_mnar_out(full):
    ranking = full.ranking.set_index("model")
    assert ranking["ranked"].tolist() == [True, True, True, False]
    assert ranking["dic"][:3].is_monotonic_increasing
    assert (full.best, ranking["best"].any()) == (None, False)
    assert "cannot be told apart from selection-mar" in full.notes[0]
    assert ranking.loc["selection-mnar", "ess"] >= 400


def test_skewed_errors_do_not_make_mnar_the_best(rng):
    y = rng.gamma(1, size=(400, 3)).cumsum(axis=1)
    y[:, 1:][np.cumprod(rng.random((400, 2)) > 0.2, axis=1) == 0] = np.nan
    result = compare_dropout_models(pd.DataFrame(y), visits=[0, 1, 2], draws=1000, max_draws=1000)
    assert result.ranking.set_index("model")["dic"].idxmin() == "selection-mnar"
    assert result.best != "selection-mnar"


def test_a_clearly_better_model_is_the_best(rng):
    frame, _ = simulate_trial("mixture", 1500, rng)
    frame.loc[frame["week4"].isna(), "week0"] -= 10
    assert compare(frame, subject=None, models=["selection-mar", "mixture"]).best == "mixture"


def test_the_tipping_point_is_stable_and_only_its_stable_digits_are_printed():
    results = [compare(baseline="week0", rng=seed) for seed in range(8)]
    tipping = pd.concat(result.effects for result in results)
    assert tipping["tipping_delta"].std() < 0.025 * tipping["tipping_delta"].mean()
    assert tipping["tipping_delta"].std() < 2 * tipping["tipping_delta_mcse"].mean()
    for result in results:
        shown = re.search(r"drug - placebo .* (\S+)\n", str(result))[1]
        assert 10.0 ** -len(shown.partition(".")[2]) >= result.effects["tipping_delta_mcse"][0]


def test_a_model_that_has_not_converged_is_shown_but_is_not_the_best(monkeypatch):
    monkeypatch.setattr(convergence, "MOST_R_HAT", 1.0)
    with pytest.warns(ConvergenceWarning, match="selection-mar"):
        result = compare(models=["selection-mar", "mixture"], draws=400, max_draws=1600)
    first = result.ranking.iloc[0]
    assert (first["model"], first["flag"], first["draws"]) == (
        "selection-mar",
        "not converged",
        1600,
    )
    assert result.best is None


def test_a_negative_p_d_is_flagged(monkeypatch):
    real = fitting.deviance_of
    monkeypatch.setattr(fitting, "deviance_of", lambda *a: real(*a)._replace(at_plug_in=1e6))
    result = compare()
    assert (result.ranking["flag"][0], result.best) == ("negative pD", None)


def test_delta_moves_the_effect_by_the_share_unseen_and_tips_where_reported():
    start = compare().effects.iloc[0]
    unseen = WIDE["week12"].isna().groupby(WIDE["arm"]).mean()
    moved = [
        compare(delta=10, delta_arms=arms).effects["estimate"][0] for arms in (None, ["Placebo"])
    ]
    expected = start["estimate"] + 10 * np.array([unseen["drug"], -unseen["placebo"]])
    assert moved == pytest.approx(expected, abs=0.1)
    assert start["tipping_delta"] > 0
    assert compare(delta=start["tipping_delta"]).effects["upper"][0] == pytest.approx(0, abs=0.01)


def test_own_summaries_and_k():
    row = compare(
        summaries={"mine": lambda y: np.nan_to_num(y[:, -1] - y[:, 0])}, k=1
    ).ranking.iloc[0]
    assert row["loss_mine"] == pytest.approx(row["loss_t2"], rel=0.02)
    assert row["loss_t2"] == pytest.approx(row["complexity_t2"] + row["gof_t2"] / 2)
    with pytest.raises(InputError, match="one finite number"):
        compare(summaries={"last": lambda y: y[:, -1]})


def test_one_arm_two_visits_and_three_arms(rng):
    single = compare(arm=None, visits=VISITS[:2], models=None)
    assert len(single.to_frame()) == 3
    assert single.to_frame()["effect"].isna().all()
    assert len(single.plot().axes) == 3
    frame, _ = simulate_trial("mixture-shared", 60, rng, effects=(0, -1, -2))
    result = compare(frame, subject=None, reference="HIGH", models=["mixture-shared"])
    assert result.to_frame()["contrast"].tolist() == ["drug - high", "placebo - high"]
    draws = result.posterior("mixture-shared")
    assert (
        np.ptp(draws["slope_3_on_2"], axis=2).max()
        == 0
        < np.ptp(draws["intercept_3"], axis=2).min()
    )


def test_draws_are_laid_out_for_arviz(full):
    draws = full.posterior("selection-mar")
    assert draws["leave_on_seen"].shape == (4, 1000, 2)
    least = min(
        arviz_stats.base.array_stats.ess(v, chain_axis=0, draw_axis=1).min() for v in draws.values()
    )
    assert least == pytest.approx(full.ranking.set_index("model").loc["selection-mar", "ess"])


@pytest.mark.parametrize(
    ("labels", "times"),
    [
        (["week10", "Week 2", "week_4"], [10, 2, 4]),
        (["week-10", "week-2"], [10, 2]),
        (["day-7", "day0"], [-7, 0]),
        (["day 3", "day -1", "Baseline"], [3, -1, -1e-9]),
        (["1 month", "6 months"], [1, 6]),
        (["Week 2 (-15 min)", "Week 0 (-15 min)"], [2, 0]),
        (["cycle 1 day 8", "cycle 2 day 1"], None),
        (["V1.9", "V1.10"], None),
        (["28.01", "11.02"], None),
        (["day 7", "week 2"], None),
        (["early", "late"], None),
    ],
)
def test_times_are_read_from_names_only_when_that_is_safe(labels, times):
    assert times_of(labels) == times


COMPLETER = int(WIDE.dropna()["patient"].iloc[0])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.concat([LONG, LONG.head(1)]), {}, "entered twice: 1 at week0"),
        (pd.concat([WIDE, WIDE.head(1)]), {}, "have more: 1"),
        (LONG.assign(arm=["drug", *LONG["arm"][1:]]), {}, "more than one arm: 1"),
        (
            LONG.query("patient != @COMPLETER or visit != 'week0'"),
            {},
            rf"baseline \(week0\).*: {COMPLETER}",
        ),
        (
            LONG.query("patient != @COMPLETER or visit != 'week4'"),
            {"models": ["selection-mnar"]},
            "cannot take intermittent.*cut_at_gap=True",
        ),
        (LONG.replace("week4", "early"), {}, "visit_order"),
        (LONG.replace({"week0": "Pre", "week4": "Baseline"}), {}, "cannot be told.*visit_order"),
        (WIDE, {"reference": "none"}, "The arms are drug, placebo"),
        (WIDE.assign(week0=1), {}, "week0 is constant"),
        (WIDE.assign(week8=WIDE["week4"] + 0 * WIDE["week8"]), {}, "week8 is constant or an exact"),
        (WIDE.head(95), {}, "Arm drug has .* need 7"),
        (WIDE.assign(**WIDE[VISITS].round() % 2), {}, "only two values"),
        (pd.concat([WIDE] * 112), {"subject": None}, "limit of 20,000"),
        (WIDE, {"models": ["copula"]}, "must be among"),
        (WIDE, {"models": ["selection-mar"], "delta": 5}, "only to the mixture"),
        (WIDE, {"time": "week"}, "Name the columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_trials_are_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        compare(data, **options)


def test_cutting_at_a_gap_equals_deleting_what_follows_it():
    gap = compare(LONG.query("patient != @COMPLETER or visit != 'week4'"), cut_at_gap=True)
    deleted = compare(LONG.query("patient != @COMPLETER or visit == 'week0'"))
    pd.testing.assert_frame_equal(gap.to_frame(), deleted.to_frame())
    assert f"2 later values of these subjects: {COMPLETER}" in " ".join(gap.notes)


def test_the_pointwise_log_likelihood_is_each_subjects_and_gives_arviz_its_loo():
    result = compare(LONG.sample(frac=1, random_state=0))
    draws = result.posterior("mixture", log_likelihood=True)
    pointwise, (row,) = draws["log_likelihood"], result.ranking.itertuples()
    assert -2 * pointwise.sum(axis=2).mean() == pytest.approx(row.deviance)
    # A subject who was seen once has only a pattern and a first outcome.
    early = WIDE.query("arm == 'placebo' and week4.isna()").iloc[0]
    share, mean, sd = (draws[f"{name}_pattern_1"][..., 1] for name in ("share", "mean_1", "sd_1"))
    own = pointwise[..., result.subjects.index(str(early["patient"]))]
    np.testing.assert_allclose(own, np.log(share) + stats.norm.logpdf(early["week0"], mean, sd))
    elpd, *_ = arviz_stats.base.array_stats.loo(pointwise, chain_axis=0, draw_axis=1)
    assert -2 * elpd.sum() == pytest.approx(row.dic, abs=8)
