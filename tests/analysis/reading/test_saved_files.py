"""Files as people really save them give the right number, or a message whose advice works."""

import gzip
import io
import re
import shlex
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, compare_dropout_models, read_table, sensitivity_of_mean
from nonignorable.analysis.columns.reader import suspected_codes
from nonignorable.cli.main import main
from tests.support import ROOT

INPUTS = ROOT / "tests" / "data" / "inputs"
ML = "--method cc ml --lambda 0"
M = f"--formula 'y ~ age + school' {ML}"
L = "--id id --time visit --outcome y --arm arm --model mixture"
WIDE = "--visits v0 v1 v2 v3 --arm arm --model mixture --no-baseline"
SURVEY = pd.read_csv(INPUTS / "survey.csv")
THE_SURVEYS = pytest.approx([47.93, 50.02], abs=0.005)


@pytest.fixture
def run(capsys):
    def run(file, options):
        """The results, or None after a refusal; and the messages."""
        command = "mean" if "--formula" in options else "dropout"
        file = file if file == "-" else str(INPUTS / file)
        status = main([command, file, *shlex.split(options), "--format", "csv"])
        out, err = capsys.readouterr()
        return (None if status else pd.read_csv(io.StringIO(out))), err

    return run


def values(frame):
    return frame["estimate" if "estimate" in frame else "effect"].tolist()


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        *((name, M, THE_SURVEYS) for name in ("survey.csv", "survey.sav", "transport.ssp")),
        *((name, M, THE_SURVEYS) for name in ("write-table.txt", "stata-dot-a.csv")),
        ("refused-label.dta", f'{M} --missing refused "don\'t know"', THE_SURVEYS),
        ("survey.csv", f"--formula 'y ~ Q(\"age\") + school' {ML}", THE_SURVEYS),
        (
            "change.csv",
            "--formula 'post - pre ~ age' --method cc",
            pytest.approx([-5.2], abs=0.005),
        ),
        (
            "anchor-label.dta",
            "--formula 'y ~ age + school' --method cc",
            pytest.approx([4.735], abs=0.001),
        ),
        (
            "coded-group.csv",
            "--formula 'y ~ age + C(g, Treatment(2))' --method ml --lambda 0",
            pytest.approx([49.07], abs=0.005),
        ),
        ("placebo-qd.csv", f"{WIDE} --delta 5", pytest.approx([-6.7], abs=0.15)),
        ("adam-base-chg.csv", f"{L} --baseline BASE", pytest.approx([-7.7], abs=0.15)),
        (
            "adam-base-chg.csv",
            f"{L.replace('outcome y', 'outcome CHG')} --baseline BASE",
            pytest.approx([-7.7], abs=0.15),
        ),
        ("locf.csv", f"{L} --baseline Baseline --where DTYPE=", pytest.approx([-7.7], abs=0.15)),
    ],
)
def test_these_give_the_right_number(run, file, options, expected):
    result, messages = run(file, options)
    assert result is not None, messages
    assert values(result) == expected


@pytest.mark.parametrize(
    ("file", "options", "advice", "expected"),
    [
        ("code-9999.csv", M, r"--missing 9999(?=;.*--keep 9999)", [48.3, 50.0]),
        ("refused-label.dta", M, r"--missing -\d -\d", [47.93, 50.02]),
        ("micro-label.xpt", M, r"--encoding windows-1252", [47.93, 50.02]),
        ("qualtrics.csv", f"--formula 'Q3 ~ Q1 + Q2' {ML}", r"--skip-rows 2", [47.93, 50.02]),
        ("region-na.csv", f"--formula 'y ~ age + C(g)' {ML}", r"(?<=give )--keep NA", [47.93, 49]),
        ("locf.csv", f"{L} --baseline Baseline", r"--where 'DTYPE!=LOCF'", [-7.7]),
        ("two-params.csv", L, r"--where PARAMCD=A", [-7.7]),
        ("unscheduled.csv", L, r"--where 'visit!=2.1' 'visit!=8.1'", [-7.7]),
    ],
)
def test_these_are_refused_with_advice_that_works(run, file, options, advice, expected):
    result, message = run(file, options)
    assert result is None
    result, _ = run(file, f"{options} {re.search(advice, message)[0]}")
    assert values(result) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    ("file", "formula", "message"),
    [
        ("survey.csv", "y ~ age + age^2 + school", "I(age**2)"),
        ("survey.csv", "y ~ age + age**2 + school", "I(age**2)"),
        ("survey.csv", "y ~ age + school*school", "I(school*school)"),
        ("survey.csv", "y ~ age - school", "I(age-school)"),
        ("survey.csv", "y ~ age + I(age^2)", "Write a power as **"),
        ("autosum.xlsx", "y ~ age + school", "Row 62 holds the sums or means"),
    ],
)
def test_these_are_refused(run, file, formula, message):
    result, printed = run(file, f"--formula '{formula}'")
    assert result is None
    assert message in printed


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("y ~ age + I(~(age > 40))", "y ~ age + I(age <= 40)"),
        ("y ~ sqrt(age) + factor(school > 13)", "y ~ np.sqrt(age) + I(school > 13)"),
        ("y / 10 ~ (age + school)**2", "I(y / 10) ~ age * school"),
        ("y ~ age + d", "y ~ age + id"),
    ],
)
def test_formulas_that_mean_the_same(run, formula, same):
    ours, theirs = (run("date-covariate.csv", f"--formula '{f}' {ML}")[0] for f in (formula, same))
    assert values(ours) == pytest.approx(values(theirs))


