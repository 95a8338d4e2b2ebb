"""Surveys' files as their publishers write them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from nonignorable import InputError, read_table, sensitivity_of_mean
from nonignorable.analysis.columns.reader import suspected_codes
from tests.analysis.commands import INPUTS, run
from tests.reference import surveys

SURVEY = pd.read_csv(INPUTS / "survey.csv")
QUICK = {"methods": ["cc", "ml"], "phis": [0]}


def following_advice(data, formula, choice=0, **options):
    with pytest.raises(InputError) as refusal:
        sensitivity_of_mean(data, formula, **QUICK | options)
    advised = refusal.value.options[choice]
    return sensitivity_of_mean(data, formula, **QUICK | options | {advised.name: advised.value})


@pytest.mark.parametrize("ending", [".sav", ".dta"])
def test_people_who_were_never_asked_are_no_nonrespondents(ending, tmp_path):
    file = INPUTS / "not-applicable.sav"
    if ending == ".dta":
        data = read_table(file)
        tags = ["a"] * 25 + ["b"] * 5
        data["y"] = [tags.pop() if np.isnan(y) else y for y in data["y"]]
        labels = {"y": {"a": "Not asked", "b": "Refusal"}}
        declared = {"variable_value_labels": labels, "missing_user_values": {"y": ["a", "b"]}}
        pyreadstat.write_dta(data, file := tmp_path / "survey.dta", **declared)
    left_out, counted = (following_advice(read_table(file), "y ~ x", k) for k in (0, 1))
    assert (left_out.respondents, left_out.nonrespondents, counted.nonrespondents) == (30, 5, 30)
    assert "the file labels 5 as 'Refusal'" in str(left_out)
    assert "25 as 'Not a" in " ".join(counted.notes) and "never occurs" not in str(counted)
    assert "never asked" in run("mean", file, "--formula 'y ~ x'")[1]


def test_a_flag_of_imputed_outcomes_is_refused_as_a_code_and_works_as_a_condition():
    data = SURVEY[["y", "age"]].assign(flag=SURVEY["y"].isna() * 1).fillna(40)
    with pytest.raises(InputError, match=r"does not use flag.*missing_where=\['flag=1'\]"):
        sensitivity_of_mean(data, "y ~ age", missing_codes=["flag=1"])
    result = sensitivity_of_mean(data, "y ~ .", missing_where="flag=1", **QUICK)
    assert str(result.rows) == str(sensitivity_of_mean(SURVEY, "y ~ age", **QUICK).rows)


def test_a_flag_among_the_replicate_weights_is_named():
    design = {"weights": "PERWT", "replicate_weights": "REPWTP*", "replicate_method": "sdr"}
    result = following_advice(
        read_table(INPUTS / "flag-among-replicates.csv"), "income ~ age", **design
    )
    assert result.rows[0].se == pytest.approx(0.7177, abs=1e-4)


def test_a_stratified_jackknife_is_refused_with_the_options_that_give_rs_interval():
    design = "--formula 'income ~ age' --weights weight --replicate-weights 'jk*' --method cc"
    rows, said = run("mean", "stratified-jackknife.csv", f"{design} --replicate-method jackknife")
    assert rows is None and "--replicate-scale 0.5 and --replicate-df 12" in said
    options = f"{design} --replicate-scale 0.5 --replicate-df 12"
    rows, _ = run("mean", "stratified-jackknife.csv", options)
    assert rows.loc[0, ["lower", "upper"]].tolist() == pytest.approx([40.814, 44.811], abs=1e-3)


def test_strata_of_several_sizes_get_a_scale_for_each_replicate(rng):
    data = surveys.sample(rng, 0, size=40).query("stratum % 2 or psu < 2")
    scales, columns = zip(*surveys.replicate_weights(data), strict=True)
    design = {"weights": "weight", "replicate_weights": np.transpose(columns), **QUICK}
    with pytest.raises(InputError) as refusal:
        sensitivity_of_mean(data, "y ~ a", replicate_method="jackknife", **design)
    advised = dict(refusal.value.options)
    assert advised == {"replicate_scale": pytest.approx(scales, abs=1e-6), "replicate_df": 18}
    rows = [
        sensitivity_of_mean(data, "y ~ a", **options).rows[1]
        for options in (design | advised, surveys.DESIGN | QUICK)
    ]
    assert rows[0][3:5] == pytest.approx(rows[1][3:5], rel=1e-5)


def test_a_jackknife_without_strata_is_accepted():
    factors = (np.arange(len(SURVEY))[:, None] % 8 != np.arange(8)) * 8 / 7
    design = {"weights": np.ones(len(SURVEY)), "replicate_method": "jackknife"}
    assert not sensitivity_of_mean(
        SURVEY, "y ~ age", replicate_weights=factors, **design | QUICK
    ).notes


def test_empty_half_sample_weights_can_be_declared_zero(rng):
    data = surveys.sample(rng, 0, clusters=2, size=40)
    halves = (2 * surveys.fay_weights(data)).sub(data["weight"], axis=0).round(9)
    design = {"weights": "weight", "replicate_method": "brr"}
    result = following_advice(data, "y ~ a", replicate_weights=halves.replace(0, np.nan), **design)
    whole = sensitivity_of_mean(data, "y ~ a", replicate_weights=halves, **design | QUICK)
    assert str(result) == str(whole)


@pytest.mark.parametrize(
    ("file", "mean"), [("false-first.xlsx", 3.867), ("zero-first.xlsx", 3.841)]
)
def test_excels_false_is_no_zero(file, mean):
    assert "'False', which is not a number" in run("mean", file, "--formula 'days ~ age'")[1]
    rows, _ = run("mean", file, "--formula 'days ~ age' --missing FALSE --method cc")
    assert rows["estimate"][0] == pytest.approx(mean, abs=1e-3)


def test_an_option_given_twice_adds_up_or_is_refused():
    options = "--formula 'y ~ age' --method ml --lambda 0 --method cc --lambda 1"
    assert run("mean", "survey.csv", options)[0]["method"].tolist() == ["ml", "ml", "cc"]
    assert "--seed is given twice" in run("mean", "survey.csv", f"{options} --seed 1 --seed 2")[1]


@pytest.mark.parametrize("name", ["risk factor(s)", "Q3(a). Age", "a ~ b", "x . y - z", "Q('a')"])
@pytest.mark.parametrize("formula", ["y ~ `{}` + school", "y ~ . + `{}`", "y ~ I(`{}`) + school"])
def test_a_name_between_backticks_is_left_alone(name, formula):
    data = SURVEY[["y", "age", "school"]]
    found = sensitivity_of_mean(data.rename(columns={"age": name}), formula.format(name), **QUICK)
    expected = sensitivity_of_mean(data, "y ~ age + school", **QUICK)
    assert found.rows[1].estimate == pytest.approx(expected.rows[1].estimate)


@pytest.mark.parametrize(
    ("counts", "codes"),
    [
        ({0: 400, 1: 250, 2: 300, 3: 110, 4: 35, 5: 9, 7: 3, 8: 3}, []),
        ({1: 300, 2: 340, 3: 160, 4: 130, 5: 45, 6: 12, 8: 4, 9: 2}, []),
        ({0: 90, 1: 250, 2: 300, 3: 200, 4: 120, 5: 45, 6: 40, 8: 20}, []),
        ({1: 200, 2: 300, 3: 300, 4: 150, 5: 50, 7: 4, 9: 6}, [7, 9]),
        ({0: 400, 1: 250, 2: 300, 3: 110, 4: 35, 5: 9, 8: 80}, [8]),
    ],
)
def test_the_tail_of_a_count_is_no_code_but_one_beyond_a_rating_is(counts, codes):
    assert suspected_codes(np.repeat(list(counts), list(counts.values())) * 1.0) == codes


def test_a_rare_event_with_sparse_categories_is_fitted_and_covered(rng):
    covered, noted = [], 0
    for _ in range(100):
        x, region = rng.normal(size=1000), rng.choice(8, 1000, p=[0.42, 0.3, *[0.14 / 3] * 6])
        event = 0.6 * x + 0.8 * rng.normal(size=1000) > 1.645
        y = np.where(rng.random(1000) < 1 / (1 + np.exp(1 - 0.7 * x)), np.nan, event)
        data = pd.DataFrame({"y": y, "x": x, "region": region})
        result = sensitivity_of_mean(data, "y ~ x + C(region)", phis=[0], draws=200, resamples=100)
        covered.append([row.lower < 0.05 < row.upper for row in result.rows[1:]])
        noted += "A weak penalty" in " ".join(result.notes)
    assert noted > 50
    assert np.mean(covered, axis=0).min() >= 0.88


@pytest.mark.parametrize("encoding", ["latin-1", "latin_1", "L1", "cp1252", "mac_roman", "utf_8"])
def test_an_encoding_has_pythons_names_in_a_statistical_file(encoding):
    assert len(read_table(INPUTS / "survey.sav", encoding=encoding)) == len(SURVEY)
