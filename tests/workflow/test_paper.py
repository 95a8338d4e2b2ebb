"""From a factorial study to a paper's tables, and beside a published one."""

import itertools
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, simulate_sample
from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.config import check_own_numbers, checked_config, grids_of
from nonignorable.pipeline.own_tables import own_table
from nonignorable.presentation.latex import to_latex
from nonignorable.presentation.typeset import Table
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma.study import PPMA
from tests.support import configure, planned_rules, reproduce

CODE = """
import numpy as np

def draw(n, rng, rho, errors):
    z, e = rng.normal(size=(2, n))
    return rho * z + (e if errors == "normal" else e**2 - 1), z, rng.logistic(size=n) < z

def flaky(y, x, z, lam, rng):
    return None if rng.random() < 0.2 else {"estimate": x.mean(), "se": 0.2, "spread": x.std()}

def trial(n, rng, pull):
    y = rng.normal(size=(2, n, 2))
    y[rng.logistic(size=(2, n)) < pull * y[:, :, 1] - 1, 1] = np.nan
    return y

def first(y):
    return y[:, 0]
"""
MAIN = {"rows": ["rho", "errors"], "columns": ["measure", "method"], "where": {"lambda_a": 0}}
MAIN |= {"measures": ["bias", "empirical_se", "coverage", "mean_spread"], "digits": 4}
MAIN |= {"labels": {"rho": "ρ", "flaky": "50% & <b>", "errors=skewed": "χ²"}}
PUBLISHED = """errors,rho,method,lambda_a,measure,value,rounding,mcse
skewed,0.5,flaky,,coverage,0.9,0.1,
Normal,1.0,CC,,bias,-400,100,30
normal,1,flaky,,mean_spread,1.01,,
"""


def settings(**tables):
    def own(function, **keys):
        return {"file": "mine.py", "function": function, **keys}

    scenario = own("draw", true_mean=0, vary={"rho": [0.5, 1], "errors": ["normal", "skewed"]})
    ppma = {
        "designs": ["own"],
        "builtin": ["CC", "PPMA-ML"],
        "sample_sizes": [60],
        "lambdas": [0, 1],
    }
    ppma |= {"scenarios": {"own": scenario}, "methods": {"flaky": own("flaky", uses_lambda=False)}}
    ppl = {"truths": ["mine"], "own_truths": {"mine": own("trial", vary={"pull": [0, 1]})}, "k": 1}
    ppl |= {
        "models": ["MM1"],
        "sample_sizes": [50],
        "draws": 100,
        "summaries": {"first": own("first")},
    }
    return {
        "replications": 30,
        "tables": tables,
        "ppma": ppma | {"published": "pub.csv"},
        "ppl": ppl,
    }


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "mine.py").write_text(CODE)
    (folder / "pub.csv").write_text(PUBLISHED)
    loss = {"study": "ppl", "rows": ["pull"], "columns": ["summary"], "measures": ["c_k"]}
    reproduce(configure(folder, settings(main=MAIN, loss=loss)))
    return folder


def cells_of(file):
    header, _, *rows = (line.strip("|").split("|") for line in file.read_text().splitlines()[2:])
    return pd.DataFrame(
        [[cell.strip() for cell in row] for row in rows], columns=[h.strip() for h in header]
    )


