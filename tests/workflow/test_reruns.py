"""No result is stale, and none is lost."""

import os
import re
import shutil
import time

import pandas as pd
import pytest

from nonignorable import load_replicates
from tests.support import (
    ROOT,
    assert_same_rows,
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
    edit(checkout / "src/nonignorable/estimators/ppma/spline.py", "by Gibbs sampling", "by Gibbs")
    assert after_editing("src/nonignorable/estimators/ppma/variates.py", "# a comment\n") == []
    after_editing("src/nonignorable/estimators/dropout/mixture.py", "x = 1\n")
    formatted = after_editing("src/nonignorable/typeset.py", "x = 1\n")
    assert "ppma_table" in formatted
    assert "ppma_shard" not in formatted
    edited = after_editing("src/nonignorable/estimators/ppma/variates.py", "x = 1\n")
    assert edited.count("ppma_shard") == 2
    assert snapshot(folder) == before


def test_a_setting_reruns_only_the_shards_that_it_affects(folder):
    def shards_after(*settings):
        return planned_rules(folder, "--config", *settings).count("ppma_shard")

    assert shards_after("seed=1") == shards_after("ppma={posterior_draws: 500}") == 2
    assert shards_after("generators=printed", "chunk_size=100", "ppl={draws: 400}") == 0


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


def test_a_trial_run_keeps_the_long_one_and_leaves_nothing_that_contradicts_it(folder, finished):
    results = folder / "results"
    (results / "tables/mine.txt").write_text("a user's own file")
    (results / "report.html").write_text("of the long run")
    output = reproduce(folder, "ppma", "--config", "replications=3", "seed=1")
    (kept,) = re.findall(r"^Superseded shards are kept in (.*)", output, re.MULTILINE)
    pd.testing.assert_frame_equal(
        load_replicates(folder / kept, "ppma"),
        pd.read_parquet(finished / "results/replicates/ppma.parquet"),
    )
    assert not (results / "report.html").exists()
    assert (results / "tables/mine.txt").exists()
    for name in ("tables/ppma/3a.md", "tables/ppma/3a.tex", "comparison/ppma.md"):
        assert "Seed 1, 3 replications" in (results / name).read_text()

    reproduce(folder, "results/tables/ppma/3b.md", "--config", "ppma={lambdas: [0]}")
    assert sorted(path.name for path in results.glob("[ct]*/**/*.md")) == ["3b.md"]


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


def test_a_damaged_or_foreign_shard_stops_the_run_and_the_advice_mends_it(folder, finished):
    path = folder / SHARD
    whole = path.read_bytes()
    reproduce(folder, SHARD, "--config", "seed=1")
    foreign = path.read_bytes()
    reproduce(folder, SHARD)
    for content, fault in [
        (whole[:200] + bytes([whole[200] ^ 1]) + whole[201:], "is damaged"),
        (path.with_name("lambda-0.parquet").read_bytes(), "holds the rows of another cell"),
        (foreign, "was made with other settings"),
    ]:
        path.write_bytes(content)
        output = reproduce(folder, "results/tables/ppma/3a.md", succeeds=False)
        assert re.search(f"{SHARD} {fault}.* delete it and repeat", output)
    path.unlink()
    reproduce(folder, "results/tables/ppma/3a.md")
    assert_same_rows(folder, finished)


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
