"""Declared types and options decide how data are read, and a guess can only refuse."""

import re

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonignorable import (
    InputError,
    ReadingWarning,
    compare_dropout_models,
    pool,
    read_table,
    sensitivity_of_mean,
    treatment_effect,
)
from nonignorable.analysis.columns.reader import suspected_codes
from nonignorable.analysis.formulas import Variable
from nonignorable.analysis.trial.visit_order import baseline_among
from nonignorable.cli.main import main
from nonignorable.files.cells import as_decimals
from tests.analysis.commands import INPUTS, run

MAR = "--arm arm --assume mar --variance jackknife --covariance shared"
T = f"--time week --outcome score --baseline base {MAR}"
LAYOUT = {"subject": "id", "time": "week", "outcome": "score", "arm": "arm", "baseline": "base"}
QUICK = {"assumptions": "mar", "variances": "jackknife"}
COUNT = "(sbp >= 140) + (dbp >= 90)"
SITES = read_table(INPUTS / "character-sites.xpt")
VS_BASELINE = " ".join(f"score_{week}w_vs_baseline" for week in (2, 4, 8))


def last_effect(data, **options):
    return treatment_effect(data, **LAYOUT | QUICK | options).effects["estimate"].iloc[-1]


def complete_cases(data, formula, **options):
    return sensitivity_of_mean(data, formula, methods="cc", **options).rows[0].estimate


@pytest.mark.parametrize(
    ("file", "formula", "options", "estimate", "se"),
    [
        ("float-cutoff.dta", "gpa >= 3.3 ~ hours", "", 0.423, None),
        ("gain-on-cutoff.csv", "after - before >= 0.2 ~ age", "", 0.518, None),
        ("count-of-conditions.csv", f"I({COUNT}) ~ age", "", 0.586, None),
        ("count-of-conditions.csv", f"I({COUNT} == 2) ~ age", "", 0.169, None),
        ("long-cluster-ids.dta", "income ~ age", "--weights weight --cluster psu", None, 1.117),
        (
            "polars-survey.parquet",
            "income ~ age",
            "--weights weight --strata stratum --cluster psu",
            49.508,
            1.454,
        ),
    ],
)
def test_means(file, formula, options, estimate, se):
    rows, messages = run("mean", file, f"--formula '{formula}' --method cc {options}")
    assert rows is not None, messages
    for column, expected in {"estimate": estimate, "se": se}.items():
        assert expected is None or rows[column][0] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("file", "options", "estimate"),
    [
        ("character-sites.xpt", f"--id id {T} --covariates pool", -3.623),
        ("character-sites.xpt", f"--id id {T} --covariates 'I(pool)'", -3.581),
        (
            "names-with-baseline.csv",
            f"--visits {VS_BASELINE} --baseline score_baseline {MAR}",
            -3.564,
        ),
        ("trough-labels.csv", f"--id id {re.sub('--time [^ ]+', '--time visit', T)}", -3.564),
        ("ids-restart-by-site.csv", f"--id site patient {T}", -2.647),
        ("float-arms.csv", f"--id patient {T} --reference 0", -3.632),
    ],
)
def test_effects(file, options, estimate):
    rows, messages = run("effect", file, options)
    assert rows is not None, messages
    assert rows["estimate"].tolist()[2] == pytest.approx(estimate, abs=5e-4)


@pytest.mark.parametrize(
    ("command", "file", "options", "message"),
    [
        ("mean", "unsaved-formulas.xlsx", "--formula 'gain ~ age'", "formulas in cells C2, C6"),
        ("mean", "dos-encoding.csv", "--formula 'y ~ age + town'", "--encoding cp850"),
        ("effect", "error-in-id.csv", f"--id id {T}", "'#DIV/0!' (line "),
        ("effect", "character-sites.xpt", f"--id id {T} --delta drug=1e300", "a million SDs"),
        ("effect", "character-sites.xpt", f"--id id {T} --grid 1e300", "a million SDs"),
    ],
)
def test_refusals_name_the_true_cause(command, file, options, message):
    rows, printed = run(command, file, options)
    assert rows is None
    assert message in printed


def test_text_in_a_data_frame_is_categories_but_a_text_files_digits_are_numbers(tmp_path):
    assert last_effect(
        SITES.astype({"pool": object}), covariates="pool", covariance="shared"
    ) == pytest.approx(-3.623, abs=5e-4)
    SITES.to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    reshaped = table.drop(columns="pool").merge(table[["id", "pool"]].drop_duplicates())[::-1]
    assert last_effect(reshaped, covariates="pool", covariance="shared") == pytest.approx(
        -3.581, abs=5e-4
    )


def test_single_precision_is_its_decimal_in_parquet_in_memory_and_as_an_arm(tmp_path):
    data = read_table(INPUTS / "float-cutoff.dta").astype("float32")
    data.to_parquet(tmp_path / "s.parquet")
    for source in (
        data,
        data.astype(float),
        read_table(tmp_path / "s.parquet"),
        pl.from_pandas(data),
    ):
        assert complete_cases(source, "gpa >= 3.3 ~ hours") == pytest.approx(0.423, abs=5e-4)
    doses = SITES.assign(arm=np.where(SITES["arm"] == "drug", 0.1, 0.3).astype("float32"))
    assert last_effect(doses, reference=0.3) == last_effect(SITES)


