import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import log_ndtr, ndtr, ndtri

from nonignorable import InputError, sensitivity_of_mean
from tests.analysis.commands import INPUTS
from tests.analysis.mean.test_surveys import INTERVAL, NHANES_TERMS
from tests.reference import surveys
from tests.support import REPLICATES, assert_nominal

FORMULA = "high ~ a + b + group"
SAMPLE = surveys.sample(np.random.default_rng(1), 0.5).reset_index(drop=True)
WORDS = SAMPLE["high"].map({0: "No", 1: "Yes"})


def table(data=SAMPLE, formula=FORMULA, **options):
    return sensitivity_of_mean(data, formula, **{"draws": 500} | options).to_frame()


@pytest.mark.parametrize(
    ("file", "formula", "correlation", "estimates", "quantiles"),
    [
        (
            "mroz.csv",
            "wage > 4 ~ educ + exper + age",
            0.50673,
            [0.34083383, 0.29621235, 0.24413934],
            [(0.3004, 0.3434, 0.3886), (0.2589, 0.2989, 0.3418), (0.2093, 0.2474, 0.2934)],
        ),
        (
            "nhanes_2011.csv",
            f"poor ~ {' + '.join(NHANES_TERMS)}",
            0.54280,
            [0.25915316, 0.26152946, 0.26616179],
            [(0.2457, 0.2572, 0.2689), (0.2478, 0.2595, 0.2714), (0.2516, 0.2641, 0.2767)],
        ),
    ],
)
def test_both_methods_equal_the_r_package_ppmm(
    real_data, file, formula, correlation, estimates, quantiles
):
    data = pd.read_csv(real_data / file)
    data = data.dropna(subset=data.columns.intersection(NHANES_TERMS))
    cc, ml, bayes = (
        rows for _, rows in table(data, formula, draws=10_000).groupby("method", sort=False)
    )
    assert ml["estimate"].tolist() == pytest.approx(estimates, abs=1e-6)
    assert ml["proxy_correlation"].iloc[0] == pytest.approx(correlation, abs=2e-5)
    assert ml["mubp"].tolist() == pytest.approx(cc["estimate"][0] - np.array(estimates), abs=1e-6)
    # ppmm takes even the respondents' proportion from its model, which moves it off ML's.
    for ours, theirs, centre in zip(
        bayes[["lower", "estimate", "upper"]].to_numpy(), quantiles, estimates, strict=True
    ):
        assert ours == pytest.approx(np.add(theirs, centre - theirs[1]), abs=np.ptp(theirs) / 10)


def plain_two_step(data, weights, phi, members):
    seen, z = data["high"].notna().to_numpy(), data[surveys.COVARIATES].assign(one=1).to_numpy()
    sign = 2 * data["high"].to_numpy() - 1

    def misfit(predictor, rows):
        return -np.average(log_ndtr((sign * predictor)[rows]), weights=weights[rows])

    own, others = seen & members, ~seen & members
    x = z @ optimize.minimize(lambda b: misfit(z @ b, own), np.zeros(4), tol=1e-7).x
    t = x - np.average(x, weights=weights * own)
    t /= np.sqrt(np.average(t**2, weights=weights * own))
    share = np.average(sign > 0, weights=weights * own)
    rho = optimize.fminbound(
        lambda r: misfit((ndtri(share) + r * t) / np.sqrt(1 - r**2), own), -0.99, 0.99, xtol=1e-8
    )
    g, m = (phi + (1 - phi) * rho) / (1 - phi + phi * rho), others.sum()
    variance = np.cov(t, aweights=weights * others, ddof=0) * m / (m - 1)
    mean = ndtri(share) + g * np.average(t, weights=weights * others)
    unseen = ndtr(mean / np.sqrt(1 + g**2 * (variance - 1)))
    return np.average([share, unseen], weights=[weights @ own, weights @ others])


@pytest.mark.parametrize("by", [None, "group"])
def test_one_newton_step_gives_the_error_of_refitting_each_replicate(by):
    members = (SAMPLE["group"] == 1).to_numpy() | (by is None)
    ours = table(methods=["ml"], phis=[1], by=by, **surveys.DESIGN).iloc[-1]
    estimate = plain_two_step(SAMPLE, SAMPLE["weight"].to_numpy(), 1, members)
    squares = [
        factor * (plain_two_step(SAMPLE, weights, 1, members) - estimate) ** 2
        for factor, weights in surveys.replicate_weights(SAMPLE)
    ]
    assert ours["estimate"] == pytest.approx(estimate, abs=1e-5)
    assert ours["se"] == pytest.approx(np.sqrt(sum(squares)), rel=0.01)


