import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable import InputError, pool, sensitivity_of_mean
from nonignorable.cli.main import main
from nonignorable.estimators.survey import StratifiedDesign
from tests.reference import surveys
from tests.reference.surveys import DESIGN, replicate_weights, taylor_mean
from tests.support import EXAMPLES, REPLICATES, assert_nominal

QUICK = {"draws": 500, "imputations": 10}
INTERVAL = ["estimate", "se", "lower", "upper"]
FORMULA = "y ~ a + b + group"
SAMPLE = surveys.sample(np.random.default_rng(1), 0.5).drop(columns="high").reset_index(drop=True)
NHANES_TERMS = ["age", "female", "race", "educ", "own", "rooms"]


def analysis(data=SAMPLE, formula=FORMULA, **options):
    return sensitivity_of_mean(data, formula, **QUICK | DESIGN | options)


def table(*arguments, **options):
    return analysis(*arguments, **options).to_frame()


def test_nhanes_equals_the_r_package_survey(real_data):
    data = pd.read_csv(real_data / "nhanes_2011.csv").dropna(subset=NHANES_TERMS)
    formula = f"poverty ~ {' + '.join(NHANES_TERMS)}"
    found = pd.concat(
        [
            table(data, formula, methods=["cc", "ml"]),
            table(data, formula, methods=["cc"], by="female"),
        ]
    )
    estimates = [2.89285376, 2.87183764, 2.85820073, 2.83571512, 2.94990513, 2.84012042]
    errors = [0.10313298, 0.09998016, 0.09819621, 0.09580630, 0.10395316, 0.10826676]
    assert found["estimate"].tolist() == pytest.approx(estimates, abs=1e-8)
    assert found["se"].tolist() == pytest.approx(errors, abs=1e-8)
    assert (found["df"] == 17).all()
    design = StratifiedDesign.of(*(data[column].to_numpy() for column in DESIGN.values()))
    sums = (
        np.column_stack([data["poverty"].fillna(0), data["poverty"].notna()])
        * design.weights[:, None]
    )
    jackknife = design.replication(100, np.random.default_rng(0))
    means = np.divide(*(sums.sum(axis=0) + jackknife.changes_in_sums(sums)).T)
    assert np.linalg.norm(jackknife.deviations(means, estimates[0])) == pytest.approx(
        0.10310174, abs=1e-8
    )


def plain_ml(data, weights, phi, members):
    seen, z = data["y"].notna().to_numpy(), data[surveys.COVARIATES].assign(one=1).to_numpy()
    y, roots = data["y"].to_numpy(), np.sqrt((weights * members)[seen])
    x = z @ np.linalg.lstsq(z[seen] * roots[:, None], y[seen] * roots)[0]
    own = seen & members
    (var_x, covariance), (_, var_y) = np.cov(x[own], y[own], aweights=weights[own])
    rho = covariance / np.sqrt(var_x * var_y)
    slope = (phi + (1 - phi) * rho) / (1 - phi + phi * rho) * np.sqrt(var_y / var_x)
    shift = np.average(x, weights=weights * members) - np.average(x, weights=weights * own)
    return np.average(y[own], weights=weights[own]) + slope * shift


@pytest.mark.parametrize("by", [None, "part"])
def test_ml_equals_refitting_under_each_replicates_weights(by):
    # This subgroup has nobody in some clusters, so a subset would have other errors.
    data = SAMPLE.assign(part=(SAMPLE["psu"] + SAMPLE["stratum"] % 2 > 0) & (SAMPLE["b"] > -1))
    members = data["part"].to_numpy() | (by is None)
    cc, ml = analysis(data, methods=["cc", "ml"], phis=[0.7], by=by).rows[-2:]
    estimate = plain_ml(data, data["weight"].to_numpy(), 0.7, members)
    squares = [
        c * (plain_ml(data, w, 0.7, members) - estimate) ** 2 for c, w in replicate_weights(data)
    ]
    assert (ml.estimate, ml.se) == pytest.approx((estimate, np.sqrt(sum(squares))), rel=1e-9)
    domain = data.assign(weight=data["weight"] * members * data["y"].notna())
    assert (cc.estimate, cc.se) == pytest.approx(taylor_mean(domain, data["y"].fillna(0)))


