"""Ordinary code in a study of one's own gives right rows, and never stale ones."""

import io
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nonignorable import load_replicates, simulate_sample
from nonignorable.cli.main import main
from tests.support import ROOT, configure, nonignorable, planned_rules, reproduce

SHARD = "results/shards/ppma/scenario-own/mechanism-A/n-50/method-mine.parquet"
TABLE = "results/tables/ppma/own-a.csv"
DRAW = """
import importlib, subprocess, sys
import numpy as np

def draw(n, rng):
    z = rng.normal(size=n)
    return z + rng.normal(size=n), z, rng.random(n) < 0.3
"""


def study(folder, body, files=(), top="", **keys):
    """A study of one method, whose function has this `body`."""
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "mine.py").write_text(f"{DRAW}{top}\ndef method(y, x, z, lam, rng):\n    {body}\n")
    scenario = {"file": "mine.py", "function": "draw", "true_mean": 0}
    method = {"file": "mine.py", "function": "method", "uses_lambda": False, **keys}
    ppma = {"designs": ["own"], "builtin": [], "sample_sizes": [50], "lambdas": [0]}
    ppma |= {"scenarios": {"own": scenario}, "methods": {"mine": method}}
    return configure(folder, {"replications": 4, "ppma": ppma, "ppl": {"truths": []}})


def estimates(folder, results="results"):
    return load_replicates(folder / results, "ppma")["estimate"].tolist()


def shards_planned(folder, *arguments):
    return [rule for rule in planned_rules(folder, *arguments) if rule.endswith("shard")]


HIDDEN = {
    "lib/helper.py": ("ONE = 1", "__import__('helper').ONE"),
    "plugin.py": ("ONE = 1", "importlib.import_module('plugin').ONE"),
    "../outside/table.txt": ("1", "float(open('../outside/table.txt').read())"),
    "fit.sh": ("echo 1", "float(subprocess.check_output('cd lib && sh ../fit.sh', shell=True))"),
    "both-ways.txt": ("1", "float(open('both-ways.txt', 'r+').read())"),
}


def test_an_edit_to_anything_that_a_job_loaded_opened_or_ran_reruns_it(tmp_path):
    files = {name: text for name, (text, _) in HIDDEN.items()}
    body = "return " + " + ".join(use for _, use in HIDDEN.values())
    folder = study(tmp_path / "work", body, files, top="sys.path.insert(0, 'lib')")
    reproduce(folder, TABLE)
    kept = {str(p.relative_to(folder / "results/code")) for p in folder.glob("results/code/**/*.*")}
    assert kept == {"mine.py", "lib/helper.py", "plugin.py", "fit.sh"}
    (folder / "plugin.py").write_text("ONE = 1  # a comment")
    assert "Nothing to be done" in reproduce(folder, TABLE)
    for count, (name, text) in enumerate(files.items(), 6):
        (folder / name).write_text(text.replace("1", "2"))
        assert f"their jobs used: {name}" in reproduce(folder, SHARD)
        assert estimates(folder) == [count] * 4
    assert {p.read_text() for p in folder.glob("results/**/code/fit.sh")} == {"echo 1", "echo 2"}
    # The table is older than its shard, even where a copy has lost their dates.
    (folder / TABLE).touch()
    reproduce(folder, TABLE)
    assert pd.read_csv(folder / TABLE)["bias"].tolist() == [10_000]


def test_a_file_that_a_method_writes_never_outdates_it(tmp_path):
    body = """np.savetxt('in.txt', y[:1] * 0); subprocess.run(['cp', 'in.txt', 'out.txt'])
    np.log(y); return len(open('out.txt').read()) * 0 + 1"""
    study(tmp_path, body, {"in.txt": "old", "out.txt": "old"})
    reproduce(tmp_path, SHARD)
    for name in ("in.txt", "out.txt"):
        (tmp_path / name).write_text("new")
    # NumPy's warning made Python read mine.py, which is still judged function by function.
    with (tmp_path / "mine.py").open("a") as file:
        file.write("def other(): return 1\n")
    assert shards_planned(tmp_path) == []


def test_a_file_that_was_absent_is_noticed_when_it_is_supplied(tmp_path):
    study(tmp_path, "return float(open('table.txt').read())")
    assert "failed on 4 of 4" in reproduce(tmp_path, SHARD)
    (tmp_path / "table.txt").write_text("3")
    reproduce(tmp_path, SHARD)
    assert estimates(tmp_path) == [3] * 4


