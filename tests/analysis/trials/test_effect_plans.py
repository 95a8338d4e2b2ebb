"""What a study report needs of `effect`: REML, a covariance by arm, events, a margin and copies.

The reference values are from R's mmrm 0.3.18 and rbmi 1.5.2, for drug minus placebo at week 6.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable import (
    ConvergenceWarning,
    InputError,
    UnstableResultWarning,
    compare_dropout_models,
    pool,
    treatment_effect,
)
from nonignorable.estimators.dropout import convergence
from nonignorable.estimators.effect import fit, imputation, kenward_roger
from tests.analysis.commands import INPUTS, run
from tests.reference import hard_trials
from tests.support import EXAMPLES, REPLICATES

LONG = {"subject": "patient", "time": "week", "arm": "arm", "baseline": "baseline"}
DEPRESSION = pd.read_csv(EXAMPLES / "depression.csv")
T = "--id id --time week --outcome score --arm arm --baseline base"
T += " --assume j2r --variance jackknife --covariance shared"


@pytest.fixture(scope="module")
def antidepressant(real_data):
    return pd.read_csv(real_data / "antidepressant.csv")


def last_rows(data, **options):
    result = treatment_effect(
        data, outcome="change" if "change" in data else "score", **LONG | options
    )
    return result.effects[result.effects["visit"] == result.visits[-1]]


def trial(name, seed=0, **changes):
    return hard_trials.simulate(
        np.random.default_rng(seed), **hard_trials.GENERATORS[name] | changes
    )


@pytest.mark.parametrize(
    ("constant", "estimate", "se", "df"),
    [(None, -2.80177, 1.11629, 150.1), ("sex + C(site)", -2.65268, 1.01585, 124.8)],
)
def test_kenward_and_roger_equal_mmrm(antidepressant, constant, estimate, se, df):
    (row,) = last_rows(
        antidepressant, variances="kenward-roger", constant_covariates=constant, covariance="shared"
    ).itertuples()
    assert (row.estimate, row.se) == pytest.approx((estimate, se), abs=1e-4)
    assert (row.assumption, row.covariance, row.df) == (
        "mar",
        "shared",
        pytest.approx(df, abs=0.05),
    )


@pytest.mark.parametrize(
    ("options", "estimates", "j2r_se"),
    [
        (
            {"constant_covariates": "sex + C(site)"},
            [-2.60568, -1.96558, -2.18261, -2.26712],
            0.82194,
        ),
        ({"covariance": "by-arm"}, [-2.79304, -2.18021, -2.38057, -2.45308], 0.88266),
    ],
)
def test_conditional_means_equal_rbmi_and_imputations_agree(
    antidepressant, options, estimates, j2r_se
):
    rows = last_rows(antidepressant, **{"covariance": "shared"} | options).set_index(
        ["variance", "assumption"]
    )
    assert rows["estimate"]["jackknife"].tolist() == pytest.approx(estimates, abs=2e-4)
    assert rows["se"]["jackknife", "j2r"] == pytest.approx(j2r_se, abs=2e-4)
    assert rows["estimate"]["rubin"].tolist() == pytest.approx(estimates, abs=0.05)


def test_events_by_subject_equal_rbmi(antidepressant):
    patient, last = (
        antidepressant["patient"],
        antidepressant.groupby("patient")["week"].transform("max"),
    )
    data = antidepressant.assign(
        event=np.where((patient % 7 == 0) & (last >= 2), 4, np.nan),
        reason=np.where(patient % 2, "other", "Adverse event"),
    )
    options = {"event_visit": "event", "assume_by": ("reason", {"adverse event": "j2r"})}
    jackknife, rubin = last_rows(data, covariance="shared", **options).itertuples()
    assert (jackknife.estimate, jackknife.se) == pytest.approx((-2.48518, 1.00033), abs=1e-4)
    assert (rubin.assumption, rubin.estimate) == ("by-subject", pytest.approx(-2.485, abs=0.05))


@pytest.mark.parametrize("covariance", ["shared", "by-arm"])
def test_kenward_and_roger_give_students_or_welchs_test_when_nothing_is_missing(covariance):
    data = trial("variances", hazard=1e-9)
    options = {"covariance": covariance, "variances": "kenward-roger", "baseline": False}
    row = hard_trials.analysed(data, **options).effects.iloc[-1]
    arms = [data.loc[data["arm"] == arm, "v4"] for arm in ("drug", "placebo")]
    test = stats.ttest_ind(*arms, equal_var=covariance == "shared")
    assert (row["p_value"], row["df"]) == pytest.approx((test.pvalue, test.df), rel=1e-5)


def test_covariates_by_visit_are_shared_by_arms_that_have_their_own_covariance():
    # Without missing values, ML and REML differ only in how they weight the two arms.
    data = trial("correlations", hazard=1e-9).assign(x=lambda rows: rows["v3"] + rows.index % 3)
    options = {"covariates": "x", "assumptions": "mar", "variances": ["kenward-roger", "jackknife"]}
    data["v3"] = data["v3"].mask(data.index % 4 == 0)
    reml, ml = (
        hard_trials.analysed(data, covariance="by-arm", **options)
        .effects.query("visit == 'v3'")
        .itertuples()
    )
    assert (ml.estimate, ml.se) == pytest.approx((reml.estimate, reml.se), abs=0.004)


@pytest.mark.slow
def test_arms_whose_correlations_differ_get_their_own_and_the_null_holds():
    runs = pd.DataFrame(
        hard_trials.rejections("correlations", k, ["kenward-roger"]) for k in range(REPLICATES)
    )
    assert runs["by arm"].all()
    assert 0.02 < runs["kenward-roger"].mean() < 0.085
    assert "baseline slopes for each arm" in " ".join(
        str(hard_trials.analysed(trial("correlations"))).split()
    )


def test_skewness_marks_the_rows_that_it_breaks():
    with pytest.warns(UnstableResultWarning, match="only the jackknife"):
        rows = hard_trials.analysed(trial("skewed"), assumptions="mar").effects
    assert rows["misfit"].equals(rows["variance"] == "rubin")
    with pytest.warns(UnstableResultWarning, match="`effect`"):
        result = compare_dropout_models(
            trial("skewed"), visits=["v0", "v1", "v2", "v3"], arm="arm", models="mixture"
        )
    assert result.to_frame()["flag"].tolist() == ["misfit"]


@pytest.mark.parametrize("name", ["sites", "gappy"])
def test_small_sites_and_many_gaps_are_fitted(name):
    assert not any(hard_trials.rejections(name, k, ["jackknife"])["refused"] for k in range(10))
    assert (
        np.mean([hard_trials.rejections(name, k, ["kenward-roger"])["refused"] for k in range(100)])
        < 0.05
    )


def test_a_site_where_nobody_returned_changes_no_effect():
    data = trial("sites")
    alone = data[:1].assign(site=-1, v1=np.nan, v2=np.nan, v3=np.nan, v4=np.nan)
    options = {"assumptions": "mar", "variances": ["kenward-roger", "jackknife"]}
    before, after = (
        hard_trials.analysed(d, covariance="shared", **options).effects
        for d in (data, pd.concat([data, alone]))
    )
    assert after["estimate"].tolist() == pytest.approx(before["estimate"].tolist())


def test_a_follow_up_visit_is_refused_and_either_advice_restores_the_assumption(tmp_path):
    rows, message = run("effect", "follow-up-visit.csv", T)
    assert rows is None
    assert "--primary-visit 8" in message
    assert "--event-visit" in message
    row = run("effect", "follow-up-visit.csv", f"{T} --primary-visit 8")[0].iloc[-1]
    assert (row["estimate"], row["tipping_delta"]) == pytest.approx((-2.63, 4.2), abs=0.03)
    data = pd.read_csv(INPUTS / "follow-up-visit.csv")
    last = data["week"].where(data["week"] < 12, 0).groupby(data["id"]).transform("max")
    data.assign(stop=last.map({0: 2, 2: 4, 4: 8})).to_csv(tmp_path / "t.csv")
    rows, messages = run("effect", tmp_path / "t.csv", f"{T} --event-visit stop")
    assert rows["tipping_delta"][2] > 0
    assert "miss a visit" not in messages


def test_a_margin_moves_the_p_value_the_tipping_point_and_the_grid():
    options = {"assumptions": "mar", "variances": "jackknife", "margin": 1.5}
    (row,) = last_rows(DEPRESSION, **options).itertuples()
    assert row.p_value == pytest.approx(2 * stats.t.cdf((row.estimate - 1.5) / row.se, row.df))
    tipped = last_rows(DEPRESSION, delta={"drug": row.tipping_delta}, **options)
    assert tipped["upper"].item() == pytest.approx(1.5, abs=1e-3)
    result = treatment_effect(DEPRESSION, outcome="score", **LONG | options)
    shown = str(result.tipping_grid([row.tipping_delta - 0.5, row.tipping_delta + 0.5], [0]))
    assert ("excludes 1.5" in shown, shown.count(")*")) == (True, 1)
    assert f"{result.means['estimate'].iloc[-1]:.3f}" in str(result)


@pytest.mark.parametrize("is_long", [True, False])
def test_copies_keep_what_was_seen_and_pool_to_rubins_row(is_long):
    long = DEPRESSION.dropna().assign(day=lambda rows: 7 * rows["week"])
    wide = long.pivot(
        index=["patient", "arm", "baseline"], columns="week", values="score"
    ).reset_index()
    layout = (
        LONG | {"outcome": "score"}
        if is_long
        else {"visits": [1, 2, 4, 8], "arm": "arm", "baseline": "baseline"}
    )
    data = long if is_long else wide
    result = treatment_effect(
        data, assumptions="cir", variances="rubin", delta={"drug": 2}, **layout
    )

    def ancova(copy):
        final = copy.query("day == 56") if is_long else copy.rename(columns={8: "score"})
        design = np.column_stack(
            [final["arm"] == "drug", final["baseline"], np.ones(len(final))]
        ).astype(float)
        fitted, (rss,), *_ = np.linalg.lstsq(design, final["score"])
        return fitted[0], np.sqrt(rss / (len(final) - 3) * np.linalg.inv(design.T @ design)[0, 0])

    copies = result.completed("cir", count=150)
    pooled, row = pool(copies, ancova).iloc[0], result.effects.iloc[-1]
    assert (pooled["estimate"], pooled["se"]) == pytest.approx(
        (row["estimate"], row["se"]), abs=0.1
    )
    assert copies[0].notna().all(axis=None)
    assert len(copies[0].merge(data.dropna())) == len(data.dropna())


def test_the_command_saves_copies_by_subject_and_draws_every_row(tmp_path):
    options = "--id patient --time week --outcome score --arm arm --baseline baseline --margin 1"
    options += " --assume-by sex F=j2r --variance kenward-roger jackknife --copies 2"
    files = f"--completed {tmp_path}/c.csv --plot {tmp_path}/f.svg"
    rows, _ = run("effect", EXAMPLES / "depression.csv", f"{options} {files}")
    assert rows["assumption"].unique().tolist() == ["mar", "by-subject"]
    copies = pd.read_csv(tmp_path / "c.csv").groupby([".assumption", ".imputation"])
    assert copies["score"].count().tolist() == [len(DEPRESSION)] * 4
    assert "Kenward-Roger" in (tmp_path / "f.svg").read_text()


def test_chains_that_do_not_converge_are_flagged(monkeypatch):
    assert last_rows(DEPRESSION, assumptions="mar", variances="rubin")["ess"].item() > 400
    monkeypatch.setattr(convergence, "LEAST_ESS", 10**6)
    monkeypatch.setattr(imputation, "_MOST_THINNING", 2)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert "not converged" in str(treatment_effect(DEPRESSION, outcome="score", **LONG))


def test_a_fit_that_does_not_converge_is_refused(monkeypatch):
    monkeypatch.setattr(kenward_roger, "_MOST_STEPS", 1)
    with pytest.raises(InputError, match="The REML fit does not converge"):
        last_rows(DEPRESSION, variances="kenward-roger")
    monkeypatch.setattr(fit, "_maximise", lambda *_: False)
    with pytest.raises(InputError, match="The fit does not converge"):
        last_rows(DEPRESSION)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event_visit": "site"}, "In site, the event at '3' is not a visit"),
        ({"assume_by": ["sex", "X=j2r"]}, "sex is never 'X'"),
        ({"assume_by": ["sex", "F=locf"]}, "must be among"),
        ({"assume_by": "sex"}, "Give a column, and then"),
        ({"primary_visit": 5}, "The primary visit '5' is not a visit"),
        ({"variances": "kenward-roger", "assumptions": "j2r"}, "for mar alone"),
        ({"variances": "kenward-roger", "delta": {"drug": 1}}, "cannot take δ"),
        ({"covariates": "sex", "constant_covariates": "sex"}, "sex cannot be both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_plans_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        last_rows(DEPRESSION, **options)


def test_sites_where_nobody_returned_leave_rubins_error_near_the_others():
    rng = np.random.default_rng([233, 5])
    data = hard_trials.simulate(rng, **hard_trials.GENERATORS["sites"])
    assert (data.groupby("site")["v1"].count() == 0).any()
    rows = hard_trials.analysed(
        data, assumptions="mar", variances=["rubin", "kenward-roger"]
    ).effects
    errors = rows.pivot_table("se", "visit", "variance", dropna=False)
    np.testing.assert_allclose(errors["rubin"], errors["kenward-roger"], rtol=0.15)
