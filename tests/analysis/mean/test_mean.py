import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable import InputError, UnstableResultWarning, sensitivity_of_mean
from nonignorable.estimators.streams import stream
from nonignorable.studies.ppma.samples import generate
from tests.reference import plain_ppma
from tests.support import DESIGNS, EXAMPLES, REPLICATES, assert_nominal

FORMULA = "income ~ age + schooling + region"
QUICK = {"resamples": 100, "draws": 500, "imputations": 10}
INTERVAL = ["estimate", "se", "lower", "upper"]
SURVEY = pd.read_csv(EXAMPLES / "survey.csv")


def replicate_sample(design, n, seed, replicate):
    return [array[0] for array in generate(design, n, seed, [replicate])[:2]]


def table(data=SURVEY, formula=FORMULA, **options):
    return sensitivity_of_mean(data, formula, **QUICK | options).to_frame()


@pytest.mark.parametrize(
    ("file", "formula", "correlation", "estimates"),
    [
        (
            "airquality.csv",
            "ozone ~ wind + temp",
            0.754128,
            [42.129310, 41.859134, 41.771048, 41.654242],
        ),
        (
            "mroz.csv",
            "log_wage ~ educ + exper + age",
            0.385397,
            [1.190173, 1.109438, 0.980686, 0.646611],
        ),
    ],
)
def test_ml_equals_andridges_r_code(real_data, file, formula, correlation, estimates):
    result = table(pd.read_csv(real_data / file), formula, methods=["cc", "ml"])
    assert result["estimate"].round(6).tolist() == estimates
    assert round(result["proxy_correlation"][0], 6) == correlation


def test_ml_smub_and_complete_cases_match_their_formulas():
    y = SURVEY["income"].to_numpy()
    seen = y[~np.isnan(y)]
    x = plain_ppma.proxy(SURVEY[["age", "schooling"]].to_numpy(), y)
    x *= seen.std() / x[~np.isnan(y)].std()
    cc, ml = sensitivity_of_mean(
        SURVEY, "income ~ age + schooling", methods=["cc", "ml"], lambdas=[3]
    ).rows
    assert (ml.estimate, ml.phi) == (pytest.approx(plain_ppma.ml(x, y, 3)), 0.75)
    assert ml.smub == pytest.approx((seen.mean() - ml.estimate) / seen.std())
    assert (cc.lower, cc.upper) == pytest.approx(stats.ttest_1samp(seen, 0).confidence_interval())


@pytest.mark.parametrize(
    ("name", "lam", "methods"), [("5D", 0, ["ml", "bayes", "spline"]), ("1C", np.inf, ["spline"])]
)
def test_intervals_cover_where_the_published_ones_do_not(name, lam, methods):
    design, covered = DESIGNS[name].design, []
    for replicate in range(REPLICATES):
        y, z = replicate_sample(design, 400, 0, replicate)
        options = QUICK | {"methods": methods, "lambdas": [lam], "rng": stream(replicate)}
        rows = sensitivity_of_mean(outcome=y, covariates=z, **options).rows
        covered.append([row.lower <= design.true_mean <= row.upper for row in rows])
    assert_nominal(np.mean(covered, axis=0))


@pytest.mark.parametrize("correlation", [0.5, 0.8])
def test_the_splines_imputations_have_the_spread_of_the_truth(correlation, rng):
    missing = rng.random(10_000) < 0.4
    y = rng.normal(0.5 * missing)
    x = rng.normal(correlation * y, math.sqrt(1 - correlation**2))
    result = sensitivity_of_mean(outcome=np.where(missing, np.nan, y), proxy=x, methods=["cc"])
    spreads = [
        copy["outcome"][missing].std() for copy in result.completed("spline", phi=1, count=5)
    ]
    assert np.mean(spreads) == pytest.approx(y[missing].std(), rel=0.15)