def test_a_file_that_joins_a_listed_folder_is_noticed(tmp_path):
    study(tmp_path, "return len(__import__('glob').glob('tables/*'))", {"tables/a": ""})
    reproduce(tmp_path, SHARD)
    assert shards_planned(tmp_path) == []
    (tmp_path / "tables/b").touch()
    assert shards_planned(tmp_path) == ["lambda_free_method_shard"]


def test_a_search_for_packages_does_not_count_as_listing_the_functions_folder(tmp_path):
    search = "__import__('sys').path.append('lib'); from importlib import metadata"
    body = f"{search}; return float(len(list(metadata.distributions())) > 0)"
    study(tmp_path, body, {"lib/a.txt": ""})
    reproduce(tmp_path, SHARD)
    (tmp_path / "lib/b.txt").touch()
    assert shards_planned(tmp_path) == []


UNSEEN = "return float(subprocess.check_output(['sh', '-c', 'cat $0/v*', 'data']))"


def test_depends_covers_what_cannot_be_seen(tmp_path):
    study(tmp_path, UNSEEN, {"data/value": "1"}, depends=["data"])
    reproduce(tmp_path, SHARD)
    assert (tmp_path / "results/code/data/value").read_text() == "1"
    (tmp_path / "data/value").write_text("2")
    assert shards_planned(tmp_path) == ["lambda_free_method_shard"]
    shutil.rmtree(tmp_path / "data")
    assert "depends: there is no file or folder data" in reproduce(tmp_path, succeeds=False)


def test_kept_rows_are_tried_before_they_are_built_on(tmp_path):
    study(tmp_path, UNSEEN, {"data/value": "1"})
    reproduce(tmp_path, SHARD)
    assert "reusing 4 replicates" in reproduce(tmp_path, SHARD, "--config", "replications=6")
    (tmp_path / "data/value").write_text("0")
    output = reproduce(tmp_path, SHARD, "--config", "replications=20")
    assert "came out differently" in output and "reusing" not in output
    assert estimates(tmp_path) == [0] * 20


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.slow
def test_the_manuals_r_method_works_through_an_edit_more_replications_and_a_move(
    tmp_path, monkeypatch, capfd
):
    work = tmp_path / "work"
    shutil.copytree(ROOT / "examples", work / "examples")
    script, config = work / "examples/trimmed.R", ["--configfile", "examples/trimmed.yaml"]

    def run(replications):
        reproduce(work, "ppma", *config, "--config", f"replications={replications}")
        return estimates(work, "trimmed")

    def means(count):
        samples = (simulate_sample("3A", 100, k)["y"] for k in range(count))
        return pytest.approx([y.mean() for y in samples])

    assert run(2) != means(2)
    script.write_text(script.read_text().replace("trim = 0.1", "trim = 0"))
    assert run(3) == means(3)
    shutil.move(work / "trimmed", tmp_path / "archive")
    shutil.rmtree(work)
    monkeypatch.chdir(tmp_path)
    assert main(["show", "3a", "--results", "archive", "--rerun", "--format", "csv"]) == 0
    assert pd.read_csv(io.StringIO(capfd.readouterr().out))["failed"].max() == 0
    assert estimates(tmp_path, "archive") == means(3)
    assert [path.name for path in (tmp_path / "archive/code").iterdir()] == ["examples"]


def test_an_archive_is_shown_without_its_data_and_with_its_own_scenarios(
    tmp_path, monkeypatch, capfd
):
    scenarios = (ROOT / "config/ppma-scenarios.yaml").read_text()
    files = {
        "t.txt": "1",
        "config/ppma-scenarios.yaml": scenarios.replace("true_mean: 15", "true_mean: 16"),
    }
    work = study(tmp_path / "work", "return float(open('t.txt').read())", files)
    reproduce(work, TABLE)
    archive = shutil.move(work / "results", tmp_path / "archive")
    shutil.rmtree(work)
    monkeypatch.chdir(tmp_path)
    assert main(["show", "own", "--results", "archive"]) == 0
    assert main(["show", "own", "--results", "archive", "--rerun"]) == 2
    assert "not kept with it: t.txt" in capfd.readouterr().err
    assert not (archive / "superseded").exists() and estimates(tmp_path, "archive") == [1] * 4
    (archive / "code/t.txt").write_text("1")
    assert main(["show", "3a", "--results", "archive"]) == 0
    assert set(load_replicates(archive, "ppma")["truth"]) == {0, 16}