@pytest.mark.slow
def test_intervals_cover_in_a_subgroup_of_an_informative_cluster_sample():
    runs = [surveys.coverage("high", 0.5, k, "group", draws=400) for k in range(REPLICATES)]
    assert_nominal(pd.DataFrame(runs).mean().drop("cc"))


def test_complete_cases_have_wilsons_interval():
    seen = SAMPLE["high"].dropna()
    wilson = stats.binomtest(int(seen.sum()), len(seen)).proportion_ci(method="wilson")
    assert table(methods=["cc"]).loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        wilson, abs=1e-4
    )


@given(st.integers(0, 1000))
def test_a_rare_events_intervals_stay_between_0_and_1(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=80), np.repeat([1, 0, np.nan], [3, 47, 30])
    options = {"weights": rng.uniform(1, 9, 80), "phi_prior": (1, 1), "draws": 200}
    for row in sensitivity_of_mean(outcome=y, proxy=x, **options).rows:
        assert 0 <= row.lower <= row.estimate <= row.upper <= 1


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (WORDS, {}),
        (WORDS.astype("category"), {}),
        (WORDS.where(SAMPLE.index % 2 == 0, WORDS.str.upper()), {}),
        (WORDS.fillna("Refused"), {"missing_codes": "refused"}),
        (SAMPLE["high"].astype("boolean"), {}),
        (SAMPLE["high"].map({0: False, 1: True}), {"event": True}),
        (2 - SAMPLE["high"].fillna(-5), {"missing_codes": 7}),
        (SAMPLE["high"].map({0: "poor", 1: "rich"}), {"event": "Rich"}),
        (SAMPLE["high"].map({0: "2. No", 1: "1. Yes"}), {"event": "1. Yes"}),
    ],
)
def test_any_spelling_gives_the_same_proportion_and_is_kept_in_completed_data(values, options):
    result = sensitivity_of_mean(SAMPLE.assign(high=values), FORMULA, draws=500, **options)
    pd.testing.assert_frame_equal(result.to_frame()[INTERVAL], table()[INTERVAL])
    filled, seen = result.completed(phi=1, count=1)[0]["high"], SAMPLE["high"].notna()
    assert filled[seen].equals(values[seen])
    assert set(filled) == set(values[seen])