def test_missing_information_is_steady_when_little_is_missing(rng):
    x = rng.normal(size=2000)
    y = np.where(np.arange(2000) < 160, np.nan, rng.normal(x))
    found = [
        [row.fmi for row in sensitivity_of_mean(outcome=y, proxy=x, phis=[0], rng=seed).rows[1:3]]
        for seed in range(6)
    ]
    # Half the variance is unexplained, and 8% of that half is unseen.
    extra = 0.5 * 0.08 / 0.92
    assert np.ravel(found) == pytest.approx(extra / (1 + extra), rel=0.2)


@pytest.mark.parametrize(
    ("name", "low", "high"), [("2C", 0.25, 1), ("4C", 0.25, 1), ("3C", 0, 0.1)]
)
def test_the_normal_models_rows_are_marked_where_it_does_not_fit(name, low, high):
    options = QUICK | {"imputations": 2, "phis": [1]}
    samples = (replicate_sample(DESIGNS[name].design, 400, 0, k) for k in range(40))
    results = [sensitivity_of_mean(outcome=y, covariates=z, **options) for y, z in samples]
    marks = np.array([[row.misfit for row in result.rows] for result in results])
    assert not marks[:, [0, 4]].any()
    assert low <= marks[:, 1:3].mean() <= high
    assert not any("misfit" in str(result) for result in results)


def test_a_doubtful_result_is_also_a_warning():
    y, z = replicate_sample(DESIGNS["2C"].design, 400, 0, 0)
    with pytest.warns(UnstableResultWarning, match="marked misfit.*Without `methods`") as caught:
        sensitivity_of_mean(outcome=y, covariates=z, methods=["ml"])
    assert caught[0].filename == __file__


def test_missing_information_with_a_useless_proxy_is_the_share_missing(rng):
    y = np.where(np.arange(4000) < 1600, np.nan, rng.normal(size=4000))
    result = sensitivity_of_mean(outcome=y, proxy=rng.normal(size=4000), lambdas=[0])
    assert [row.fmi for row in result.rows[1:]] == pytest.approx([0.4] * 4, abs=0.08)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
def test_results_follow_the_outcomes_units(scale, shift):
    moved = table(SURVEY.assign(income=SURVEY["income"] * scale + shift, age=SURVEY["age"] * 1e5))
    moved[["estimate", "lower", "upper"]] -= shift
    moved[INTERVAL] /= scale
    base, exact = table(), moved["method"] != "spline"
    pd.testing.assert_frame_equal(moved[exact], base[exact], atol=1e-5)
    # Rounding error can hand a nonrespondent another donor, which is Monte Carlo error.
    pd.testing.assert_frame_equal(moved, base, atol=0.05)


@given(st.integers(0, 1000))
def test_the_order_and_index_of_rows_do_not_matter(seed):
    shuffled = SURVEY.sample(frac=1, random_state=seed).set_axis([seed % 3] * len(SURVEY))
    pd.testing.assert_frame_equal(table(shuffled, phis=[0.5]), table(phis=[0.5]))


def test_a_row_does_not_depend_on_what_else_was_asked():
    alone = table(methods=["spline"], lambdas=[1])[INTERVAL].to_numpy()
    assert (alone == table().query("method == 'spline' and phi == 0.5")[INTERVAL].to_numpy()).all()
    assert not table(rng=1)["se"].equals(table()["se"])


@pytest.mark.parametrize(
    "formula",
    [
        "Net Income ~ `âge (ans)` + years at school + region",
        "`net income` ~ . - 1",
        "`Net Income` ~ poly(`âge (ans)`, 1) + scale(`years at school`) + C(REGION, contr.sum)",
    ],
)
def test_awkward_names_and_transforms_work_in_formulas(formula):
    renamed = SURVEY.set_axis(["Net Income", "âge (ans)", "years at school", "region"], axis=1)
    assert table(renamed, formula, methods=["ml"])["estimate"].tolist() == pytest.approx(
        table(methods=["ml"])["estimate"].tolist()
    )


def test_missing_codes_and_their_usual_spellings():
    spellings = np.resize(["NA", "NaN", ".", "", " ", "Refused", "-99.0"], len(SURVEY))
    coded = SURVEY.assign(
        income=SURVEY["income"].astype(object).where(SURVEY["income"].notna(), spellings)
    )
    pd.testing.assert_frame_equal(table(coded, missing_codes=["refused", -99]), table())


