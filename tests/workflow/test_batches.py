"""Shards that are made several to a job are those that their own jobs would make."""

import re

import pytest

from nonignorable import load_replicates
from nonignorable.store.shards import read_header
from tests.support import assert_same_rows, configure, reproduce, shard_files, shard_times

CODE = """
import ctypes, os
import numpy as np

def draw(n, rng):
    z = rng.normal(size=n)
    return z + rng.normal(size=n) * float(open("sd.txt").read()), z, rng.random(n) < 0.3

def first(y, x, z, lam, rng):
    np.nanmean, y[:] = None, 0
    return float(open("first.txt").read())

def second(y, x, z, lam, rng):
    return ctypes.string_at(0) if os.path.exists("crash") else rng.random()

def third(y, x, z, lam, rng):
    return np.nanmean(y) + lam, 1.0
"""


def study(folder):
    def own(function, **keys):
        return {"file": "mine.py", "function": function, **keys}

    methods = {
        name: own(name, uses_lambda=name == "third") for name in ("first", "second", "third")
    }
    ppma = {
        "designs": ["own", "2B"],
        "sample_sizes": [50, 60],
        "lambdas": [0, 1],
        "methods": methods,
    }
    ppma["scenarios"] = {"own": own("draw", true_mean=0)}
    configure(folder, {"replications": 5, "ppma": ppma, "ppl": {"truths": []}})
    for name, text in {"mine.py": CODE, "sd.txt": "1", "first.txt": "1"}.items():
        (folder / name).write_text(text)
    return folder


def run(folder, *arguments, cores=1, **options):
    """Give the number of jobs of each rule that makes shards, and all that was printed."""
    output = reproduce(
        folder, "results/replicates/ppma.parquet", *arguments, cores=cores, **options
    )
    return dict(re.findall(r"^(\w+_(?:shard|batch)) +(\d+)$", output, re.MULTILINE)), output


@pytest.mark.slow
def test_batches_give_the_rows_and_headers_of_single_jobs(tmp_path):
    batched, single = study(tmp_path / "a"), study(tmp_path / "b")
    jobs = {"ppma_batch": "2", "ppma_shard": "4", "method_batch": "4", "batched_shard": "16"}
    assert run(batched)[0] == jobs and "method_batch" not in run(single, cores=2)[0]
    assert_same_rows(batched, single)
    for ours, theirs in zip(*(shard_files(f).values() for f in (batched, single)), strict=True):
        assert read_header(ours).used == read_header(theirs).used


@pytest.mark.slow
def test_a_crash_an_edit_or_force_touches_no_other_methods_shard(tmp_path):
    (study(tmp_path) / "crash").touch()
    _, output = run(tmp_path, "--keep-going", succeeds=False)
    assert "The method second crashed or was stopped in replicate 0." in output
    before = shard_times(tmp_path)
    assert len(before) == 20 and not any("second" in name for name in before)

    (tmp_path / "crash").unlink()
    assert run(tmp_path)[0] == {"lambda_free_method_shard": "4"}
    assert before.items() < shard_times(tmp_path).items()
    assert set(load_replicates(tmp_path / "results", "ppma")["status"]) == {"ok"}
    assert run(tmp_path, "-n", "--forcerun", "method_shard")[0] == {"method_shard": "8"}
    (tmp_path / "first.txt").write_text("2")
    assert run(tmp_path, "-n")[0] == {"lambda_free_method_shard": "4"}
    (tmp_path / "results/shards/ppma/scenario-2/mechanism-B/n-50/lambda-1.parquet").unlink()
    (tmp_path / "sd.txt").write_text("2")
    jobs = {"ppma_shard": "5", "lambda_free_method_shard": "2"}
    assert run(tmp_path, "-n")[0] == jobs | {"method_batch": "2", "batched_shard": "8"}
