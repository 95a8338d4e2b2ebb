import io

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, pool, treatment_effect
from nonignorable.analysis.effect import fitting
from nonignorable.analysis.trial.visit_order import time_axis
from nonignorable.cli.main import main
from nonignorable.estimators.dropout.patterns import gaps_in
from tests.reference.trials import VISITS, completed_by_assumption, covariate_trial, regression_ml
from tests.support import EXAMPLES, REPLICATES, assert_nominal

ASSUMPTIONS = ["mar", "j2r", "cr", "cir"]
WIDE, _ = covariate_trial(np.random.default_rng(0), 16, gaps=0.15, effects=(0, -1, -2))
WIDE = WIDE.assign(patient=WIDE.index + 1)
DELTA = {"drug": 0.7, "high": 0.2, "placebo": -0.4}
SHIFTS = np.outer([-0.4, 0.7, 0.2], [1, 2, 3])


def effect(data=WIDE, **options):
    layout = {"visits": VISITS, "arm": "arm", "baseline": "week0", "covariates": "age + sex"}
    return treatment_effect(data, **layout | options)


def covers(assumption, replicate, n=100, **options):
    """By variance, when that assumption is true."""
    rng = np.random.default_rng([replicate, n])
    data, (truth,) = covariate_trial(rng, n, jump=assumption == "j2r")
    rows = effect(data, assumptions=assumption, rng=rng, **options).effects.query(
        "visit == 'week12'"
    )
    return ((rows["lower"] <= truth) & (truth <= rows["upper"])).tolist()


def arrays(data):
    arms = [data["arm"] == "drug", data["arm"] == "high"]
    covariates = data[["week0", "age"]].assign(male=data["sex"] == "m").astype(float)
    design = np.column_stack([np.ones(len(data)), *arms, covariates - covariates.mean()])
    return design, data[VISITS[1:]].to_numpy()


def welchs_ancova(design, y):
    """Give the two contrasts, their variances' parts by arm, and each arm's degrees of freedom."""
    weights, in_arm = np.linalg.pinv(design), np.eye(3)[(design[:, 1:3] @ [1, 2]).astype(int)]
    dfs = (1 - np.diag(design @ weights)) @ in_arm
    variances = (y - design @ weights @ y) ** 2 @ in_arm / dfs
    return weights[1:3] @ y, weights[1:3] ** 2 @ in_arm * variances, dfs


def test_the_antidepressant_trial_equals_the_r_package_rbmi(real_data):
    data = pd.read_csv(real_data / "antidepressant.csv")
    layout = {"subject": "patient", "time": "week", "outcome": "change", "arm": "arm"}
    rows = treatment_effect(data, baseline="baseline", covariance="shared", **layout).effects
    estimates = [
        [0.09181, -1.40321, -2.22463, -2.80177],
        [0.09181, -1.30543, -1.92897, -2.12553],
        [0.09181, -1.30006, -1.97698, -2.37072],
        [0.09181, -1.29903, -2.01129, -2.44913],
    ]
    errors = [
        [0.69460, 0.94118, 0.98716, 1.10673],
        [0.69460, 0.87827, 0.86233, 0.85814],
        [0.69460, 0.90480, 0.91564, 0.98109],
        [0.69460, 0.91024, 0.93273, 1.00080],
    ]
    jackknife = rows[rows["variance"] == "jackknife"]
    assert jackknife["estimate"].tolist() == pytest.approx(np.ravel(estimates), abs=0.001)
    assert jackknife["se"].tolist() == pytest.approx(np.ravel(errors), abs=0.001)
    assert jackknife["tipping_delta"][3] == pytest.approx(2.5, abs=0.02)
    rubin = rows.query("variance == 'rubin' and visit == 'week 6'")
    assert rubin["se"].tolist() == pytest.approx([1.106, 1.117, 1.095, 1.113], rel=0.03)


@pytest.mark.parametrize(
    ("covariates", "estimates"),
    [
        (None, [-3.95436, -3.42213, -2.50029, -1.54144]),
        (["drug", "length"], [-2.98613, -2.43675, -1.50049, -1.45554]),
    ],
)
def test_beat_the_blues_equals_the_r_package_mmrm(real_data, covariates, estimates):
    data = pd.read_csv(real_data / "btheb.csv")
    result = effect(
        data, visits=list(data)[4:], baseline=None, covariates=covariates, covariance="shared"
    )
    assert result.effects["estimate"][:4].tolist() == pytest.approx(estimates, abs=0.01)


def test_the_jackknife_equals_imputing_and_refitting_without_each_subject():
    def plain(data):
        design, y = arrays(data)
        fit = regression_ml(design, y, 80)
        copies = [completed_by_assumption(design, y, 3, fit, a, SHIFTS) for a in ASSUMPTIONS]
        return np.ravel([np.linalg.lstsq(design, copy)[0][1:3].T for copy in copies])

    ours = effect(variances="jackknife", delta=DELTA, cumulative=True).effects
    without = np.array([plain(WIDE.drop(index)) for index in WIDE.index])
    assert ours["estimate"].tolist() == pytest.approx(plain(WIDE), abs=1e-5)
    assert ours["se"].tolist() == pytest.approx(np.sqrt((len(WIDE) - 1) * without.var(0)), rel=1e-3)


