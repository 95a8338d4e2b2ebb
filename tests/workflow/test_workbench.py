import io
import json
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


def test_own_scenario_truth_and_published_tables_go_through_the_whole_workflow(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def draw(n, rng):\n    z = rng.normal(size=(n, 2))\n"
        "    return z[:, 0] + rng.normal(size=n), z, z[:, 1] > 0\n"
    )
    (tmp_path / "a.csv").write_text(
        "table,scenario,mechanism,n,lambda_a,method,measure,value\nmine-a,mine,A,50,,CC,bias,900\n"
    )
    (tmp_path / "b.csv").write_text(
        "table,truth,n,model,summary,measure,value\nS.3,two,50,SM0,,p_d,14\n"
    )
    arm = {"mean": [1, 2], "covariance": [[2, 1], [1, 2]], "leave_intercepts": [-1]}
    ppma = {"designs": ["mine"], "sample_sizes": [50], "lambdas": [0], "published": "a.csv"}
    ppma["scenarios"] = {"mine": {"file": "mine.py", "function": "draw", "true_mean": 0}}
    ppl = {"truths": ["two"], "own_truths": {"two": [arm | {"leave_slope": 0}] * 2}, "draws": 400}
    ppl |= {"sample_sizes": [50], "models": ["SM0"], "published": "b.csv"}
    ppl["growth_hormone"] = {"fits": 2}
    configure(tmp_path, {"replications": 10, "ppma": ppma, "ppl": ppl})
    reproduce(tmp_path, "all", "results/comparison/ppma/mine-a.md")
    results = tmp_path / "results"
    assert "| differs |" in " ".join((results / "comparison/ppma/mine-a.md").read_text().split())
    assert pd.read_csv(results / "comparison/ppl.csv")["z"].count() == 1
    shard = results / "shards/ppl/truth-two/n-50/fit-SM0.parquet"
    assert (
        refit_replicate(shard, 3)["deviance"][0] == load_replicates(results, "ppl")["deviance"][3]
    )
    with (tmp_path / "mine.py").open("a") as file:
        file.write("EDITED = 1\n")
    assert "ppma_shard" in planned_rules(tmp_path)