@pytest.mark.slow
def test_the_way_back_is_one_or_says_that_the_code_changed(tmp_path):
    study(tmp_path, "return rng.random()")
    reproduce(tmp_path, TABLE)
    first = (tmp_path / TABLE).read_bytes()
    output = reproduce(tmp_path, TABLE, "--config", "seed=1")
    command = re.search("To bring that one back: nonignorable (.*)", output)[1]
    nonignorable(tmp_path, *shlex.split(command), TABLE)
    assert (tmp_path / TABLE).read_bytes() == first

    study(tmp_path, "return rng.random() + 1")
    output = reproduce(tmp_path, TABLE, "--config", "seed=1")
    results, code = re.search(
        r"changed too.* are in (\S+), and its code in (\S+)\.", output
    ).groups()
    assert "bring that one back" not in output
    assert (tmp_path / results / "tables/ppma/own-a.csv").read_bytes() == first
    assert (tmp_path / code / "mine.py").read_text().endswith("rng.random()\n")
    # Seed 2021's shard was set aside twice.
    copies = list(tmp_path.glob("results/superseded/*/shards/**/*.parquet"))
    assert (len(copies), len({path.stat().st_ino for path in copies})) == (3, 2)


KILL = """
import os, shutil
move = shutil.move
def killed(source, target):
    if "tables" in source.parts and not os.path.exists("was-killed"):
        open("was-killed", "w").close()
        os._exit(9)
    return move(source, target)
shutil.move = killed
"""


@pytest.mark.slow
def test_a_kill_while_results_are_set_aside_leaves_no_table_of_the_old_seed(tmp_path):
    study(tmp_path, "return 1", {"site/sitecustomize.py": KILL})
    reproduce(tmp_path, TABLE)
    # The new settings have no such scenario, so only the old stamp knows of its table.
    configure(tmp_path, {"seed": 1, "replications": 2, "ppma": {"lambdas": [0], "builtin": ["CC"]}})
    other = "results/tables/ppma/3a.csv"
    reproduce(tmp_path, other, succeeds=False, PYTHONPATH=str(tmp_path / "site"))
    assert (tmp_path / "was-killed").exists()
    reproduce(tmp_path, other, "--rerun-incomplete")
    assert not (tmp_path / TABLE).exists()


def test_the_replications_needed_allow_for_fits_that_fail(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(study(tmp_path, "return rng.normal() if y[0] > 0 else None"))
    reproduce(tmp_path, SHARD, "--config", "replications=60")
    assert main(["show", "own", "--mcse", "10", "--format", "csv"]) == 0
    bias = pd.read_csv(io.StringIO(capfd.readouterr().out)).iloc[0]
    assert bias["failed"] > 20
    assert bias["replications_needed"] == np.ceil(60 * (bias["mcse"] / 10) ** 2)


@pytest.mark.slow
def test_a_folder_of_release_0_3_opens_and_a_run_in_it_loses_nothing(tmp_path):
    old = ROOT / "tests/data/release-0.3"
    folder = shutil.copytree(old, tmp_path / "run")
    reproduce(folder, "ppma", "ppl", "--configfile", "results/settings.yaml")
    (kept,) = folder.glob("results/superseded/*")
    for path in filter(type(old).is_file, (old / "results").rglob("*")):
        assert (kept / path.relative_to(old / "results")).read_bytes() == path.read_bytes()
    for name in ("ppma", "ppl"):
        before, now = (load_replicates(each / "results", name) for each in (old, folder))
        pd.testing.assert_frame_equal(now, before, rtol=1e-6)


def test_the_library_leaves_its_host_as_it_was(tmp_path):
    study(
        tmp_path,
        "return 1",
        {"helper.py": "", "t.csv": "a,b\n" + "1,2\n" * 40_000},
        "import helper",
    )
    (tmp_path / "host.py").write_text("""
import csv, gc, random, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, scipy.linalg, threadpoolctl
import nonignorable as ni

def state():
    threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    return (list(sys.path), sys.dont_write_bytecode, csv.field_size_limit(), gc.get_threshold(),
            threads, random.getstate(), np.random.get_state()[1].tolist(), "helper" in sys.modules)

threadpoolctl.threadpool_limits(2)
before = state()
data = ni.simulate_sample("own", 500, 0)
ni.read_table("t.csv")
import nonignorable.pipeline.outputs, nonignorable.pipeline.stamps
with ThreadPoolExecutor(4) as threads:
    list(threads.map(lambda _: ni.sensitivity_of_mean(data, "y ~ z1", methods="ml"), range(12)))
assert state() == before
""")
    plain = {"OMP_NUM_THREADS": "2", "HOME": str(ROOT.home())}
    subprocess.run([sys.executable, "-P", "host.py"], cwd=tmp_path, env=plain, check=True)
