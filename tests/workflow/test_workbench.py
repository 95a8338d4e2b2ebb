import io
import json
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from nonignorable import load_replicates, refit_replicate, simulate_sample
from nonignorable.cli.main import main
from nonignorable.store.shards import Shard, read_shard, write_shard
from tests.support import ROOT, TINY, configure, planned_rules, reproduce

SHARD = "results/shards/ppma/scenario-3/mechanism-A/n-100/lambda-1.parquet"


@pytest.fixture
def command(folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    return lambda words: (main(words.split()), *capfd.readouterr())


def times(folder):
    files = (path for path in folder.glob("results/**/*.*") if "logs" not in path.parts)
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}


def test_show_reruns_one_cell_under_the_runs_settings_and_changes_nothing_else(folder, command):
    configure(folder, {"seed": 5})
    before = times(folder)
    status, out, notice = command("show 3A --n 100 --lambda 1.0 --rerun --format csv")
    assert status == 0
    assert "differ from config/config.yaml in seed, replications" in notice
    assert [name for name, _ in times(folder).items() ^ before.items()] == [SHARD] * 2
    whole = pd.read_csv(folder / "results/comparison/ppma.csv")
    expected = whole.query("verdict != 'not-run' and lambda_a != 0").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected, check_dtype=False)
    status, _, error = command("show 9z")
    assert status == 2 and "nonignorable: There is no table 9z. Allowed: 1" in error


def test_show_after_a_small_trial_keeps_a_larger_shard(folder, command):
    reproduce(folder, "results/tables/ppma/3b.md", "--config", "replications=3")
    before = times(folder)
    status, out, _ = command("show 3a --format csv")
    assert (status, times(folder)) == (0, before)
    assert set(pd.read_csv(io.StringIO(out))["replications"]) == {12}


def test_show_gives_a_failed_jobs_own_message(folder, command):
    scenario = {"covariates": {"Z": {"distribution": "normal"}}, "outcome": {"terms": {"Z": 1}}}
    scenario |= {"true_mean": 1, "mechanisms": {"A": {"terms": {"Z": 1}}}}
    configure(folder, TINY | {"ppma": {"scenarios": {"mine": scenario}}})
    status, _, error = command("show mine --n 50 --lambda 0 --results other")
    assert status == 2 and "The true_mean of mine-A is given as 1" in error


def test_diff_tells_the_same_rows_from_other_seeds_and_from_other_results(folder, command):
    assert "all 84 rows are identical" in command("diff results results")[1]
    old = ROOT / "tests/data/format-1/results"
    assert "identical" in command(f"diff {old} {old}")[1]
    assert command("diff results nowhere")[0] == 2
    mixed = shutil.copytree(folder / "results", folder / "mixed")
    header, rows = read_shard(folder / SHARD)
    reseeded = header._replace(recipe=replace(header.recipe, seed=1))
    write_shard(mixed / SHARD.removeprefix("results/"), Shard(reseeded, rows))
    assert "mixed mixes runs" in command("diff results mixed")[2]

    (folder / "mine.py").write_text("def f(y, x, z, lam, rng, at):\n    return rng.normal(at), 1")

    def run(at, *more):
        methods = {"mine": {"file": "mine.py", "function": "f", "options": {"at": at}}}
        configure(folder, TINY | {"ppma": TINY["ppma"] | {"methods": methods}})
        reproduce(folder, SHARD.replace("1.parquet", "1.method-mine.parquet"), *more)

    run(0)
    run(0, "--config", "seed=1")
    (first,) = folder.glob("results/superseded/*")
    status, out, _ = command(f"diff results {first}")
    assert status == 0 and "12 of the 12 rows in common differ" in out
    assert "Use diff on it" in command(f"show 3a --results {first}")[2]
    run(50)
    status, out, _ = command(f"diff results {first} --format json")
    (bias,) = (row for row in json.loads(out) if row["measure"] == "bias")
    assert status == 1 and bias["value"] - bias["other"] == pytest.approx(50)


def test_a_replicate_can_be_drawn_and_fitted_again(finished):
    stored = pd.read_parquet(finished / SHARD).query("replicate == 7").reset_index(drop=True)
    pd.testing.assert_frame_equal(refit_replicate(finished / SHARD, 7), stored, check_exact=True)
    data = simulate_sample("3a", 100, 7, results_dir=finished / "results")
    assert data["y"].mean() == pytest.approx(stored["estimate"][0], rel=1e-12)


OWN_CODE = """
import numpy as np
from helpers.sizes import SIZE

def draw(n, rng, shift=0):
    z = rng.normal(size=(n, 2))
    return shift + z[:, 0] + rng.normal(0, SIZE, n), z, z[:, 1] > 0

def truth(shift):
    return shift

def method(y, x, z, lam, rng):
    return {"estimate": x.mean(), "inverse": 1 / int(rng.random() < 0.7)}

def fit(arms, draws, rng):
    return -rng.random((2 * len(arms[0]), draws)), rng.normal(size=(2, draws, 2))

def worst(arms, log_likelihood, replicated):
    return -log_likelihood.min()
"""


