import re
from dataclasses import replace

import pandas as pd
import pytest

from nonignorable import load_replicates
from nonignorable.store.shards import Shard, read_shard, write_shard
from tests.support import TINY, configure, planned_rules, reproduce, shard_times

SHARD = "results/shards/ppma/scenario-3/mechanism-A/n-100/method-mine.parquet"
BUILT_IN = SHARD.replace("method-mine", "lambda-1")
HEAD = "def method(y, x, z, lam, rng):\n"


def with_method(folder, body, **config):
    (folder / "mine.py").write_text(body)
    methods = {"mine": {"file": "mine.py", "function": "method", "uses_lambda": False}}
    return configure(folder, TINY | config | {"ppma": TINY["ppma"] | {"methods": methods}})


def test_methods_have_shards_of_their_own_and_their_failures_are_shown(folder):
    for name in ("methods", "mypkg"):
        (folder / name).mkdir()
    (folder / "mypkg/core.py").write_text("ONE = 1\n")
    (folder / "methods/mine.py").write_text(
        "from mypkg.core import ONE\n"
        "def divides(y, x, z, lam, rng):\n    return ONE / lam, 1.0\n"
        "def limits(y, x, z, lam, rng):\n    return 15, None, 14, 16\n"
        "def negative(y, x, z, lam, rng):\n    return 15, -1, 14, 16\n"
    )
    with (folder / "config/config.yaml").open("w") as config:
        config.write("""
            replications: 12
            ppma:
              designs: [3A]
              sample_sizes: [100]
              lambdas: [0, 1]
              methods:
                mine: {file: methods/mine.py, function: divides}
                2021-01-01: {file: methods/mine.py, function: limits, uses_lambda: false}
                negative: {file: methods/mine.py, function: negative, uses_lambda: false}
        """)
    built_in = shard_times(folder)
    output = reproduce(folder, "ppma")
    assert built_in.items() < shard_times(folder).items()
    assert "mine failed on 12 of 24 fits" in output
    (log,) = folder.glob("results/logs/**/lambda-0.method-mine.log")
    for text in (output, log.read_text()):
        assert re.search(r"(?s)mine failed on 12 of 12.*return ONE / lam.*ZeroDivisionError", text)
    table = pd.read_csv(folder / "results/tables/ppma/3a.csv").set_index("method")
    assert table.loc["mine", ["used", "failed"]].to_numpy().tolist() == [[0, 12], [12, 0]]
    assert table.loc["2021-01-01", ["coverage", "ciw", "failed"]].tolist() == [1000, 2000, 0]
    assert table.loc["negative", "failed"] == 12

    (folder / "mypkg/core.py").write_text("ONE = 2\n")
    rerun = [rule for rule in planned_rules(folder) if rule.endswith("shard")]
    assert rerun == ["lambda_free_method_shard"] * 2 + ["method_shard"] * 2


def test_a_crash_names_its_replicate(tmp_path):
    crash = "calls.append(1)\n    return ctypes.string_at(0) if len(calls) == 8 else (1, 1)"
    with_method(tmp_path, f"import ctypes\ncalls = []\n{HEAD}    {crash}")
    assert "crashed or was stopped in replicate 7." in reproduce(tmp_path, SHARD, succeeds=False)


@pytest.mark.parametrize("chunk_size", [1000, 40])
def test_more_replications_compute_only_the_new_ones_and_force_computes_all(tmp_path, chunk_size):
    counting = "    with open('calls', 'a') as f:\n        f.write('.')\n    return rng.random(), 1"
    with_method(tmp_path, HEAD + counting, chunk_size=chunk_size)

    def calls(replications, *flags):
        (tmp_path / "calls").write_text("")
        reproduce(tmp_path, SHARD, *flags, "--config", f"replications={replications}")
        return len((tmp_path / "calls").read_text())

    # A few of the kept rows are computed again too.
    assert [calls(30), calls(70)] == [30, 40 + 5]
    (tmp_path / SHARD).unlink()
    assert calls(70, "--forcerun", "ppma_table", "ppma_shard") == 40 + 5
    extended = load_replicates(tmp_path / "results", "ppma")
    assert calls(70, "--force") == 70
    assert load_replicates(tmp_path / "results", "ppma").equals(extended)
    (tmp_path / SHARD).unlink()
    assert calls(70) == 70


def test_rows_from_an_edit_during_the_run_never_carry_the_old_digest(tmp_path):
    # The first chunk edits the file, as its author might while a run is under way.
    edits = "    text = open('mine.py').read()\n    open('mine.py', 'w').write(text + '+1')\n"
    original = f"{HEAD}    import os\n    if os.path.exists('edit'):\n"
    original += edits.replace("    ", "        ") + "    return 1, 1"
    with_method(tmp_path, original, chunk_size=6)
    (tmp_path / "edit").touch()
    assert "mine.py was edited during the run" in reproduce(tmp_path, SHARD, "-k", succeeds=False)
    (tmp_path / "edit").unlink()
    (tmp_path / "mine.py").write_text(original)
    reproduce(tmp_path, SHARD)
    assert set(load_replicates(tmp_path / "results", "ppma")["se"]) == {1}


@pytest.mark.parametrize(
    ("disturbance", "message"),
    [
        ("open('numbers.csv', 'a').write('\\n')", "numbers.csv was edited during the run"),
        (f"shutil.copy('other/{BUILT_IN}', '{BUILT_IN}')", "Another run's job wrote"),
    ],
)
def test_a_run_that_was_disturbed_fails_and_its_tables_are_not_kept(folder, disturbance, message):
    numbers = "table,scenario,mechanism,n,lambda_a,method,measure,value\n3a,3,A,100,,CC,bias,9\n"
    (folder / "numbers.csv").write_text(numbers)
    header, rows = read_shard(folder / BUILT_IN)
    (folder / "other" / BUILT_IN).parent.mkdir(parents=True)
    reseeded = header._replace(recipe=replace(header.recipe, seed=1))
    write_shard(folder / "other" / BUILT_IN, Shard(reseeded, rows))
    with_method(folder, f"import shutil\n{HEAD}    {disturbance}\n    return 1, 1")
    target = ["results/tables/ppma/3a.md", "--config", "ppma={published: numbers.csv}"]
    assert message in reproduce(folder, *target, succeeds=False)
    (folder / "numbers.csv").write_text(numbers)
    assert "rule ppma_table" in reproduce(folder, "--dry-run", *target)