@given(st.integers(-99_999, 99_999), st.integers(0, 5))
def test_a_number_that_sas_has_shortened_is_its_decimal(digits, places):
    exact = np.array([digits / 10**places])
    shortened = (exact.view(np.uint64) >> 32 << 32).view(float)
    assert as_decimals(shortened, 2.0**-20) == exact


@given(st.integers(-(10**9), 10**9), st.integers(-999, 999), st.integers(1, 4))
def test_differences_and_ratios_land_on_their_cut_offs(start, gain, places):
    before, after, cut = (value / 10**places for value in (start, start + gain, gain))
    difference = Variable([after]) - Variable([before])
    assert (difference >= cut).all() and (difference <= cut).all() and (difference == cut).all()
    assert not (difference > cut).any()
    assert (Variable([cut]) * 3 / 0.3 == gain / 10 ** (places - 1)).all()


def test_long_whole_numbers_stay_apart_with_a_missing_one_or_are_refused_once_shortened(tmp_path):
    data = pl.from_pandas(SITES).with_columns(id=pl.col("id").cast(pl.Int64) + 2**60)
    blank = data[:1].with_columns(id=pl.lit(None, pl.Int64), arm=pl.lit("none"))
    pl.concat([data, blank]).write_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert last_effect(table, where="arm!=none") == last_effect(SITES)
    with pytest.raises(InputError, match="last digits are lost"):
        last_effect(SITES.assign(id=(SITES["id"] * 1e13).map("{:.5E}".format)))


def test_other_libraries_data_frames():
    file = INPUTS / "polars-survey.parquet"
    arrow = pq.read_table(file)
    for data in (arrow, arrow.to_reader(), pl.read_parquet(file), pl.scan_parquet(file)):
        assert complete_cases(data, "income ~ age", weights="weight") == pytest.approx(
            49.508, abs=5e-4
        )
    data = pl.read_parquet(file)
    result = sensitivity_of_mean(outcome=data["income"], covariates=data[["age"]], methods="cc")
    assert result.to_frame()["covariates"][0] == "age"
    assert last_effect(pl.from_pandas(SITES)) == last_effect(SITES)
    with pytest.raises(InputError, match="must be a data frame"):
        complete_cases("survey.csv", "y ~ x")


@pytest.mark.parametrize(
    ("labels", "place"),
    [
        (["Screening", "Day -7", "Day 0", "Week 2"], 2),
        (["screening", "BASELINE", "end"], 1),
        (["pain_0m", "pain_3m"], 0),
        (["Week 0 (-15 min)", "Week 2 (-15 min)"], 0),
        (["Week 2 (-15 min)", "Week 4 (-15 min)"], None),
        (["2w vs baseline", "4w vs baseline"], None),
        (["visit-1", "visit-2", "final"], None),
        (["Week 4", "Follow-up day 0"], None),
        (["t2", "t1", "t0"], None),
    ],
)
def test_which_visit_is_the_baseline(labels, place):
    assert baseline_among(labels) == place


def test_both_analyses_of_a_trial_adjust_for_the_same_visit():
    start = SITES.drop_duplicates("id").assign(week=0, score=lambda rows: rows["base"])
    data, layout = pd.concat([start, SITES]), LAYOUT | {"baseline": None}
    assert last_effect(data, baseline=None) == pytest.approx(last_effect(SITES))
    unnamed, named = (
        compare_dropout_models(frame, **options, models="mixture-shared").effects
        for frame, options in ((data, layout), (SITES, LAYOUT))
    )
    pd.testing.assert_frame_equal(unnamed, named)


@pytest.mark.parametrize("name", ["PCHG", "percent change", "fold_change"])
def test_a_change_that_is_no_difference_is_left_as_it_is(name):
    data = SITES.assign(**{name: 100 * (SITES["score"] / SITES["base"] - 1)})
    options = LAYOUT | {"outcome": name, "models": "mixture"}
    result = compare_dropout_models(data, **options)
    assert result.to_frame().equals(
        compare_dropout_models(data, change=False, **options).to_frame()
    )
    assert "change from" not in str(treatment_effect(data, **LAYOUT | QUICK | {"outcome": name}))


def test_change_scores_are_seldom_taken_for_codes(rng):
    scores = [np.round(rng.normal(rng.uniform(-2, 4), 3, n)) for n in rng.integers(30, 500, 300)]
    assert np.mean([bool(suspected_codes(values, "change")) for values in scores]) < 0.02


