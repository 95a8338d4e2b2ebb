"""No result is stale, and none is lost."""

import os
import re
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from nonignorable import load_replicates
from nonignorable.store.shards import Shard, read_shard, write_shard
from tests.support import (
    ROOT,
    TINY,
    assert_same_rows,
    configure,
    nonignorable,
    planned_rules,
    reproduce,
    shard_files,
    shard_times,
)

SHARD = "results/shards/ppma/scenario-3/mechanism-A/n-100/lambda-1.parquet"


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*")}


def test_a_deleted_shard_is_rebuilt_alone_and_then_nothing_is_left_to_do(folder, finished):
    (first, _), before = shard_files(folder), shard_times(folder)
    shard_files(folder)[first].unlink()
    assert "published numbers agree" in reproduce(folder, "ppma")
    assert [name for name, at in shard_times(folder).items() if at != before[name]] == [first]
    assert_same_rows(folder, finished)
    assert "Nothing to be done" in reproduce(folder, "ppma")


def test_only_an_edit_to_what_a_shard_depends_on_reruns_it(folder, checkout):
    def after_editing(file, text):
        with (checkout / file).open("a") as source:
            source.write(text)
        return planned_rules(folder, PYTHONPATH=str(checkout / "src"))

    before = snapshot(folder)
    (checkout / "workflow/scripts/simulate_ppma.py").touch()
    edit(checkout / "src/nonignorable/estimators/ppma/spline.py", "by Gibbs sampling", "by Gibbs")
    assert after_editing("src/nonignorable/estimators/variates.py", "# a comment\n") == []
    edit(checkout / "src/nonignorable/studies/user_code.py", "There is no file", "No file")
    assert not any(
        "shard" in rule for rule in after_editing("src/nonignorable/errors.py", "x = 1\n")
    )
    after_editing("src/nonignorable/estimators/dropout/mixture.py", "x = 1\n")
    formatted = after_editing("src/nonignorable/presentation/typeset.py", "x = 1\n")
    assert "ppma_table" in formatted
    assert "ppma_shard" not in formatted
    edited = after_editing("src/nonignorable/estimators/variates.py", "x = 1\n")
    assert edited.count("ppma_shard") == 2
    assert snapshot(folder) == before


def test_a_setting_reruns_only_the_shards_that_it_affects(folder):
    def shards_after(*settings):
        return planned_rules(folder, "--config", *settings).count("ppma_shard")

    assert shards_after("seed=1") == shards_after("ppma={posterior_draws: 500}") == 2
    assert shards_after("generators=printed", "chunk_size=100", "ppl={draws: 400}") == 0


@pytest.mark.slow
def test_moved_results_follow_a_published_value_and_a_measures_code(folder, checkout):
    (folder / "results").rename(folder / "moved")
    edited = {"PYTHONPATH": str(checkout / "src")}
    arguments = ("check", "--config", "results_dir=moved", "replications=40")
    assert "The check passes" in reproduce(folder, *arguments, **edited)

    shutil.rmtree(folder / ".snakemake")
    printed = checkout / "workflow/resources/published/ppma.csv"
    edit(printed, "3a,3,A,100,,CC,ciw,939", "3a,3,A,100,,CC,ciw,1939")
    assert "The check fails" in reproduce(folder, *arguments, succeeds=False, **edited)

    shutil.rmtree(folder / ".snakemake")
    measures = checkout / "src/nonignorable/studies/ppma/performance.py"
    edit(measures, "mean_of(upper - lower)", "mean_of(lower - upper)")
    # Even a file as the target, for which Snakemake would not look for a missing stamp.
    reproduce(folder, "moved/tables/ppma/3a.csv", *arguments[1:], **edited)
    assert pd.read_csv(folder / "moved/tables/ppma/3a.csv")["ciw"].max() < 0