def test_completed_data_average_to_the_estimate():
    result = sensitivity_of_mean(SAMPLE, FORMULA, methods=["ml"], phis=[1], draws=1000)
    means = [copy["high"].mean() for copy in result.completed(phi=1, count=100)]
    assert np.mean(means) == pytest.approx(result.rows[0].estimate, abs=0.006)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            SAMPLE["high"].mask(SAMPLE.index == 5, 7),
            "mostly 0 or 1, but is 7 in 1 of.*missing_codes=.'7'",
        ),
        (SAMPLE["high"].mask(SAMPLE.index % 5 == 0, 9), "missing_codes=.'9'"),
        (SAMPLE["high"].mask(SAMPLE.index % 99 == 0, 2), "keep_values=.'high=2'"),
        (WORDS.mask(SAMPLE.index == 5, "Don't know"), "mostly No or Yes, but is Don't know"),
        (SAMPLE["high"] + 3, "3, 4, and none is plainly the event.*`event`"),
        (SAMPLE["high"] * 0 + SAMPLE["group"], "separation.*predicted exactly by group"),
        (SAMPLE["high"] * 0 + (SAMPLE["b"] > 0), "separation.*predicted exactly by b"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_outcome_is_refused_with_the_cause(values, message):
    with pytest.raises(InputError, match=message):
        table(SAMPLE.assign(high=values))


def test_a_comparison_does_not_hide_a_leftover_code():
    with pytest.raises(InputError, match=r"missing_codes=.'9'"):
        table(SAMPLE.assign(high=SAMPLE["high"].fillna(9)), "high == 1 ~ a")


def test_a_subgroup_with_only_events_has_an_interval_below_1():
    rows = table(by=SAMPLE["high"].fillna(1), methods=["cc"], **surveys.DESIGN)
    weights = SAMPLE.loc[SAMPLE["high"] == 1, "weight"]
    size, reach = weights.sum() ** 2 / (weights**2).sum(), stats.t.ppf(0.975, rows["df"][1])
    assert rows.loc[1, INTERVAL].tolist() == pytest.approx([1, 0, size / (size + reach**2), 1])


def test_a_third_value_that_is_kept_makes_a_mean_or_counts_against_the_event():
    data = SAMPLE.assign(high=SAMPLE["high"].mask(SAMPLE.index % 99 == 0, 2))
    assert table(data, keep_values=2)["estimate"][0] == pytest.approx(data["high"].mean())
    share = (data["high"].dropna() == 1).mean()
    assert table(data, keep_values=2, event=1)["estimate"][0] == pytest.approx(share)


def test_a_negative_latent_variance_is_flagged_and_its_interval_allows_anything():
    data = SAMPLE.assign(a=SAMPLE["a"].where(SAMPLE["high"].notna(), SAMPLE["a"] / 9 + 1))
    result = sensitivity_of_mean(data, "high ~ a", methods=["ml"], phis=[0, 1])
    sound, broken = result.rows
    assert (sound.unstable, broken.unstable) == (False, True)
    assert "negative variance" in " ".join(result.notes)
    assert (
        broken.lower < data["high"].fillna(0).mean() < data["high"].fillna(1).mean() < broken.upper
    )


def test_population_moments_give_the_proportion_among_those_they_describe():
    seen, others = SAMPLE.dropna(), SAMPLE.loc[SAMPLE["high"].isna(), surveys.COVARIATES]
    options = {"methods": ["ml"], "population_means": others.mean().to_dict()}
    summary = table(seen, population_covariance=others.cov()[::-1], **options)["estimate"]
    events = table(methods=["ml"])["estimate"] * len(SAMPLE) - seen["high"].sum()
    assert summary.tolist() == pytest.approx((events / len(others)).tolist())
    with pytest.raises(InputError, match="covariance matrix of a, b, group"):
        table(seen, **options)


def test_only_the_unseen_are_modelled_and_the_worst_cases_are_given():
    data = pd.read_csv(INPUTS / "proportion-by-band.csv")
    cc, _, bayes = table(data, "raised ~ band", phis=[0], draws=4000).itertuples()
    by_classes = data.groupby("band")["raised"].transform("mean").mean()
    assert bayes.estimate == pytest.approx(by_classes, abs=0.0006)
    assert bayes.mubp == pytest.approx(cc.estimate - bayes.estimate)
    assert [bayes.if_none, bayes.if_all] == pytest.approx(
        [data["raised"].fillna(value).mean() for value in (0, 1)]
    )


def test_the_shares_of_one_categorical_covariate_need_no_covariance_matrix():
    data = pd.read_csv(INPUTS / "proportion-by-band.csv")
    dummies = (
        pd.get_dummies(data["band"], dtype=float).iloc[:, 1:].rename(columns="band[T.{}]".format)
    )
    options = {"population_means": dummies.mean().to_dict()}
    given = table(
        data.dropna(), "raised ~ band", population_covariance=dummies.cov(ddof=0), **options
    )
    pd.testing.assert_frame_equal(table(data.dropna(), "raised ~ band", **options), given)


def test_an_event_among_many_categories_needs_no_list_but_a_refusal_is_asked_about():
    jobs = pd.Series(np.resize(["retired", "student", "at home", "ill"], len(SAMPLE)))
    jobs = jobs.mask(SAMPLE["high"] == 1, "employed").where(SAMPLE["high"].notna())
    found = table(SAMPLE.assign(high=jobs), event="employed")
    pd.testing.assert_frame_equal(found[INTERVAL], table()[INTERVAL])
    numbered = jobs.map({"retired": 1, "student": 2, "at home": 3, "ill": 4, "employed": 5})
    assert table(SAMPLE.assign(high=numbered), event=5)[INTERVAL].equals(found[INTERVAL])
    for values, event in ((jobs.fillna("Refused"), "employed"), (numbered.fillna(9), 5)):
        with pytest.raises(InputError, match="give missing_codes="):
            table(SAMPLE.assign(high=values), event=event)