@pytest.mark.parametrize("name", ["Treatment", "Diff", "np"])
def test_a_column_may_have_the_name_of_a_contrast_or_a_module(name):
    def estimates(data, formula):
        return sensitivity_of_mean(data, formula, methods="ml").to_frame()["estimate"].tolist()

    renamed = SURVEY.rename(columns={"school": name})
    for formula in ("y ~ age + {}", "y ~ age + abs({})", "y ~ C(age > 40, Sum) + {}"):
        expected = estimates(SURVEY, formula.format("school"))
        assert estimates(renamed, formula.format(name)) == pytest.approx(expected)


def test_quoted_text_in_a_formula_is_not_taken_for_a_column():
    data = SURVEY.assign(dose=np.where(SURVEY["age"] > 40, "high dose", "low dose"))
    data["high dose"] = data["id"]
    ours, expected = (
        sensitivity_of_mean(data, f"y ~ school + I({term})", methods="ml").to_frame()["estimate"]
        for term in ("dose == 'high dose'", "age > 40")
    )
    assert ours.tolist() == pytest.approx(expected.tolist())


def test_every_format_names_what_was_used(run):
    result, _ = run("survey.csv", f"--formula 'y ~ .' {ML}")
    assert result.loc[0, ["outcome", "covariates"]].tolist() == ["y", "id + age + school"]
    assert "Covariates: id, age, school" in str(sensitivity_of_mean(SURVEY, "y ~ .", methods="cc"))