@pytest.mark.slow
def test_intervals_cover_under_informative_cluster_sampling():
    runs = [surveys.coverage("y", 1, k, **QUICK) for k in range(REPLICATES)]
    covered = pd.DataFrame(runs).mean()
    assert covered["cc"] < 0.5
    assert_nominal(covered.drop("cc"))


@given(st.integers(0, 1000))
def test_a_jackknife_of_random_groups_has_the_variance_of_a_total(seed):
    rng = np.random.default_rng(seed)
    strata = rng.integers(4, size=3000)
    values = rng.normal(100 * strata)
    jackknife = StratifiedDesign.of(np.ones(3000), strata).replication(1700, rng)
    changes = jackknife.changes_in_sums(values[:, None])[:, 0]
    assert len(changes) <= 1700
    assert (jackknife.deviations(changes, 0) ** 2).sum() == pytest.approx(3000, rel=0.15)


def test_equal_weights_are_no_weights_and_their_scale_does_not_matter():
    plain = dict.fromkeys(DESIGN)
    pd.testing.assert_frame_equal(
        table(**plain | {"weights": np.full(len(SAMPLE), 7)}), table(**plain)
    )
    pd.testing.assert_frame_equal(table(weights=SAMPLE["weight"] * 1024), table())


def test_the_order_of_rows_and_a_dot_in_the_formula_change_nothing():
    shuffled = SAMPLE.sample(frac=1, random_state=0)
    options = {"by": "group", "resamples": 30}
    pd.testing.assert_frame_equal(table(shuffled, "y ~ .", **options), table(**options))


def test_rows_left_out_by_weight_or_by_where_stay_in_the_design(tmp_path, capsys):
    members = (SAMPLE["psu"] > 0) | (SAMPLE["stratum"] > 3)
    data = SAMPLE.assign(part=members, a=SAMPLE["a"].where(members))
    zeroed = analysis(data, weights=data["weight"] * members, methods=["cc", "ml"])
    assert f"0 in {(~members).sum()} of" in zeroed.notes[0]
    for result in (zeroed, analysis(data, subset=members, methods=["cc"])):
        assert result.completed(phi=0, count=1)[0]["y"][~members].equals(data["y"][~members])
    data.to_csv(file := tmp_path / "data.csv", index=False)
    design = [word for role, name in DESIGN.items() for word in (f"--{role}", name)]
    options = ["--where", "part=True", "--method", "cc", "ml", "--format", "csv"]
    main(["mean", str(file), "--formula", FORMULA, *design, *options])
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(printed[INTERVAL], zeroed.to_frame()[INTERVAL])
    domain = data.assign(weight=data["weight"] * members * data["y"].notna())
    assert printed["se"][0] == pytest.approx(taylor_mean(domain, data["y"].fillna(0))[1])


