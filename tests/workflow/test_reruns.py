import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import (
    EXAMPLES,
    ROOT,
    TINY,
    assert_same_rows,
    configure,
    reproduce,
    shard_files,
    shard_times,
)


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def planned_rules(folder, *arguments, **environment):
    output = reproduce(folder, "ppma", "--dry-run", *arguments, **environment)
    return sorted(re.findall(r"^rule (\w+):", output, re.MULTILINE))


def test_a_deleted_shard_is_rebuilt_alone_and_then_nothing_is_left_to_do(folder, finished):
    (first, _), before = shard_files(folder), shard_times(folder)
    shard_files(folder)[first].unlink()
    assert "published numbers agree" in reproduce(folder, "ppma")
    assert [name for name, time in shard_times(folder).items() if time != before[name]] == [first]
    assert_same_rows(folder, finished)
    assert "Nothing to be done" in reproduce(folder, "ppma")


def test_only_an_edit_to_what_a_shard_depends_on_reruns_it(folder, tmp_path):
    package = shutil.copytree(ROOT / "src", tmp_path / "elsewhere" / "src") / "nonignorable"
    shutil.copytree(ROOT / "workflow", package / "workflow")

    def after_editing(file):
        with (package / file).open("a") as source:
            source.write("# edited\n")
        return planned_rules(folder, PYTHONPATH=str(package.parent))

    assert "ppma_shard" not in after_editing("estimators/dropout/mixture.py")
    formatted = after_editing("studies/typeset.py")
    assert "ppma_table" in formatted
    assert "ppma_shard" not in formatted
    assert after_editing("estimators/ppma/variates.py").count("ppma_shard") == 2


def test_a_new_seed_reruns_shards_even_without_snakemakes_records(folder):
    shutil.rmtree(folder / ".snakemake")
    assert planned_rules(folder, "--config", "seed=1").count("ppma_shard") == 2
    assert planned_rules(folder) == []


def test_chunks_join_into_the_rows_of_one_job(tmp_path, finished):
    output = reproduce(configure(tmp_path, TINY | {"chunk_size": 5}), "ppma")
    assert re.search(r"^chunk +6$", output, re.MULTILINE)
    assert_same_rows(tmp_path, finished)


def test_a_damaged_shard_stops_the_run_and_the_advice_mends_it(folder, finished):
    path = next(iter(shard_files(folder).values()))
    path.write_bytes(path.read_bytes()[:200])
    advice = re.search(r"is truncated.*--force (\S+)", reproduce(folder, "ppma", succeeds=False))
    reproduce(folder, "--force", advice[1])
    assert_same_rows(folder, finished)


def test_bad_configuration_is_refused_before_any_job(tmp_path):
    output = reproduce(tmp_path, "--config", "replicatons=5", succeeds=False)
    assert "unknown key replicatons" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_the_root_snakefile_builds_one_table_from_only_its_cells(tmp_path):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--directory",
        tmp_path,
        "--dry-run",
    ]
    whole, table = (
        subprocess.check_output([*command, *target], cwd=ROOT, text=True)
        for target in ([], ["results/tables/ppma/3a.md"])
    )
    assert re.search(r"^ppma_shard +156$", whole, re.MULTILINE)
    assert re.search(r"^html_report +1$", whole, re.MULTILINE)
    assert re.search(r"^ppma_shard +6$", table, re.MULTILINE)


def test_check_passes_or_fails_with_the_comparison(folder):
    assert "The check passes" in reproduce(folder, "check", "--config", "replications=60")
    wrong = ["replications=60", "generators=printed", "ppma={designs: [2B]}"]
    assert "have |z| > 6" in reproduce(folder, "check", "--config", *wrong, succeeds=False)


def test_a_users_method_has_shards_of_its_own_and_its_failures_are_counted(folder):
    file = folder / "mine.py"
    file.write_text((EXAMPLES / "weighting.py").read_text())
    methods = {"mine": {"file": "mine.py", "function": "weighted_mean"}}
    configure(folder, TINY | {"ppma": TINY["ppma"] | {"methods": methods}})
    built_in = shard_times(folder)
    reproduce(folder, "ppma")
    assert len(shard_files(folder)) == 4

    file.write_text("def weighted_mean(y, x, z, lam, rng):\n    return 1 / lam, 1.0\n")
    reproduce(folder, "ppma")
    assert built_in.items() < shard_times(folder).items()
    table = pd.read_csv(folder / "results/tables/ppma/3a.csv").query("method == 'mine'")
    assert table[["lambda_a", "used", "failed"]].to_numpy().tolist() == [[0, 0, 12], [1, 12, 0]]


def test_the_slurm_profiles_grouped_jobs_give_the_rows_of_a_local_run(tmp_path, finished):
    submit = tmp_path / "submit.sh"
    submit.write_text('echo "$1" >> submitted; sh "$1" >> jobs.log 2>&1; echo 1\n')
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", f"sh {submit}"]
    shards = [f"results/shards/{name}" for name in shard_files(finished)]
    reproduce(
        configure(tmp_path, TINY),
        *shards,
        "--slurm",
        *executor,
        "--seconds-between-status-checks",
        1,
    )
    assert len((tmp_path / "submitted").read_text().splitlines()) == 1
    assert_same_rows(tmp_path, finished)