def with_own_code(folder):
    (folder / "helpers").mkdir(parents=True)
    (folder / "helpers/sizes.py").write_text("SIZE = 1\n")
    (folder / "mine.py").write_text(OWN_CODE)
    return lambda function, **keys: {"file": "mine.py", "function": function, **keys}


@pytest.mark.slow
def test_own_scenario_truth_and_published_tables_go_through_the_whole_workflow(tmp_path):
    own = with_own_code(tmp_path)
    (tmp_path / "a.csv").write_text(
        "table,scenario,mechanism,n,lambda_a,method,measure,value\nmine-a,mine,A,50,,CC,bias,900\n"
    )
    (tmp_path / "b.csv").write_text(
        "table,truth,n,model,summary,measure,value\nS.3,two,50,SM0,,p_d,14\n"
    )
    arm = {"mean": [1, 2], "covariance": [[2, 1], [1, 2]], "leave_intercepts": [-1]}
    ppma = {
        "designs": ["mine", "swept"],
        "sample_sizes": [50],
        "lambdas": [0],
        "published": "a.csv",
    }
    swept = own("draw", true_mean="truth", vary={"shift": [1]})
    ppma["scenarios"] = {"mine": own("draw", true_mean=0), "swept": swept}
    ppl = {"truths": ["two"], "own_truths": {"two": [arm | {"leave_slope": 0}] * 2}, "draws": 400}
    ppl |= {"sample_sizes": [50], "models": ["SM0", "own"], "published": "b.csv"}
    ppl |= {"own_models": {"own": own("fit")}, "criteria": {"worst": own("worst")}}
    configure(tmp_path, {"replications": 10, "ppma": ppma, "ppl": ppl})
    reproduce(tmp_path, "all", "results/comparison/ppma/mine-a.md")
    results = tmp_path / "results"
    assert "| differs |" in " ".join((results / "comparison/ppma/mine-a.md").read_text().split())
    assert pd.read_csv(results / "comparison/ppl.csv")["z"].count() == 1
    assert "shift = 1" in (results / "report.html").read_text()
    rows = pd.read_parquet(results / "replicates/ppl.parquet")
    pd.testing.assert_frame_equal(rows, load_replicates(results, "ppl"))
    shard = results / "shards/ppl/truth-two/n-50/fit-SM0.parquet"
    assert refit_replicate(shard, 3)["deviance"][0] == rows["deviance"][3]
    assert len(rows) == rows["worst"].count() == 20

    (tmp_path / "mine.py").write_text(
        OWN_CODE.replace(".min()", ".max()").replace("z[:, 1]", "z[:, 0]")
    )
    planned = reproduce(tmp_path, "--dry-run", "--config", "chunk_size=5")
    jobs = dict(re.findall(r"^(\w*(?:shard|chunk)) +(\d+)$", planned, re.MULTILINE))
    assert jobs == {"ppma_shard": "2", "chunk": "4", "criterion_shard": "2", "criterion_chunk": "4"}


def test_a_sweep_has_its_own_report_and_reruns_and_its_archive_can_be_shown(
    tmp_path, monkeypatch, capfd
):
    own, work = with_own_code(tmp_path / "work"), tmp_path / "work"

    def settings(*levels):
        scenario = own("draw", true_mean="truth", vary={"shift": list(levels)})
        ppma = {"designs": ["swept"], "builtin": ["CC"], "sample_sizes": [50]}
        ppma |= {
            "scenarios": {"swept": scenario},
            "methods": {"mine": own("method", uses_lambda=False)},
        }
        configure(
            work, {"replications": 10, "title": "<b>Mine", "ppma": ppma, "ppl": {"truths": []}}
        )

    settings(0, 2)
    output = reproduce(work)
    assert not re.search("evidence|agreement|ppl|check fails", output)
    page = (work / "results/report.html").read_text()
    assert "&lt;b&gt;Mine</h1>" in page and page.count("<img") == 4 and 'class="map' not in page
    assert "ZeroDivisionError" in page.partition('id="failures"')[2].partition("</table>")[0]
    for rows in (
        pd.read_parquet(work / "results/replicates/ppma.parquet"),
        pd.read_csv(work / "results/performance/ppma.csv"),
    ):
        assert set(rows["shift"]) == {0, 2}

    def shards_planned():
        return [rule for rule in planned_rules(work) if rule.endswith("shard")]

    settings(0, 1, 2)
    assert shards_planned() == ["lambda_free_method_shard", "ppma_shard"]
    settings(0, 2)
    (work / "mine.py").write_text(OWN_CODE.replace("x.mean()", "x.max()"))
    assert shards_planned() == ["lambda_free_method_shard"] * 2

    archive = shutil.move(work / "results", tmp_path / "unpacked")
    shutil.rmtree(work)
    (tmp_path / "mine.py").write_text("another project's file")
    monkeypatch.chdir(tmp_path)
    before = load_replicates(archive, "ppma")
    assert main(["show", "swept", "--results", "unpacked", "--rerun", "--format", "csv"]) == 0
    shown = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert len(shown) == 2 * 2 * 4 and set(shown["shift"]) == {0, 2}
    assert load_replicates(archive, "ppma").equals(before) and not (archive / "superseded").exists()
    assert main(["diff", "unpacked", "unpacked"]) == 0