def test_completed_copies_keep_every_observed_cell(tmp_path):
    source = read_table(INPUTS / "signs-and-labels.dta")
    options = (
        f"--formula 'result ~ marker' --event + --phi 0 --copies 1 --completed {tmp_path}/c.csv"
    )
    assert "apostrophe" not in run("mean", "signs-and-labels.dta", options)[1]
    copy = pd.read_csv(tmp_path / "c.csv").set_axis(source.index)
    assert copy["hours"].tolist() == source["hours"].tolist()
    assert (copy["result"] == source["result"])[source["result"] != ""].all()
    source.assign(remark="=1+1").to_csv(tmp_path / "s.csv")
    assert "apostrophe: '=1+1'" in run("mean", tmp_path / "s.csv", options)[1]
    assert set(pd.read_csv(tmp_path / "c.csv")["remark"]) == {"'=1+1"}


def test_pool_pairs_dictionaries_by_name():
    data = pd.read_csv(INPUTS / "pool-by-name.csv").dropna()
    means, errors = data.mean().to_dict(), data.sem()[::-1].to_dict()
    pooled = pool([data, data], lambda _: (means, errors))
    assert pooled["se"].to_dict() == pytest.approx(errors)


def test_an_encoding_and_row_names_are_noted_and_a_long_field_is_read(tmp_path):
    (path := tmp_path / "s.csv").write_bytes("y,x\n1,Düren\n".encode("cp1252"))
    with pytest.warns(ReadingWarning, match="windows-1252"):
        assert read_table(path)["x"].tolist() == ["Düren"]
    with pytest.warns(ReadingWarning, match="row names"):
        read_table(INPUTS / "write-table.txt", ["y"])
    path.write_text(f"y,x\n1,{'a' * 200_000}\n")
    assert len(read_table(path, ["y"])["x"].iloc[0]) == 200_000


def test_a_last_column_without_a_name_does_not_shift_the_others(tmp_path):
    (tmp_path / "s.csv").write_text("y;x;\n1;2;late\n3;4;\n")
    with pytest.raises(InputError, match="Line 2 has 3 fields"):
        read_table(tmp_path / "s.csv", ["y", "x"])


def test_records_above_the_header_are_not_taken_for_a_title(tmp_path):
    (tmp_path / "s.csv").write_text("Ann,1,2\nname,y,x\nZoe,3,4\n")
    with pytest.raises(InputError, match="Line 1 looks like a record"):
        read_table(tmp_path / "s.csv", ["y", "x"])


def test_a_formula_that_was_never_computed_matters_only_where_it_is_used(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Title"], [], [None, "y", "x"], [None, 1, "=B4"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "s.xlsx")
    assert read_table(tmp_path / "s.xlsx", ["y"])["y"].tolist() == ["1"]
    with pytest.raises(InputError, match="cells C4"):
        read_table(tmp_path / "s.xlsx", ["x"])


def test_two_codes_with_one_label_stay_two_categories(tmp_path):
    labels = {"g": {1: "St Mary", 2: "St Mary", 3: "City"}}
    pd.DataFrame({"g": [1, 2, 3]}).to_stata(tmp_path / "s.dta", value_labels=labels)
    assert read_table(tmp_path / "s.dta")["g"].tolist() == ["St Mary (1)", "St Mary (2)", "City"]


def test_where_orders_numbers_and_dates_and_counts_the_subjects_left_out():
    data = SITES.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(SITES["id"], "D"))
    expected, gone = last_effect(SITES[SITES["id"] > 30]), SITES.query("id <= 30")["id"].nunique()
    assert (
        last_effect(data, where="id>30") == last_effect(data, where="day>=2020-02-01") == expected
    )
    result = treatment_effect(data, where="id>30", **LAYOUT | QUICK)
    assert f"leaves out {gone} of {SITES['id'].nunique()} subjects" in result.notes[0]
    noon = data.assign(day=data["day"] + pd.Timedelta(hours=12))
    assert last_effect(noon, where="day>2020-01-31") == expected
    with pytest.raises(InputError, match="base is 999"):
        last_effect(data.replace({"base": {23.5: 999}}), where="base>20", baseline=False)


def test_a_statistic_of_the_outcome_is_that_of_the_respondents():
    data = pd.read_csv(INPUTS / "survey.csv")
    share = (data["y"].dropna() > data["y"].median()).mean()
    assert complete_cases(data, "y > np.median(y) ~ age") == pytest.approx(share)


def test_one_leading_zero_anywhere_in_a_long_column_is_noticed(tmp_path, rng, capsys):
    codes = rng.integers(10_000, 99_999, 5000).astype(str)
    codes[3333] = "02134"
    y = np.where(rng.random(5000) < 0.3, np.nan, rng.normal(size=5000))
    pd.DataFrame({"y": y, "zip": codes}).to_csv(file := tmp_path / "zips.csv", index=False)
    assert main(["mean", str(file), "--formula", "y ~ zip"]) == 2
    assert "zip has leading zeros, as codes do: 02134" in capsys.readouterr().err


def test_a_first_category_without_events_is_named_in_the_note_on_separation():
    rows, printed = run("mean", "first-level-no-events.csv", "--formula 'raised ~ band'")
    assert rows is not None and "predicted exactly by band = child," in printed