def test_rubins_rules_equal_those_of_copies_completed_one_by_one(rng):
    data = WIDE[~gaps_in(WIDE[VISITS].to_numpy()).any(axis=1)]
    design, y = arrays(data)
    columns = design.shape[1]

    def drawn_fit():
        direct, slopes, sds = np.zeros((3, columns)), np.eye(3), np.zeros(3)
        for j, seen in enumerate(~np.isnan(y.T)):
            z = np.column_stack([design, y[:, :j]])[seen]
            fitted, (rss,), *_ = np.linalg.lstsq(z, y[seen, j])
            sds[j] = np.sqrt(rss / rng.chisquare(seen.sum() - columns))
            drawn = rng.multivariate_normal(fitted, sds[j] ** 2 * np.linalg.inv(z.T @ z))
            direct[j], slopes[j, :j] = drawn[:columns], -drawn[columns:]
        pulls = np.linalg.inv(slopes)
        return (pulls @ direct).T, pulls * sds**2 @ pulls.T

    copies = [
        completed_by_assumption(design, y, 3, drawn_fit(), "cr", SHIFTS, rng) for _ in range(800)
    ]
    estimates, parts, dfs = map(
        np.array, zip(*(welchs_ancova(design, c[:, -1]) for c in copies), strict=True)
    )
    complete = parts.mean(0).sum(1) ** 2 / (parts.mean(0) ** 2 / dfs[0]).sum(1)
    plain = pd.concat(
        pool(zip(estimates[:, k], np.sqrt(parts[:, k].sum(1)), strict=True), tuple, df=complete[k])
        for k in range(2)
    )
    options = {"assumptions": "cr", "variances": "rubin", "delta": DELTA, "cumulative": True}
    ours = effect(data, imputations=8000, **options).effects[-2:]
    assert ours["estimate"].tolist() == pytest.approx(plain["estimate"].tolist(), abs=0.025)
    assert ours["se"].tolist() == pytest.approx(plain["se"].tolist(), rel=0.02)
    assert ours["df"].tolist() == pytest.approx(plain["df"].tolist(), rel=0.06)


def test_without_missing_values_rubins_row_is_the_ancova_with_a_variance_for_each_arm():
    data = WIDE.dropna()
    design, y = arrays(data)
    fitted, parts = np.linalg.lstsq(design, y)[0], [welchs_ancova(design, own)[1] for own in y.T]
    result = effect(data, assumptions="j2r", variances="rubin")
    assert result.effects["se"].tolist() == pytest.approx(np.sqrt(np.sum(parts, axis=2)).ravel())
    assert result.means["estimate"].tolist() == pytest.approx(
        (fitted[:3] + [[0], [1], [1]] * fitted[0]).T.ravel()
    )
    assert "Nobody left placebo, drug, high" in str(result)


@pytest.mark.slow
def test_the_jackknife_covers_under_a_true_jump_to_reference():
    assert_nominal(np.mean([covers("j2r", k, variances="jackknife") for k in range(REPLICATES)]))


def test_long_shuffled_and_rescaled_data_give_the_same_effects():
    long = WIDE.melt(["patient", "arm", "age", "sex"], var_name="visit").dropna()
    long = long.assign(value=1000 * long["value"] + 1e6).sample(frac=1, random_state=0)
    layout = {"visits": None, "subject": "patient", "time": "visit", "outcome": "value"}
    moved, base = effect(long, baseline=None, covariates=".", **layout).effects, effect().effects
    columns = ["estimate", "se", "tipping_delta"]
    pd.testing.assert_frame_equal(moved[columns] / 1000, base[columns], atol=1e-6)


@pytest.mark.parametrize("baseline", [None, "week0", "BASE"])
def test_a_screening_visit_is_set_aside_and_never_adjusted_for(baseline):
    data = WIDE.assign(screening=WIDE["age"] ** 2, BASE=WIDE["week0"] + 1e-3 * (WIDE.index == 0))
    result = effect(data, visits=["screening", *VISITS], baseline=baseline, variances="jackknife")
    expected = effect(variances="jackknife").effects["estimate"].tolist()
    assert result.effects["estimate"].tolist() == pytest.approx(expected, abs=1e-3)
    assert "set aside: screening" in str(result)


@pytest.mark.parametrize(
    "names", [["1-4", "5-8", "9-12"], [f"change from baseline {k}" for k in "123"]]
)
def test_a_visit_after_treatment_is_not_taken_for_the_baseline(names):
    data = WIDE.rename(columns=dict(zip(VISITS[1:], names, strict=True)))
    assert effect(data, visits=names, baseline=None).visits == names