def test_every_number_of_a_laid_out_table_is_that_of_the_replicates(work):
    shown = cells_of(work / "results/tables/own/main.md")
    rows = pd.read_parquet(work / "results/replicates/ppma.parquet")
    rows = rows.query("status == 'ok' and lambda_a != 1")
    assert shown.iloc[:, :2].to_numpy().tolist() == [
        ["0.5", "normal"],
        ["", "χ²"],
        ["1", "normal"],
        ["", "χ²"],
    ]
    checked, long = set(), pd.read_csv(work / "results/tables/own/main.csv")
    for k, (rho, errors) in enumerate(itertools.product([0.5, 1], ["normal", "skewed"])):
        cell = f"rho == {rho} and errors == {errors!r}"
        for method, fits in rows.query(cell).groupby("method"):
            estimate, count = fits["estimate"], len(fits)
            covered = ((fits["lower"] <= 0) & (fits["upper"] >= 0)).mean()
            squares = (estimate - estimate.mean()) ** 2 * count / (count - 1)
            by_hand = {
                "Bias": (estimate.mean(), estimate.sem()),
                "Empirical SE": (estimate.std(), squares.sem() / (2 * estimate.std())),
                "Coverage (%)": (100 * covered, 100 * np.sqrt(covered * (1 - covered) / count)),
            }
            if method == "flaky":
                by_hand["Mean spread"] = fits["spread"].mean(), fits["spread"].sem()
            for measure, (value, error) in by_hand.items():
                column = f"{measure}: " + method.replace("flaky", r"50% \& \<b\>")
                assert shown[column][k] == f"{value:z.4f} ({error:.4f})".replace("-", "−")
                checked.add(column)
            stored = long[long["method"] == method].query(cell)
            assert stored.set_index("measure")["value"]["coverage"] == pytest.approx(covered)
    assert checked == set(shown.columns[2:]) and len(long) == 4 * len(checked)
    most = 30 - rows.query("method == 'flaky'").groupby("levels").size().min()
    assert f"up to {most} of 30 in a cell" in (work / "results/tables/own/main.md").read_text()


def test_a_method_without_a_lambda_stands_beside_the_others_at_each(work):
    layout = {"rows": ["lambda_a"], "columns": ["method"], "measures": ["bias"]}
    layout["where"] = {"rho": 1, "errors": "Normal", "method": ["PPMA-ML", "cc"]}
    table, _ = own_table("t", layout, read_numbers(work / "results/performance/ppma.csv", PPMA))
    (zero, ml, cc), (one, other_ml, other_cc) = table.rows
    assert (table.header, zero, one, cc) == (["λ", "PPMA-ML", "CC"], "0", "1", other_cc)
    assert ml != other_ml


def test_the_second_study_varies_its_truth_and_has_a_summary_of_ones_own(work):
    rows = pd.read_parquet(work / "results/replicates/ppl.parquet")
    by_hand = (rows["complexity_first"] + rows["gof_first"] / 2).groupby(rows["pull"]).mean()
    stored = pd.read_csv(work / "results/tables/own/loss.csv").query("summary == 'first'")
    assert stored["value"].tolist() == pytest.approx(by_hand.tolist()) and len(rows) == 60
    trial = simulate_sample("mine", 50, 3, results_dir=work / "results", pull=1)
    (gof,) = rows.query("pull == 1 and replicate == 3")["gof_first"]
    assert gof == pytest.approx(trial.groupby("arm")["y1"].var(ddof=0).sum(), rel=0.03)


def test_a_layout_leaves_out_the_real_trial_and_the_counts_of_redraws(work):
    measures = read_numbers(work / "results/performance/ppl.csv", PPL)
    trial = measures[:1].assign(table="S.2", truth="growth-hormone", n="", levels="")
    layout = {"study": "ppl", "rows": ["pull", "model"], "measures": ["p_d", "used"]}
    table, _ = own_table("t", layout, pd.concat([trial, measures]))
    assert [[*row[:2], row[3]] for row in table.rows] == [["0", "MM1", "30"], ["1", "MM1", "30"]]


def test_a_published_table_has_factors_any_measure_and_its_own_errors(work):
    numbers = pd.read_csv(work / "results/comparison/ppma.csv").dropna(subset="z")
    coverage, bias, spread = numbers.itertuples()
    assert numbers["levels"].tolist() == ["rho=0.5, errors=skewed", *["rho=1, errors=normal"] * 2]
    ours = coverage.replications
    pooled = (coverage.reproduced * ours + 900) / (ours + 1000)
    assert coverage.se**2 == pytest.approx(pooled * (1 - pooled) * (1 / ours + 0.001) + 0.01 / 12)
    assert bias.se**2 == pytest.approx(bias.mcse**2 + 30**2 + 100**2 / 12)
    assert spread.reproduced == pytest.approx(1, abs=0.2)


