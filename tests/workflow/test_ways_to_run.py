import os
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from nonignorable.locations import cache_folder
from nonignorable.pipeline.yaml_files import load_yaml
from tests.support import (
    EXAMPLES,
    ROOT,
    TINY,
    assert_same_rows,
    configure,
    nonignorable,
    reproduce,
    run_module,
    shard_files,
)


def test_the_root_snakefile_shows_the_grid_and_keeps_its_configuration(checkout, tmp_path):
    def plan(*arguments):
        return run_module(checkout, "snakemake", *arguments, "-n", "--directory", tmp_path / "out")

    assert re.search(r"^ppma_batch +52$", plan("--cores", 2), re.MULTILINE)
    whole = plan("--cores", 64)
    assert re.search(r"^ppma_shard +156$", whole, re.MULTILINE)
    assert int(re.search(r"^total +(\d+)$", whole, re.MULTILINE)[1]) < 260
    assert re.search(r"^html_report +1$", whole, re.MULTILINE)
    assert "wildcards: scenario=2, mechanism=B, n=400, lambda_a=inf" in whole
    assert "wildcards: truth=MM1, n=50, model=MM2" in whole
    configure(checkout, {"ppma": {"lambdas": [0, 1]}})
    assert re.search(
        r"^ppma_shard +4$", plan("results/tables/ppma/3a.md", "--cores", 64), re.MULTILINE
    )
    assert not (tmp_path / "out" / "results").exists()


def test_the_module_of_the_docs_runs_under_its_prefix(tmp_path, finished):
    shown = re.search("```python\n(module.*?)```", (ROOT / "docs/pipeline.md").read_text(), re.S)
    (tmp_path / "Snakefile").write_text(shown[1].replace("path/to/nonignorable", str(ROOT)))
    configure(tmp_path, {"nonignorable": TINY})
    command = ("snakemake", "nonignorable_ppma", "--cores", 2, "--configfile", "config/config.yaml")
    run_module(tmp_path, *command)
    assert_same_rows(tmp_path / "reproduction", finished)
    assert not (tmp_path / "results").exists()
    assert "Nothing to be done" in run_module(tmp_path, *command)


def test_snakemakes_own_report(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "run")
    reproduce(folder, "ppma", "--report", "snakemake.html")
    assert "ppma.csv" in (folder / "snakemake.html").read_text()


def test_the_linter_finds_only_that_rules_have_no_conda_environment(checkout):
    output = run_module(checkout, "snakemake", "--lint", succeeds=False)
    titles = set(re.findall(r"^ +\* (.*):$", output, re.MULTILINE))
    assert titles == {"Specify a conda environment or container for each rule."}


def test_the_tidy_files_hold_each_row_and_measure_once(finished):
    rows = pd.read_parquet(finished / "results/replicates/ppma.parquet")
    assert len(rows) == 12 * (1 + 2 * 3)
    assert set(rows.query("lambda_a.isna()")["method"]) == {"CC"}
    measures = pd.read_csv(finished / "results/performance/ppma.csv").query("measure == 'bias'")
    keys = ["lambda_a", "method"]
    errors = rows.assign(error=rows["estimate"] - 15).groupby(keys, dropna=False)["error"]
    both = measures.merge(errors.agg(["mean", "sem"]).reset_index(), validate="1:1")
    assert len(both) == 7
    assert abs(both[["value", "mcse"]].to_numpy() - both[["mean", "sem"]].to_numpy()).max() < 1e-12


def test_chunks_join_into_the_rows_of_one_job(tmp_path, finished):
    output = reproduce(configure(tmp_path, TINY | {"chunk_size": 5}), "ppma")
    assert re.search(r"^chunk +6$", output, re.MULTILINE)
    assert_same_rows(tmp_path, finished)


def test_bad_configuration_is_refused_before_any_job(tmp_path):
    output = reproduce(tmp_path, "--config", "replicatons=5", succeeds=False)
    assert "unknown key replicatons" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_the_slurm_profiles_grouped_jobs_give_the_rows_of_a_local_run(tmp_path, finished):
    submit = tmp_path / "submit.sh"
    submit.write_text('echo "$1" >> submitted; sh "$1" >> log 2>&1; echo 1\n')
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", f"sh {submit}"]
    shards = [f"results/shards/{name}" for name in shard_files(finished)]
    configure(tmp_path, TINY)
    options = [*shards, "--slurm", *executor, "--seconds-between-status-checks", 1]
    reproduce(tmp_path, *options, "--config", "replications=5")
    assert "Moved 2 shards" in reproduce(tmp_path, *options)
    assert_same_rows(tmp_path, finished)
    assert len((tmp_path / "submitted").read_text().splitlines()) == 2