def changed(column, rows, value):
    return SAMPLE.assign(**{column: SAMPLE[column].mask(rows, value)})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (changed("weight", SAMPLE.index == 4, np.nan), {}, "weight is missing in row 4"),
        (changed("weight", SAMPLE.index == 4, -9), {}, "weight is negative in row 4"),
        (SAMPLE.assign(weight=0), {}, "weight is zero in every row"),
        (changed("psu", SAMPLE["stratum"] == 5, 1), {}, "one cluster in stratum 5 of stratum"),
        (changed("stratum", SAMPLE.index == 4, 77), {"cluster": None}, "one row in stratum 77"),
        (SAMPLE.assign(psu=1), {"strata": None}, "psu has only one cluster"),
        (changed("psu", SAMPLE.index == 4, np.nan), {}, "psu is missing in row 4"),
        (SAMPLE, {"weights": [1, 2]}, "a value for each of"),
        (SAMPLE, {"bounds": (0, 5)}, "outside the bounds"),
        (changed("a", SAMPLE.index < 9, np.nan), {}, "a is missing in 9 .*mark_gaps=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_design_is_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        analysis(data, **options)


def test_a_subgroup_that_cannot_be_modelled_says_why():
    missing, place = SAMPLE["y"].isna(), SAMPLE.groupby(SAMPLE["y"].isna()).cumcount()
    kinds = {
        "tiny": place % 200 == 0,
        "unseen": missing & (place % 200 == 1),
        "seen": ~missing & (place % 20 == 2),
        "one unseen": np.where(missing, place == 3, place % 20 == 3),
    }
    result = analysis(by=np.select(list(kinds.values()), list(kinds), ""), phis=[1])
    methods = result.to_frame().groupby("group")["method"].agg(" ".join)
    assert methods.to_dict() == {
        "(missing)": "cc ml bayes spline tilt",
        "one unseen": "cc ml tilt",
        "seen": "cc ml bayes spline tilt",
        "tiny": "cc",
        "unseen": "cc",
    }
    assert any(
        note.startswith("Where by = tiny") and "11 respondents" in note for note in result.notes
    )
    assert result.completed(phi=1, count=1)[0]["y"].notna().all()


def test_gaps_give_the_estimate_and_about_the_error_of_regressions_refitted_by_hand():
    data = SAMPLE.assign(a=SAMPLE["a"].mask(SAMPLE.index % np.where(SAMPLE["y"].isna(), 2, 9) == 0))
    seen, whole = data["y"].notna().to_numpy(), data["a"].notna().to_numpy()
    others = np.column_stack([data[["b", "group"]], np.ones(len(data))])

    def by_hand(weights):
        def predicted(design, target, rows):
            roots = np.sqrt(weights[rows])
            return design @ np.linalg.lstsq(design[rows] * roots[:, None], target[rows] * roots)[0]

        a = np.where(whole, data["a"], predicted(np.c_[others, seen], data["a"].to_numpy(), whole))
        y = predicted(np.c_[others, a], data["y"].to_numpy(), seen & whole)
        return np.average(np.where(seen, data["y"], y), weights=weights)

    (row,) = analysis(data, mark_gaps=True, methods=["ml"], phis=[0]).rows
    squares = [c * (by_hand(w) - row.estimate) ** 2 for c, w in replicate_weights(data)]
    assert row.estimate == pytest.approx(by_hand(data["weight"].to_numpy()))
    assert row.se == pytest.approx(np.sqrt(sum(squares)), rel=0.01)


@pytest.mark.parametrize("column", ["a", "group"])
def test_gaps_in_an_interaction_do_not_make_the_origin_or_coding_matter(column):
    data = SAMPLE.assign(y=SAMPLE["y"] + SAMPLE["a"] * SAMPLE["group"])
    data[column] = data[column].mask(data.index % 9 == 0)
    first, second = (
        table(data.assign(a=origin - data["a"]), f"y ~ a * {term}", mark_gaps=True, methods=["ml"])
        for origin, term in ((0, "group"), (2020, "C(group)"))
    )
    pd.testing.assert_frame_equal(first[INTERVAL], second[INTERVAL])


def test_weights_that_leave_too_few_in_effect_are_named():
    result = analysis(weights=SAMPLE["weight"].mask(SAMPLE.index == 0, 1e5), phis=[0])
    assert [(row.method, row.unstable) for row in result.rows] == [
        ("cc", False),
        ("ml", True),
        ("tilt", True),
    ]
    assert "weights are so unequal" in str(result)


def test_gaps_that_only_nonrespondents_have_or_that_coincide_are_kept():
    unseen, shared = SAMPLE["y"].isna() & (SAMPLE.index % 9 == 0), SAMPLE.index % 25 == 0
    data = SAMPLE.assign(a=SAMPLE["a"].mask(shared), b=SAMPLE["b"].mask(shared))
    data["group"] = data["group"].map({0: "no", 1: "yes"}).mask(unseen)
    result = analysis(data, mark_gaps=True, methods=["ml"])
    assert result.nonrespondents == SAMPLE["y"].isna().sum()
    assert result.to_frame()["estimate"].tolist() == pytest.approx(
        table(methods=["ml"])["estimate"].tolist(), abs=0.05
    )
    assert "group is missing for 0 respondents" in str(result)
    with pytest.raises(InputError, match=r"Only 0 of the .* Leave out a"):
        analysis(SAMPLE.assign(a=SAMPLE["a"].mask(SAMPLE["y"].isna())), mark_gaps=True)


@pytest.mark.parametrize("method", ["bayes", "spline"])
def test_completed_values_keep_to_the_range_or_the_bounds_and_keep_their_mean(method):
    data = SAMPLE.assign(y=SAMPLE["y"].clip(-1, 2))
    usual, free = (
        analysis(data, methods=["cc"], bounds=bounds).completed(method, phi=0.5, count=1)[0]["y"]
        for bounds in [None, (-np.inf, np.inf)]
    )
    assert free.max() > 2 == usual.max()
    assert set(usual) <= set(data["y"].dropna())
    means = [np.average(y, weights=data["weight"]) for y in (usual, free)]
    assert means[0] == pytest.approx(means[1], abs=0.002)


def test_imputations_carry_the_effects_of_clusters(rng):
    psu = np.arange(6000) % 60
    effects, x = rng.normal(size=60), rng.normal(size=6000)
    y = np.where(missing := rng.random(6000) < 0.5, np.nan, x + rng.normal(effects[psu]))
    (copy,) = sensitivity_of_mean(outcome=y, proxy=x, cluster=psu, methods=["cc"]).completed(
        phi=0, count=1
    )
    residuals = (copy["outcome"] - x)[missing]
    line = stats.linregress(effects, residuals.groupby(psu[missing]).mean())
    assert line.slope == pytest.approx(1, abs=0.1)
    assert residuals.var() == pytest.approx(1 + effects.var(), rel=0.1)


def test_pooling_matches_rubins_rules_worked_by_hand():
    results = [(1.0, 1.0), (2.0, 1.0), (3.0, 2.0)]
    # W = 2 and B = 1, so T = 10/3 and two fifths of it is missing.
    (row,) = pool(results, tuple, df=10).itertuples()
    df = 1 / (0.4**2 / 2 + 1 / (11 / 13 * 10 * 0.6))
    assert (row.estimate, row.se**2, row.fmi, row.df) == pytest.approx((2, 10 / 3, 0.4, df))
    assert (row.lower, row.upper) == pytest.approx(stats.t.interval(0.95, df, 2, row.se))
    assert row.p_value == pytest.approx(2 * stats.t.sf(2 / row.se, df))
    assert pool(results, tuple)["df"][0] == pytest.approx(12.5)


def test_pooling_matches_terms_by_name_and_refuses_what_does_not_match():
    first, second = pd.Series({"a": 1.0, "b": 5.0}), pd.Series({"b": 7.0, "a": 3.0})
    assert pool([first, second], lambda x: (x, x[::-1]))["estimate"].to_dict() == {"a": 2, "b": 6}
    for copies, message in [
        ([first], "at least 2"),
        ([first, second[:1]], "other terms in copy 2"),
        ([first, second * np.nan], "In copy 2"),
    ]:
        with pytest.raises(InputError, match=message):
            pool(copies, lambda x: (x, x))


@pytest.mark.parametrize("by", [None, "sex"])
def test_the_figures_legends_cover_no_data_and_unstable_points_are_marked(by):
    data = pd.read_csv(EXAMPLES / "adults.csv").assign(noise=lambda d: d.index % 7)
    figure = analysis(data, "income ~ noise", by=by).plot()
    figure.draw_without_rendering()
    legends = [legend for part in figure.subfigs for legend in part.legends]
    assert "unstable" in [text.get_text() for text in legends[0].texts]
    for legend in legends:
        assert figure.bbox.fully_containsx(legend.get_window_extent().x0)
        assert figure.bbox.fully_containsx(legend.get_window_extent().x1)
        assert not any(legend.get_window_extent().overlaps(axes.bbox) for axes in figure.axes)
