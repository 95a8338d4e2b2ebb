"""What `effect` fits and prints when it is told nothing, and the trial files that it refuses."""

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, UnstableResultWarning, compare_dropout_models, treatment_effect
from tests.analysis.commands import INPUTS
from tests.reference.hard_trials import GENERATORS, analysed, rejections, simulate
from tests.support import EXAMPLES

WIDE = {"visits": [f"week{k}" for k in range(5)], "arm": "arm"}
LONG = {"subject": "patient", "time": "week", "outcome": "score", "arm": "arm"}
QUICK = {"assumptions": "mar", "variances": "jackknife"}
DEPRESSION = pd.read_csv(EXAMPLES / "depression.csv")


def test_a_null_trial_in_which_some_respond_shows_no_effect_as_in_dropout():
    data = pd.read_csv(INPUTS / "null-trial.csv")
    default, shared = (
        treatment_effect(data, covariance=own, **WIDE | QUICK).effects.iloc[-1]
        for own in (None, "shared")
    )
    assert shared["p_value"] < 0.05 < default["p_value"]
    selection = compare_dropout_models(data, models=["selection-mar"], **WIDE)
    assert "fitted to each arm on its own" in str(selection)
    effect = selection.to_frame()["effect"][0]
    assert effect == pytest.approx(default["estimate"], abs=default["se"] / 5)


@pytest.mark.slow
def test_such_trials_reject_no_more_often_than_they_should():
    found = pd.DataFrame(rejections("responders", k, imputations=100) for k in range(400)).mean()
    assert found[["jackknife", "rubin"]].max() < 0.075


def test_the_heading_says_why_a_covariance_is_shared(rng):
    def heading(data):
        result = analysed(data, **QUICK)
        assert result.covariance == "shared"
        return " ".join(str(result).split())

    assert "subjects at v3, and one of its own needs 12" in heading(
        simulate(rng, **GENERATORS["alike, 10"])
    )
    data = simulate(rng, **GENERATORS["variances"])
    data.loc[(data["arm"] == "drug") & data["v1"].notna(), "v1"] = 0.5
    assert "cannot be fitted (the baseline or a visit is constant in arm drug" in heading(data)


def test_kenward_and_rogers_row_is_marked_where_unequal_arms_have_to_share(rng):
    data = simulate(rng, **GENERATORS["variances, 10 and 30"])
    with pytest.warns(UnstableResultWarning, match="differ in size"):
        rows = analysed(data, assumptions="mar", variances=["rubin", "kenward-roger"]).effects
    assert set(rows.query("misfit")["variance"]) == {"kenward-roger"}


def test_the_primary_visit_leads_and_the_sentence_has_the_weakest_row():
    options = LONG | {"baseline": "baseline", "imputations": 100}
    result = treatment_effect(DEPRESSION, **options)
    table, sentence, *_ = str(result).split("\n\n")
    assert table.count("week 8") == 9 and "week 4" not in table
    final = result.effects.query("visit == 'week 8' and variance == 'rubin'")
    weakest = final.loc[final["p_value"].idxmax()]
    said = " ".join(sentence.split())
    assert said.startswith(f"By Rubin's rules, drug - placebo is {final['estimate'].iloc[0]:.3f}")
    assert f"p = {weakest['p_value']:.4f}) under {weakest['assumption']}, the assumption" in said
    everything = str(treatment_effect(DEPRESSION, all_visits=True, **options))
    assert everything.count("drug - placebo  ") == len(result.effects) == 32


def test_events_are_counted_with_and_without_later_outcomes():
    data = pd.read_csv(INPUTS / "off-treatment.csv")
    printed = str(treatment_effect(data, event_visit="ev", **WIDE | QUICK))
    _, _, *rows, remark = printed.split("Subjects with an inter")[1].split("\n\n")[0].splitlines()
    assert sum(int(row.split()[2]) for row in rows) == 36 and "mar rows" in remark


def test_a_flag_of_one_visit_is_not_copied_to_another():
    change = DEPRESSION["score"] - DEPRESSION["baseline"]
    data = DEPRESSION.assign(change=change, flag=np.where(change < -8, "Y", "")).dropna()
    result = treatment_effect(data, baseline="baseline", **LONG | QUICK)
    with pytest.warns(UnstableResultWarning, match="empty in added rows: change, flag"):
        (copy,) = result.completed(count=1)
    assert len(copy) > len(data) and (copy["flag"] == "Y").sum() == (data["flag"] == "Y").sum()
    assert copy[["sex", "site", "arm"]].notna().all(axis=None)


@pytest.mark.parametrize("term", ["active:baseline", "I(active * baseline)", "C(nest):baseline"])
def test_the_arm_under_another_name_is_refused_in_an_interaction(term):
    active = (DEPRESSION["arm"] == "drug") * 1
    data = DEPRESSION.assign(active=active, nest=DEPRESSION["arm"] + DEPRESSION["sex"])
    with pytest.raises(InputError, match="follows from the arm"):
        treatment_effect(data, baseline="baseline", covariates=term, **LONG | QUICK)


def test_a_hyphen_that_may_be_a_minus_needs_an_order():
    labels = {1: "Day-14", 2: "Day-7", 4: "Day-1", 8: "Baseline"}
    with pytest.raises(InputError, match=r"cannot be told from their names\. Give `visit_order`"):
        treatment_effect(DEPRESSION.replace({"week": labels}), **LONG | QUICK)


def test_one_mistyped_arm_is_named_with_its_row():
    data = pd.read_csv(INPUTS / "null-trial.csv")
    data.loc[17, "arm"] = "placebo."
    with pytest.raises(InputError, match=r"Only one subject has arm 'placebo\.' \(row 17\)"):
        treatment_effect(data, **WIDE)


@pytest.mark.parametrize("form", ["wide", "long", "long, with a column"])
def test_the_advice_on_a_missing_baseline_works(form):
    data, layout = pd.read_csv(INPUTS / "null-trial.csv"), WIDE
    data.loc[[3, 150], "week0"] = np.nan
    expected = treatment_effect(data.drop([3, 150]), **WIDE | QUICK).effects["estimate"]
    if form != "wide":
        kept = ["week0"] * ("column" in form)
        data = data.rename_axis("patient").reset_index()
        data = data.melt(["patient", "arm", *kept], var_name="week", value_name="score")
        layout = LONG | {"baseline": "week0"}
    with pytest.raises(InputError) as refusal:
        treatment_effect(data, **layout | QUICK)
    result = treatment_effect(data, **layout | QUICK | dict(refusal.value.options))
    assert result.effects["estimate"].tolist() == pytest.approx(expected.tolist())