def test_a_module_from_a_url_as_the_catalogue_deploys_it(tmp_path, finished):
    configure(tmp_path, TINY)
    files = partial(SimpleHTTPRequestHandler, directory=ROOT / "workflow")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "Snakefile").write_text(
            'configfile: "config/config.yaml"\n'
            "module nonignorable:\n"
            f'    snakefile: "http://127.0.0.1:{server.server_port}/Snakefile"\n'
            "    config: config\n"
            "use rule * from nonignorable\n"
        )
        target = "results/comparison/ppma.csv"
        run_module(tmp_path, "snakemake", target, "--cores", 2, no_proxy="127.0.0.1")
        server.shutdown()
    assert_same_rows(tmp_path, finished)


def test_snakemake_still_has_the_rate_limiter_that_a_local_run_drops(tmp_path):
    (tmp_path / "Snakefile").write_text(
        "from nonignorable.pipeline.run import drop_default_rate_limit\n"
        "rule nothing:\n    shell: 'true'\n"
        "onstart:\n"
        "    before = workflow.scheduler.job_rate_limiter\n"
        "    drop_default_rate_limit(workflow)\n"
        "    print('limiters:', type(before).__name__, workflow.scheduler.job_rate_limiter)\n"
    )
    assert "limiters: JobRateLimiter None" in run_module(tmp_path, "snakemake", "--cores", 1)


def test_the_data_commands_run_without_fcntl(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['fcntl'] = None\n")
    mean = ["mean", EXAMPLES / "survey.csv", "--formula", "income ~ age", "--method", "ml"]
    assert "proxy correlation" in nonignorable(tmp_path, *mean, PYTHONPATH=str(tmp_path))


SCENARIO = "ppma:\n  scenarios:\n    s: {file: s.py, function: f, true_mean: 0,\n      "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "ppma: {designs: [1A]}\nseed: 1\nppma: {lambdas: [0]}",
            "line 3: the key ppma is given twice",
        ),
        (SCENARIO + "vary: {informative: [no, yes]}}", "line 4: YAML reads no as true or false"),
        (SCENARIO + "options: {code: 010}}", "line 4: YAML may read 010 as another number"),
        ("results_dir: study.yaml", "results_dir: study.yaml is a file"),
        ("ppma: {designs: [9Z]}", "ppma.designs: unknown design"),
    ],
)
def test_a_refused_setting_is_one_message(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    output = reproduce(tmp_path, "--configfile", "study.yaml", succeeds=False)
    assert output.count(message) == 1 and not re.search(r"Traceback|\.smk", output)


def test_a_refused_target_and_a_mistyped_file_are_one_message_too(tmp_path):
    shard = "results/shards/ppl/truth-MM1/n-5/fit-MM1.parquet"
    for words, message in [
        ([shard], "minimum of 20"),
        (["--configfile", "x.yml"], "no file x.yml"),
    ]:
        output = nonignorable(tmp_path, "reproduce", *words, succeeds=False)
        assert message in output and not re.search(r"Traceback|\.smk", output)


def test_the_command_joins_settings_and_runs_in_an_awkward_folder(tmp_path):
    (tmp_path / "random.py").write_text("raise ImportError('this is not the standard library')")
    for name in ("default", "site"):
        (tmp_path / name).mkdir()
    (tmp_path / "site/config.yaml").write_text("cores: 1\n")
    (tmp_path / "home").touch()
    words = ["--config", "results_dir=out", "--config", "ppma.designs=[3A]", "ppma.lambdas=[0]"]
    words += ["-C", "replications=3", "--profile", "site", "ppma", "--until", "ppma_shard"]
    unwritable = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": ""}
    unwritable["NUMBA_CACHE_DIR"] = str(cache_folder())
    program = Path(sys.executable).with_name("nonignorable")
    output = subprocess.check_output(
        [program, "reproduce", *words],
        cwd=tmp_path,
        env=os.environ | unwritable,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "Provided cores: 1 " in output
    assert len(list(tmp_path.glob("out/shards/**/*.parquet"))) == 2
    assert load_yaml(tmp_path / "out/settings.yaml")["replications"] == 3


def test_a_sites_profile_beats_ours(checkout):
    (checkout / "site").mkdir()
    (checkout / "site/config.yaml").write_text(
        "cores: 1\ndefault-resources: {slurm_account: lab}\n"
    )
    shard = "results/shards/ppma/scenario-3/mechanism-A/n-100/lambda-0.parquet"
    words = [shard, "--profile", "site", "--config", "replications=2"]
    on_slurm = nonignorable(checkout, "reproduce", *words, "--slurm", "--executor", "local", "-n")
    assert "slurm_account=lab" in on_slurm
    assert "Provided cores: 1 " in run_module(checkout, "snakemake", *words)


def test_outputs_are_not_deleted_under_a_run(folder):
    with FileLock(folder / "results/.lock"):
        output = nonignorable(folder, "reproduce", "ppma", "--delete-all-output", succeeds=False)
    assert "Another run" in output and "results/.lock" in output and shard_files(folder)