def test_the_report_stands_by_itself(work):
    page = (work / "results/report.html").read_text()
    text = re.sub(r"(?s)<(style|script|code)\b.*?</\1>|<[^>]*>", " ", page)
    assert not re.search(r"Table S\.3|as printed|the paper|mechanism A|supplement|Yang and", text)
    for words in ("pub.csv: ", "Each method minus CC", "complete cases", "Pattern-mixture", "n/a"):
        assert words in text
    assert "S-PPMA" not in text and "50% &amp; &lt;b&gt;" in text and page.count("<img") == 5


def test_editing_a_layout_simulates_nothing(work):
    planned = planned_rules(work, "--config", "tables={main: {digits: 2}}")
    assert "ppma_table" in planned and not any(rule.endswith("shard") for rule in planned)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"where": {}}, r"tables.t: lambda_a takes several values \(0, 1\)"),
        ({"rows": ["rho"]}, "errors takes several values"),
        ({"columns": ["method"]}, "measure takes several values"),
        ({"rows": ["rho", "error"]}, "There is no key error. The keys are"),
        ({"rows": ["rho", "errors", "method"]}, "method is in rows and columns more than once"),
        ({"where": {"lambda_a": 0, "n": 200}}, "There is no n 200. There are: 60"),
        ({"measures": ["biass"]}, "There is no measure biass"),
        ({"labels": {"roh": "ρ"}}, "labels: roh is no key"),
        ({"digits": {"rmse": 2}}, "digits: rmse is not among its measures"),
        ({"colour": "red"}, "unknown key tables.t.colour"),
        (
            {
                "rows": ["n"],
                "where": {},
                "columns": ["rho", "errors", "lambda_a", "method", "measure"],
            },
            "It has 64 columns",
        ),
    ],
)
def test_a_bad_layout_is_refused_by_name(work, monkeypatch, change, message):
    monkeypatch.chdir(work)
    with pytest.raises(InputError, match=message):
        config = checked_config(settings(t=MAIN | change))
        check_own_numbers(config, grids_of(config))


def test_a_fault_in_a_published_file_is_found_before_anything_is_simulated(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "pub.csv").write_text("rho,method,measure,value\n1,CC,bias,-431\n")
    output = reproduce(configure(tmp_path, settings()), succeeds=False)
    assert "pub.csv: It needs a column errors" in output and not (tmp_path / "results").exists()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs LaTeX and Poppler")
@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_a_long_table_breaks_across_pages_and_a_wide_one_is_split(work, tmp_path, size):
    cells = [[f"−{row}.{column:03} (0.012)" for column in range(12)] for row in range(100)]
    spans = [["", *["Bias"] * 6, *["Empirical SE"] * 6]]
    rows = [[f"row {k}", *row] for k, row in enumerate(cells)]
    long = to_latex(Table("Long.", ["n", *["PPMA-BAYES"] * 12], rows, 1, spans, True), "t")
    short = (work / "results/tables/own/main.tex").read_text()
    assert (
        long.startswith("% This table is longer than a page, and needs")
        and "longtable" not in short
    )
    (tmp_path / "p.tex").write_text(
        rf"\documentclass[{size}]{{article}}\usepackage{{longtable}}\begin{{document}}"
        rf"{short}\clearpage {long}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "p"]
    log = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, text=True)
    assert not re.search("Overfull|too large", log)
    text = subprocess.check_output(["pdftotext", "-layout", "p.pdf", "-"], cwd=tmp_path, text=True)
    assert {cell.split()[0] for row in cells for cell in row} <= set(text.split())
    assert set(re.findall(r"Table (\d+):", text)) == {"1", "2"}
