from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from nonignorable.cli.main import main
from nonignorable.comparison.runs import compare_runs
from nonignorable.store.shards import Shard, read_shard, write_shard
from tests.support import DESIGNS, ppma_shard


@pytest.fixture(scope="module")
def cells():
    return [ppma_shard(DESIGNS["1A"], n, "0", range(100)) for n in (50, 60, 70, 80)]


def run_with_failures(folder, cells, counts):
    """PPMA-ML fails on the first so many replicates of each cell."""
    (folder / "shards/ppma").mkdir(parents=True)
    for k, ((header, rows), count) in enumerate(zip(cells, counts, strict=False)):
        frame = rows.to_pandas()
        failed = (frame["method"] == "PPMA-ML") & (frame["replicate"] < count)
        status = pa.array(np.where(failed, "failed: did not converge", "ok"))
        rows = rows.set_column(rows.column_names.index("status"), "status", status)
        header = header._replace(recipe=replace(header.recipe, name=str(k)))
        write_shard(folder / f"shards/ppma/{k}.parquet", Shard(header, rows))
    return folder


@pytest.mark.parametrize(
    ("before", "after", "agree"),
    [([0], [77], False), ([0], [10], False), ([0] * 4, [5] * 4, False), ([8], [12], True)],
)
def test_failures_are_part_of_the_comparison(tmp_path, cells, before, after, agree):
    runs = (run_with_failures(tmp_path / n, cells, c) for n, c in [("a", before), ("b", after)])
    found = compare_runs(*runs)
    assert found.agree == agree
    assert f"on {sum(after)} of {100 * len(after)} in the second" in " ".join(found.sentences)
    shares = found.numbers.query("measure == 'failed'")[["value", "other"]].to_numpy()
    assert shares == pytest.approx(np.transpose([before, after]) / 100)


def test_under_one_seed_z_is_paired_and_only_what_changed_is_printed(tmp_path, cells, rng, capsys):
    before, after = (run_with_failures(tmp_path / name, cells, [0, 0]) for name in "ab")
    header, rows = read_shard(path := after / "shards/ppma/0.parquet")
    is_edited = np.array(rows["method"].to_pylist()) == "PPMA-ML"
    change = rng.normal(0.001, 0.001, is_edited.sum())
    estimate = rows["estimate"].to_numpy().copy()
    estimate[is_edited] += change
    write_shard(path, Shard(header, rows.set_column(2, "estimate", pa.array(estimate))))
    numbers = compare_runs(after, before).numbers
    (z,) = numbers.query("n == '50' and method == 'PPMA-ML' and measure == 'bias'")["z"]
    assert z == pytest.approx(stats.ttest_1samp(change, 0).statistic) and len(numbers) == 64
    assert main(["diff", str(after), str(before)]) == 1
    printed = capsys.readouterr().out.partition("\n\n")[0].splitlines()[1:]
    assert printed and all(" 50 " in line and "PPMA-ML" in line for line in printed)
    assert not any("ciw" in line for line in printed)
