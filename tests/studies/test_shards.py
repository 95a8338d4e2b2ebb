import shutil
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from nonignorable import InputError
from nonignorable.studies import shards
from nonignorable.studies.ppma import methods
from nonignorable.studies.ppma.grid import Cell
from nonignorable.studies.ppma.tables import build_table
from nonignorable.studies.worker import simulate
from tests.support import ROOT, TINY, make_shards, plan_for


@pytest.fixture
def plan(tmp_path):
    return make_shards(plan_for(**TINY, results_dir=str(tmp_path)))


@pytest.mark.parametrize(
    "name", ["ppma/scenario-2/mechanism-B/n-100/lambda-1", "ppl/truth-MM1/n-50/fit-MM2"]
)
def test_a_replicates_rows_do_not_depend_on_the_others(name):
    job = plan_for(replications=6).job(name)
    whole = simulate(job)
    assert simulate(replace(job, stop=4)) + simulate(replace(job, start=4)) == whole
    assert simulate(replace(job, seed=1))[0] != whole[0]
    assert {row["status"] for row in whole} == {"ok"}


def test_every_lambda_sees_the_same_data_and_lambda_free_methods_count_once(tmp_path):
    plan = make_shards(
        plan_for(
            **TINY | {"ppma": {"designs": ["2A"], "sample_sizes": [100]}}, results_dir=str(tmp_path)
        )
    )
    frames = [plan.read(job).query("method in ['CC', 'True']") for job in plan.jobs()]
    assert all(frame.equals(frames[0]) for frame in frames)
    assert build_table(plan, "2a")[1]["used"].tolist() == [12] * 11


def test_columns_are_those_documented(plan):
    columns = ["replicate", "method", "estimate", "se", "lower", "upper", "truth", "status"]
    assert list(pd.read_parquet(plan.path(plan.jobs()[0]))) == columns


@pytest.mark.parametrize("damage", ["truncated", "no rows", "another cell", "other settings"])
def test_a_bad_shard_is_named_with_its_remedy(plan, damage):
    job, other = plan.jobs()
    path = plan.path(job)
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:500])
    elif damage == "no rows":
        pq.write_table(pq.read_table(path).slice(0, 0), path)
    elif damage == "another cell":
        shutil.copy(plan.path(other), path)
    else:
        make_shards(plan, [replace(job, seed=5)])
    with pytest.raises(InputError, match=f"lambda-0.parquet .*{damage}.*--force"):
        build_table(plan, "3a")


def test_counts_come_from_the_rows(plan):
    path = plan.path(plan.jobs()[1])
    pq.write_table(pq.read_table(path).slice(0, 4 * 5), path)
    assert build_table(plan, "3a")[1].query("lambda_a == '1'")["used"].tolist() == [5] * 3


def test_a_failed_write_leaves_nothing_behind(plan, monkeypatch):
    def fill_the_disk(table, path):
        path.write_bytes(b"PAR1")
        raise OSError("No space left on device")

    job = plan.ppma.job(Cell("3A", 400, "0"))
    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        make_shards(plan, [job])
    assert list(plan.path(job).parent.iterdir()) == []


def test_failed_fits_keep_their_rows_and_are_counted(tmp_path, monkeypatch):
    calls = iter(range(1000))

    def unreliable(data, rng, lam, effort):
        call = next(calls) % 12
        if call == 0:
            raise ZeroDivisionError("no slope")
        return data.interval(15.0, float("nan") if call == 1 else 1.0)

    monkeypatch.setitem(methods.LAMBDA_METHODS, "PPMA-ML", unreliable)
    plan = make_shards(plan_for(**TINY, results_dir=str(tmp_path)))
    status = plan.read(plan.jobs()[0]).query("method == 'PPMA-ML'")["status"].tolist()
    assert status[:3] == ["failed: ZeroDivisionError: no slope", "failed: no finite interval", "ok"]
    row = build_table(plan, "3a")[1].query("method == 'PPMA-ML'").iloc[0]
    assert (row["used"], row["failed"], row["bias"], row["coverage"]) == (10, 2, 0, 1000)


def test_a_stored_version_1_shard_opens_whole():
    path = ROOT / "tests" / "data" / "shard-format-1.parquet"
    job = shards.read_header(path).job
    assert (job.name, job.seed) == ("ppma/scenario-3/mechanism-A/n-100/lambda-1", 2021)
    assert shards.read_shard(path, job).shape == (8, 8)


def test_a_shard_from_a_later_format_is_refused(plan, monkeypatch):
    monkeypatch.setattr(shards, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match=r"format version 1. Upgrade"):
        plan.read(plan.jobs()[0])