def files_under(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.mark.slow
def test_a_trial_sets_the_long_run_aside_whole_and_says_how_to_bring_it_back(folder, finished):
    results = folder / "results"
    (results / "tables/mine.txt").write_text("a user's own file")
    before = files_under(results)
    output = reproduce(folder, "ppma", "--config", "replications=3", "seed=1")
    ((kept, command),) = re.findall(
        r"^Moved 2 shards and \d+ other files to (\S+)\. This run changes seed, replications\. "
        r"To bring that one back: nonignorable (.*)$",
        output,
        re.MULTILINE,
    )
    left = {path for path, _ in before.items() - files_under(folder / kept).items()}
    assert {path for path in left if path.suffix != ".log"} == {Path("tables/mine.txt")}
    assert (results / "tables/mine.txt").exists()
    for name in ("tables/ppma/3a.md", "tables/ppma/3a.tex", "comparison/ppma.md"):
        assert "Seed 1, 3 replications" in (results / name).read_text()

    reproduce(folder, "results/tables/ppma/3b.md", "--config", "ppma={lambdas: [0]}")
    assert sorted(path.name for path in results.glob("[ct]*/**/*.md")) == ["3b.md"]

    configure(folder, {"ppma": {"knots": 3}})
    name, *options = shlex.split(command)
    nonignorable(folder, name, "ppma", *options)
    for path in ("settings.yaml", "tables/ppma/3a.csv", SHARD.removeprefix("results/")):
        assert (results / path).read_bytes() == before[Path(path)]


def test_forcing_bars_only_the_rows_that_were_forced(folder):
    assert "bring" not in reproduce(folder, SHARD, "--force", "--config", "seed=1")
    assert "Moved 1 shards" in reproduce(folder, SHARD, "--forceall", "--config", "seed=1")
    kept = {
        read_shard(path).header.recipe.seed: path for path in folder.glob("*/sup*/**/*.parquet")
    }
    barred = {seed: path.with_suffix(".not-reusable").exists() for seed, path in kept.items()}
    assert barred == {2021: False, 1: True}


def test_a_file_that_no_run_made_is_never_lost(tmp_path):
    def copies_of(text):
        return [p.name for p, content in files_under(tmp_path).items() if content == text.encode()]

    configure(tmp_path, TINY | {"results_dir": ".", "ppma": TINY["ppma"] | {"lambdas": [0]}})
    for name in ("report.html", "settings.yaml"):
        (tmp_path / name).write_text("my own")
    assert "bring" not in reproduce(tmp_path, "tables/ppma/3a.md")
    assert sorted(copies_of("my own")) == ["report.html", "settings.yaml"]

    (tmp_path / "tables/ppma/3b.tex").write_text("written later")
    reproduce(tmp_path, "tables/ppma/3b.tex")
    assert copies_of("written later") == ["3b.tex"]
    assert "tabular" in (tmp_path / "tables/ppma/3b.tex").read_text()


def test_results_in_the_home_folder(folder, tmp_path):
    (folder / "results").rename(tmp_path / "runs")
    planned = planned_rules(folder, "--config", "results_dir=~/runs", HOME=str(tmp_path))
    assert "ppma_table" in planned and "ppma_shard" not in planned


def test_two_runs_in_one_working_folder_share_nothing(folder):
    shutil.copytree(folder / "results", folder / "other")

    def run(results, seed):
        table = f"{results}/tables/ppma/3a.csv"
        output = reproduce(folder, table, "--config", f"results_dir={results}", f"seed={seed}")
        assert set(pd.read_csv(folder / table)["seed"]) == {seed}
        files = ", ".join(re.findall(r"^ +(?:input|output|log): (.*)", output, re.MULTILINE))
        return set(files.split(", "))

    with ThreadPoolExecutor() as both:
        ours, theirs = both.map(run, ["results", "other"], [1, 2])
    assert len(ours) > 5 and not ours & theirs


@pytest.mark.slow
def test_results_follow_the_settings_back_and_forth_whatever_their_dates_or_origin(
    folder, finished
):
    def seed_after(*arguments):
        reproduce(folder, "results/tables/ppma/3a.csv", *arguments)
        (seed,) = set(pd.read_csv(folder / "results/tables/ppma/3a.csv")["seed"])
        return seed

    for path in (folder / "results").rglob("*"):
        os.utime(path, (time.time() + 3600,) * 2)
    (folder / "results/stamps/run/.DS_Store").write_bytes(b"\xff\x00")
    other = ("--config", "seed=1")
    assert [seed_after(*other), seed_after(), seed_after(*other)] == [1, 2021, 1]
    shutil.copytree(finished / "results", folder / "results", dirs_exist_ok=True)
    assert seed_after(*other) == 1
    assert "--touch cannot" in reproduce(folder, "ppma", "--touch", succeeds=False)


def test_a_damaged_or_copied_shard_stops_the_run_and_the_advice_mends_it(folder, finished):
    path = folder / SHARD
    whole = path.read_bytes()
    for content, fault in [
        (whole[:200] + bytes([whole[200] ^ 1]) + whole[201:], "is damaged"),
        (path.with_name("lambda-0.parquet").read_bytes(), "holds the rows of another cell"),
    ]:
        path.write_bytes(content)
        output = reproduce(folder, "results/tables/ppma/3a.md", succeeds=False)
        assert re.search(f"{SHARD} {fault}.* delete it and repeat", output)
    path.unlink()
    reproduce(folder, "results/tables/ppma/3a.md")
    assert_same_rows(folder, finished)


def test_another_runs_shard_is_outdated_and_other_versions_of_libraries_are_not(folder):
    header, rows = read_shard(folder / SHARD)
    older = header._replace(versions=header.versions | {"python": "3.12.0", "numpy": "2.2.0"})
    write_shard(folder / SHARD, Shard(older, rows))
    assert "ppma_shard" not in planned_rules(folder)
    write_shard(folder / SHARD, Shard(header._replace(recipe=replace(header.recipe, seed=1)), rows))
    assert {"set_aside", "ppma_shard"} < set(planned_rules(folder))


def test_a_folder_of_format_2_opens_and_a_run_in_it_loses_nothing(tmp_path):
    old = ROOT / "tests" / "data" / "format-2"
    folder = shutil.copytree(old, tmp_path / "run")
    before = load_replicates(old / "results", "ppma")
    reproduce(folder, "results/tables/ppma/3a.csv", "--configfile", "results/settings.yaml")
    (kept,) = folder.glob("results/superseded/*")
    assert files_under(kept) == files_under(old / "results")
    pd.testing.assert_frame_equal(load_replicates(folder / "results", "ppma"), before, rtol=1e-3)


def test_format_1_results_and_settings_open_and_their_shards_are_kept(tmp_path):
    old = ROOT / "tests" / "data" / "format-1"
    folder = shutil.copytree(old, tmp_path / "run")
    output = reproduce(folder, "ppma", "--configfile", "results/settings.yaml")
    assert "ppl.growth_hormone.correlation is ignored" in output
    (kept,) = folder.glob("results/superseded/*")
    before, now = (
        load_replicates(old / "results", "ppma"),
        load_replicates(folder / "results", "ppma"),
    )
    assert load_replicates(kept, "ppma").equals(before)
    labels = ["scenario", "mechanism", "n", "lambda_a", "replicate", "method", "status", "seed"]
    assert now[labels].equals(before[labels])
    assert list(now) == list(before)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ppma/scenario-3/mechanism-A/n-5/lambda-1", "5 is less than the minimum of 20"),
        ("ppma/scenario-3/mechanism-A/n-100/lambda--1", "less than the minimum of 0"),
        ("ppma/scenario-3/mechanism-A/n-100/lambda-nan", "'nan' is not of type 'number'"),
        ("ppma/scenario-3/mechanism-A/n-100/lambda-0.001", "0 or at least 0.01"),
        ("ppma/scenario-3/mechanism-A/n-100/lambda-1.0", "write 1.0 as 1"),
        ("ppl/truth-MM1/n-5/fit-MM1", "5 is less than the minimum of 20"),
    ],
)
def test_a_target_is_held_to_the_configurations_limits(name, message, tmp_path):
    assert message in reproduce(tmp_path, f"results/shards/{name}.parquet", succeeds=False)
    assert not (tmp_path / "results").exists()
