"""Helpers that several test modules share."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from nonignorable.studies.config import checked_config
from nonignorable.studies.plan import Plan
from nonignorable.studies.worker import make_shard

ROOT = Path(__file__).parents[1]
SCHEMA = ROOT / "workflow" / "schemas" / "config.schema.yaml"
EXAMPLES = ROOT / "examples"
#: Two cells of the first study alone.
TINY = {
    "replications": 12,
    "ppma": {"designs": ["3A"], "sample_sizes": [100], "lambdas": [0, 1]},
    "ppl": {"truths": []},
}


def plan_for(**config):
    return Plan(checked_config(config, SCHEMA))


def make_shards(plan, jobs=None):
    for job in plan.jobs() if jobs is None else jobs:
        plan.path(job).parent.mkdir(parents=True, exist_ok=True)
        make_shard(job, plan.path(job))
    return plan


def configure(folder, config):
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def nonignorable(folder, *arguments, succeeds=True, **environment):
    """Run the command in `folder`, and give all that it printed."""
    result = subprocess.run(
        [sys.executable, "-m", "nonignorable", *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def reproduce(folder, *arguments, cores=2, **options):
    return nonignorable(folder, "reproduce", "--cores", cores, *arguments, **options)


def shard_files(folder):
    shards = folder / "results" / "shards"
    return {str(path.relative_to(shards)): path for path in sorted(shards.rglob("*.parquet"))}


def shard_times(folder):
    return {name: path.stat().st_mtime_ns for name, path in shard_files(folder).items()}


def assert_same_rows(folder, other):
    assert shard_files(folder).keys() == shard_files(other).keys() != set()
    for left, right in zip(shard_files(folder).values(), shard_files(other).values(), strict=True):
        pd.testing.assert_frame_equal(
            pd.read_parquet(left), pd.read_parquet(right), check_exact=True
        )