def test_one_missing_code_in_single_precision():
    coded = SURVEY.assign(income=SURVEY["income"].fillna(999.9).astype("float32"))
    assert table(coded, missing_codes="999.9")["respondents"][0] == SURVEY["income"].count()
    with pytest.raises(InputError, match="without a comma"):
        table(coded, missing_codes=["999,9"])


def test_a_column_is_subtracted_from_the_dot_in_any_letter_case():
    assert table(formula="income ~ . - Region").equals(table(formula="income ~ age + schooling"))


def with_cell(column, row, value):
    data = SURVEY.astype({column: object})
    data.loc[row, column] = value
    return data


@pytest.mark.parametrize(
    ("data", "formula", "message"),
    [
        (SURVEY.assign(twin=2 * SURVEY["age"]), "income ~ age + twin", "covariate twin duplicates"),
        (SURVEY.assign(one=0.1), "income ~ age + one", "covariate one is constant"),
        (
            with_cell("region", SURVEY["income"].isna().idxmax(), "abroad"),
            FORMULA,
            "region .*nonrespondents: abroad",
        ),
        (with_cell("age", [3, 9], None), FORMULA, r"age is missing in 2 of 600 rows \(rows 3, 9\)"),
        (with_cell("income", 7, "<5"), FORMULA, r"'<5', which is not a number \(row 7\)"),
        (with_cell("income", 7, np.inf), FORMULA, "'inf', which is not a number"),
        (with_cell("age", 4, "forty"), FORMULA, r"'forty'.*row 4.*C\(age\)"),
        (SURVEY.assign(age=SURVEY["age"].astype(str) + "%"), FORMULA, "stored as text.*44%"),
        (SURVEY.assign(income=np.nan), FORMULA, "no respondent"),
        (SURVEY.head(12), "income ~ age", "at least 11 respondents"),
        (SURVEY.assign(income=SURVEY["income"] * 0 + SURVEY["age"] / 3), FORMULA, "exact linear"),
        (SURVEY, "income ~ height", "no column 'height'"),
        (SURVEY, "income ~ . - height", "no column 'height'"),
        (SURVEY, "income ~ age | region", "more than one part"),
        (SURVEY.dropna(), "poly(income, 2) ~ age", "more than one column"),
        (SURVEY, "income ~ 1", "no covariate"),
        (SURVEY, "income ~ age + income", "both sides"),
        (SURVEY, "income + age ~ region", "exactly one outcome"),
        (SURVEY, "income ~ (age", "cannot be read"),
        (SURVEY, "income ~ np.log(age - 20)", "not finite in rows"),
        (SURVEY, "np.log(income - 40) ~ age", "not finite in rows"),
        (SURVEY, "income ~ C(age):C(schooling)", "past the limits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_data_are_refused_with_the_cause(data, formula, message):
    with pytest.raises(InputError, match=message):
        table(data, formula)


@pytest.mark.parametrize(
    "options",
    [
        {"lambdas": [-1]},
        {"phis": [2]},
        {"lambdas": [math.nan]},
        {"lambdas": [1], "phis": [1]},
        {"methods": ["ols"]},
        {"phis": [1e-4], "methods": ["spline"]},
    ],
)
def test_unusable_options_are_refused(options):
    with pytest.raises(InputError):
        table(**options)


def test_without_missing_outcomes_every_row_is_the_plain_mean():
    result = sensitivity_of_mean(SURVEY.dropna(), FORMULA)
    assert [row.estimate for row in result.rows] == pytest.approx([SURVEY["income"].mean()] * 13)
    assert "No outcome is missing" in str(result)


def test_a_useless_proxy_and_one_that_barely_varies_are_called_unstable(rng):
    useless = sensitivity_of_mean(
        SURVEY.assign(noise=rng.normal(size=600)), "income ~ noise", **QUICK
    )
    assert "too weak" in useless.notes[0]
    narrow = SURVEY.assign(schooling=SURVEY["schooling"].where(SURVEY["income"].notna(), 14))
    narrow = sensitivity_of_mean(narrow, "income ~ schooling", methods=["ml", "bayes"], **QUICK)
    assert "100% of draws were inadmissible" in narrow.notes[0]
    for result in (useless, narrow):
        frame = result.to_frame()
        assert frame.query("phi == 1")["unstable"].all()
        assert not frame.query("phi == 0")["unstable"].any()
        assert np.isfinite(frame[INTERVAL]).all(axis=None)
    assert not table()["unstable"].any()


def test_the_tipping_point_is_where_the_interval_first_reaches_the_threshold():
    threshold = table(phis=[0.6], methods=["ml"])["upper"][0]
    tipping = sensitivity_of_mean(SURVEY, FORMULA, threshold=threshold, **QUICK).tipping_phi
    assert tipping["ml"] == pytest.approx(0.6, abs=0.002)
    assert tipping["spline"] == pytest.approx(0.6, abs=0.25)
    assert table(threshold=1000)["tipping_phi"].isna().all()


def test_a_prior_on_phi_mixes_the_posteriors():
    frame = table(
        methods=["bayes"], phis=np.linspace(0.025, 0.975, 20), phi_prior=(1, 1), draws=20_000
    )
    parts, mixed = frame.iloc[:-1], frame.iloc[-1]
    variance = (parts["se"] ** 2).mean() + parts["estimate"].var(ddof=0)
    assert mixed["method"] == "bayes-prior"
    assert mixed["se"] == pytest.approx(math.sqrt(variance), rel=0.03)


@pytest.mark.parametrize("method", ["bayes", "spline"])
def test_completed_data_keep_what_was_seen_and_average_to_the_estimate(method):
    data = SURVEY.set_axis(SURVEY.index // 2)
    result = sensitivity_of_mean(data, FORMULA, methods=[method], phis=[1])
    copies = result.completed(method, phi=1, count=100)
    seen = data["income"].notna()
    assert all(copy[seen].equals(data[seen]) and copy["income"].notna().all() for copy in copies)
    assert np.mean([copy["income"].mean() for copy in copies]) == pytest.approx(
        result.rows[0].estimate, abs=0.12
    )
    assert copies[0][~seen][["income", "schooling"]].corr().iloc[0, 1] > 0.3
    assert data["income"].isna().any()


def test_population_means_give_the_estimate_of_the_full_records():
    means, formula = SURVEY[["age", "schooling"]].mean().to_dict(), "income ~ age + schooling"
    summary = table(SURVEY.dropna(), formula, population_means=means)
    full = table(SURVEY, formula, methods=["cc", "ml"])
    assert summary["estimate"].tolist() == pytest.approx(full["estimate"].tolist())
    with pytest.raises(InputError, match="exactly age, schooling"):
        table(SURVEY.dropna(), formula, population_means={"age": 45})
    with pytest.raises(InputError, match="outside the sample's range"):
        table(SURVEY.dropna(), formula, population_means={"age": 45, "schooling": 140})


def test_a_ready_proxy_gives_what_its_formula_gives():
    x = plain_ppma.proxy(SURVEY[["age", "schooling"]].to_numpy(), SURVEY["income"].to_numpy())
    ready = sensitivity_of_mean(outcome=SURVEY["income"], proxy=-3 * x, methods=["ml"]).to_frame()
    fitted = table(formula="income ~ age + schooling", methods=["ml"])
    assert ready["estimate"].tolist() == pytest.approx(fitted["estimate"].tolist())


def test_a_matrix_of_covariates_may_repeat_a_name():
    twins = SURVEY[["age", "schooling"]].set_axis(["z", "z"], axis=1)
    rows = sensitivity_of_mean(outcome=SURVEY["income"], covariates=twins, methods=["ml"]).rows
    expected = table(formula="income ~ age + schooling", methods=["ml"])["estimate"].tolist()
    assert [row.estimate for row in rows] == pytest.approx(expected)