def test_the_interval_reaches_zero_at_the_tipping_point_and_the_grid_agrees():
    options = {"assumptions": "cir", "delta": {"placebo": -0.3}}
    result = effect(**options)
    for row in result.effects.query(
        "visit == 'week12' and contrast == 'high - placebo'"
    ).itertuples():
        options["delta"]["high"] = row.tipping_delta
        tipped = effect(**options).effects.loc[row.Index]
        assert (row.upper < 0, tipped["upper"]) == (True, pytest.approx(0, abs=1e-3))
        grid = result.tipping_grid([0, row.tipping_delta], [-0.3, 5]).to_frame()
        grid = grid.set_index(["variance", "contrast", "delta", "reference_delta"])
        cell = grid.loc[row.variance, row.contrast, row.tipping_delta, -0.3]
        assert cell[["estimate", "se"]].tolist() == pytest.approx(
            tipped[["estimate", "se"]].tolist()
        )


def test_a_category_with_one_subject_adds_nothing_to_the_effect():
    completer = WIDE.dropna().index[0]
    alone = effect(WIDE.assign(site=WIDE.index == completer), covariates="C(site)").effects[:6]
    without = effect(WIDE.drop(completer), covariates=None).effects[:6]
    assert alone["se"].tolist() == pytest.approx(without["se"].tolist(), rel=0.02)


LEFT = WIDE["week12"].isna()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (WIDE.assign(age=WIDE["age"].mask(WIDE.index == 4)), {}, "age is missing for: 5"),
        (WIDE.assign(week0=WIDE["week0"].mask(WIDE.index == 4)), {}, r"\(week0\).*missing for: 5"),
        (WIDE.assign(sex=WIDE["sex"].mask(LEFT, "x")), {}, "rank at week12: nobody with sex x"),
        (WIDE.assign(age=WIDE["age"].where(LEFT, 0.1)), {}, "rank at week12: the covariate age"),
        (WIDE.assign(age=WIDE["arm"] == "high"), {}, "loses rank: the covariate age"),
        (WIDE[::4], {}, "Too few subjects: .* regression needs"),
        (WIDE[:34], {}, "Too few subjects: arm high"),
        (WIDE.assign(week8=WIDE["week4"]), {}, "week8 is constant, or an exact"),
        (
            WIDE.assign(
                week4=WIDE["week4"].mask(WIDE.index % 2 == 0),
                week8=WIDE["week8"].mask(WIDE.index % 2 == 1),
            ),
            {},
            "at both week4 and week8: 0",
        ),
        (WIDE, {"covariates": "age * arm"}, "arm is the subject, arm"),
        (WIDE, {"arm": None}, "two arms"),
        (WIDE.replace("placebo", "low"), {}, "Give `reference`"),
        (WIDE, {"delta": {"none": 1}}, "no arm 'none'"),
        (WIDE, {"delta": 2}, "by arm"),
        (WIDE, {"assumptions": ["locf"]}, "must be among"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_trials_are_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        effect(data, subject="patient", **options)


def test_a_jackknife_past_its_limit_is_left_out_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_JACKKNIFE_WORK", 1000)
    result = effect()
    assert set(result.effects["variance"]) == {"rubin"}
    assert "jackknife is past its limit" in str(result)
    with pytest.raises(InputError, match="past its limit"):
        effect(variances="jackknife")


@pytest.mark.parametrize(
    ("labels", "times"),
    [
        (["week 1", "week 2", "week 6"], [0, 1, 2, 6]),
        (["Day 3", "Week 2"], [0, 3, 14]),
        (["early", "late"], [0, 1, 2]),
    ],
)
def test_visits_are_drawn_at_their_times(labels, times):
    assert time_axis(labels, with_baseline=True) == times


def test_a_negative_time_keeps_its_sign_among_mixed_units():
    assert time_axis(["Day -7", "Week 2"], with_baseline=False) == [-7, 14]


def test_the_command_prints_the_functions_rows_and_draws_both_figures(tmp_path, capsys):
    layout = {"subject": "patient", "time": "week", "outcome": "score", "arm": "arm"}
    file, figure = EXAMPLES / "depression.csv", tmp_path / "figure.svg"
    words = ["--id", "patient", "--time", "week", "--outcome", "score", "--arm", "arm"]
    words += ["--covariates", "baseline", "--delta", "Drug=1.5", "placebo=-1", "--where", "sex=F"]
    data = pd.read_csv(file).query("sex == 'F'")
    result = treatment_effect(
        data, covariates="baseline", delta={"drug": 1.5, "placebo": -1}, **layout
    )
    for more, expected in (([], result), (["--grid", "-1", "2"], result.tipping_grid([-1, 2]))):
        assert (
            main(["effect", str(file), *words, *more, "--format", "csv", "--plot", str(figure)])
            == 0
        )
        printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
        pd.testing.assert_frame_equal(printed, expected.to_frame())
        assert "ump to reference" in figure.read_text()