def test_compressed_files_standard_input_and_binary_files(run, tmp_path, monkeypatch):
    content = (INPUTS / "survey.csv").read_bytes()
    (tmp_path / "s.csv.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        archive.write(INPUTS / "survey.sav", "s.sav")
        archive.writestr("__MACOSX/._s.sav", "")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for file in (tmp_path / "s.csv.gz", tmp_path / "s.zip", "-"):
        assert values(run(file, M)[0]) == THE_SURVEYS
    (tmp_path / "s.rds").write_bytes(gzip.compress(content * 3))
    assert "a binary file" in run(tmp_path / "s.rds", M)[1]


@pytest.mark.parametrize("label", ["", "Gesamt", "61"])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_summary_row_is_known_by_its_values(run, tmp_path, label, summary):
    last = SURVEY.agg([summary]).round(2).assign(id=label)
    pd.concat([SURVEY, last]).to_csv(tmp_path / "s.csv", index=False)
    assert "Line 62 holds the sums" in run(tmp_path / "s.csv", M)[1]


def test_records_are_seldom_taken_for_a_summary(tmp_path, rng):
    for size in rng.integers(6, 40, 150):
        pd.DataFrame(rng.integers(0, 5, (size, 2)), columns=["y", "x"]).to_csv(tmp_path / "s.csv")
        assert len(read_table(tmp_path / "s.csv", ["y", "x"])) == size


@pytest.mark.parametrize(
    ("others", "extra", "codes"),
    [
        (range(30, 66), [9999, 9999, 9998], [9998, 9999]),
        (range(30, 66), [-99], [-99]),
        (range(1, 6), [9, 9], [9]),
        (range(0, 90_000, 500), [-9, -9], [-9]),
        (range(30, 66), [np.float32(999.9)], [np.float32(999.9)]),
        (range(1, 10), [9, 9], []),
        (range(18, 91), [99, 99], []),
        (range(-20, 20), [-9, -9], []),
        ([*range(11)] * 9, [-1] * 5, [-1]),
        ([*range(1, 23)] * 9, [-9] * 20 + [-5] * 6, [-9, -5]),
        ([0] * 50 + [*range(5, 80)], [-1] * 9 + [-2] * 4, [-2, -1]),
        (range(18, 91), [-2, -1], [-2, -1]),
        (range(30, 66), [-13, -9, -1], [-13, -9, -1]),
        (range(30, 66), [9994, 9999], [9994, 9999]),
        (range(1, 6), [7, 8, 8, 9, 9], [7, 8, 9]),
        ([*range(11)] * 9, [-1] * 5 + [-2] * 2 + [-4], []),
        ([*range(0, 30, 5)] * 9, [-5] * 3 + [-10], []),
        ([1, 2, 3] * 9, [-1, -2, -3] * 9, []),
        (range(30, 66), [4321, 4321], []),
    ],
)
def test_which_values_seem_to_be_codes(others, extra, codes):
    assert suspected_codes(np.array([*others, *extra], dtype=float)) == codes


def test_a_real_999_can_be_kept_and_an_unused_code_is_noted(run):
    assert values(run("code-9999.csv", f"{M} --keep 9999")[0])[0] > 500
    assert "code -99 never occurs" in run("survey.csv", f"{M} --missing -99")[1]


def test_a_thousands_point_is_read_by_any_columns_evidence_or_asked_about(tmp_path):
    (path := tmp_path / "s.tsv").write_text("y\tx\tother\n942\t1\t0,5\n1.026\t2\t1,25\n")
    assert read_table(path, ["y", "x"])["y"].tolist() == ["942", "1026"]
    path.write_text("y\tx\n942\t1\n1.026\t2\n")
    with pytest.raises(InputError, match="decimal="):
        read_table(path, ["y", "x"])


@pytest.mark.parametrize("name", ["≥65", "°C"])
def test_short_utf_8_is_not_guessed_at(tmp_path, name):
    (tmp_path / "s.csv").write_text(f"y,{name}\n1,2\n", encoding="utf-8")
    assert list(read_table(tmp_path / "s.csv")) == ["y", name]


def test_words_are_merged_with_a_note_and_codes_only_on_request():
    genotypes = np.resize(["AA", "Aa", "aa", "BB"], len(SURVEY))

    def notes(column, **options):
        data = SURVEY.assign(g=column)
        return " ".join(sensitivity_of_mean(data, "y ~ age + g", methods="cc", **options).notes)

    with pytest.raises(InputError, match="one label or several: AA = Aa = aa"):
        notes(genotypes)
    assert "one label: AA = Aa = aa" in notes(genotypes, exact_labels=False)
    assert "one label: No = no" in notes(np.resize(["No", "Yes", "No", "no"], len(SURVEY)))
    assert notes(pd.Categorical(genotypes)) == notes(genotypes, exact_labels=True)
    assert "categories: AA, Aa, BB, aa" in notes(genotypes, exact_labels=True)


def test_impossible_shares_are_refused():
    data = SURVEY.dropna().assign(g=lambda rows: np.resize(list("abcd"), len(rows)))
    with pytest.raises(InputError, match=r"add up to 1\.8"):
        sensitivity_of_mean(data, "y ~ g", population_means={f"g[T.{k}]": 0.6 for k in "bcd"})


def test_default_methods_that_do_not_apply_are_left_out_with_a_note():
    data = pd.concat([SURVEY.dropna(), SURVEY[SURVEY["y"].isna()][:2]])
    result = sensitivity_of_mean(data, "y ~ age + school", lambdas=[0])
    assert [row.method for row in result.rows] == ["cc", "ml", "tilt"]
    assert re.search("bayes needs at least 3 .* spline needs", result.notes[0])
    with pytest.raises(InputError, match="bayes needs at least 3"):
        sensitivity_of_mean(data, "y ~ age + school", methods=["bayes"])


@pytest.mark.parametrize("control", ["Vehicle", "Waitlist", "A"])
def test_the_control_arm_is_known_by_name_or_asked_for(run, tmp_path, control):
    trial = pd.read_csv(INPUTS / "placebo-qd.csv").replace("Placebo QD", control)
    trial.to_csv(file := tmp_path / "t.csv", index=False)
    result, message = run(file, f"{WIDE} --delta 5")
    if control == "A":
        assert result is None
        assert "Give --reference" in message
        assert run(file, WIDE)[0]["tipping_delta"].isna().all()
        result, _ = run(file, f"{WIDE} --delta 5 --reference A")
    assert values(result) == pytest.approx([-6.7], abs=0.15)


def test_a_run_in_visit_comes_before_the_baseline(run):
    assert "Day -7, Baseline, Day 14" in run("run-in.csv", f"{L} --no-baseline")[1]
    order = "--order 'Day -7' Baseline 'Day 14' 'Day 28' 'Day 56'"
    result, messages = run("run-in.csv", f"{L} --baseline Baseline {order}")
    assert "used: Baseline, Day 14" in messages
    assert "set aside: Day -7" in messages
    assert result.equals(run("run-in.csv", f"{L} --baseline Baseline")[0])


def test_a_labelled_files_codes_order_its_visits_and_an_empty_second_row_is_ignored(run, tmp_path):
    long = pd.read_csv(INPUTS / "adam-base-chg.csv")
    names = ["start", "early", "mid", "end"]
    coded = long.assign(visit=pd.Categorical.from_codes(pd.factorize(long["visit"])[0], names))
    pd.concat([coded, coded[:5].assign(y=np.nan)]).to_stata(tmp_path / "t.dta")
    result, messages = run(tmp_path / "t.dta", f"{L} --baseline start")
    assert "start, early, mid, end" in messages
    assert values(result) == values(run("adam-base-chg.csv", L)[0])


@pytest.mark.parametrize("name", ["CHG", "score"])
def test_a_change_from_baseline_gives_the_levels_losses_and_figure(name):
    long = pd.read_csv(INPUTS / "adam-base-chg.csv").rename(columns={"CHG": name})
    layout = {
        "subject": "id",
        "time": "visit",
        "arm": "arm",
        "baseline": "BASE",
        "models": "mixture",
    }
    level = compare_dropout_models(long, outcome="y", **layout)
    change = compare_dropout_models(long, outcome=name, change=name == "score" or None, **layout)
    columns = ["dic", "loss_t1", "loss_t4", "effect"]
    pd.testing.assert_frame_equal(change.to_frame()[columns], level.to_frame()[columns], rtol=1e-3)
    baseline = long.groupby("id")["BASE"].first().mean()
    assert change.means["estimate"].tolist() == pytest.approx(
        level.means["estimate"] - baseline, abs=0.01
    )
    lines = [result.plot().axes[0].lines[-1].get_ydata() for result in (level, change)]
    assert lines[0] == pytest.approx(lines[1])


def test_notes_on_the_baseline_and_on_a_delta_that_moves_nothing(run, tmp_path):
    assert "Baseline is taken as the baseline" in run("adam-base-chg.csv", L)[1]
    pd.read_csv(INPUTS / "locf.csv").drop(columns="DTYPE").to_csv(tmp_path / "t.csv")
    result, messages = run(tmp_path / "t.csv", f"{L} --delta 5")
    assert "δ moves nothing" in messages
    assert values(result) == values(run(tmp_path / "t.csv", L)[0])


def test_where_takes_alternatives_and_is_never_code(run):
    def respondents(conditions):
        return run("coded-group.csv", f"{M} --where {conditions}")[0].loc[0, "respondents"]

    groups = pd.read_csv(INPUTS / "coded-group.csv").groupby("g")["y"].count()
    assert respondents("g=1 G=2.0") == respondents("g!=3") == groups[1] + groups[2]
    assert "is never" in run("coded-group.csv", f"{M} --where 'g=1 or True'")[1]
    assert "COLUMN=VALUE" in run("coded-group.csv", f"{M} --where g")[1]
    assert respondents("'g>1' 'g<=2.5'") == respondents("g==2") == groups[2]


@pytest.mark.parametrize("cell", ["(47.1)", "47.1-", "about 47"])
def test_a_mistyped_number_is_not_met_with_advice_to_drop_it(run, tmp_path, cell):
    (tmp_path / "s.csv").write_text((INPUTS / "survey.csv").read_text().replace("47.1", cell, 1))
    assert run(tmp_path / "s.csv", M)[1].endswith("Write it as a plain number.\n")
