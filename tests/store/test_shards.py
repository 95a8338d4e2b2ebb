import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nonignorable import InputError, load_replicates
from nonignorable.store import shards
from nonignorable.store.shards import read_shard, write_shard
from nonignorable.studies.ppma import simulate
from nonignorable.studies.ppma.samples import generate
from nonignorable.studies.ppma.study import PPMA
from tests.support import DESIGNS, ROOT, measures_of, ppl_shard, ppma_shard

FORMAT_1 = ROOT / "tests" / "data" / "format-1" / "results"


def cell(replicates, lam="1", **options):
    return ppma_shard(DESIGNS["2B"], 100, lam, replicates, **options)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "shards" / "ppma").mkdir(parents=True)
    write_shard(path := tmp_path / "shards" / "ppma" / "cell.parquet", cell(range(6)))
    return path


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (cell, 70),
        (partial(ppma_shard, DESIGNS["4C"], 100, "0"), 70),
        (partial(ppma_shard, DESIGNS["5C"], 57, "inf"), 70),
        (partial(ppl_shard, "MM1", 50, "MM2"), 6),
    ],
)
def test_a_replicates_rows_do_not_depend_on_the_others(make, count):
    whole = make(range(count)).rows.to_pandas()
    parts = [make(part).rows.to_pandas() for part in (range(1), range(1, 4), range(4, count))]
    assert pd.concat(parts, ignore_index=True).equals(whole)
    assert not make(range(count), seed=1).rows.to_pandas().equals(whole)
    assert set(whole["status"]) == {"ok"}


def test_every_lambda_sees_the_same_data_and_lambda_free_methods_count_once():
    shards = [cell(range(count), lam) for count, lam in [(4, "0"), (6, "1"), (6, "inf")]]
    free = [s.to_frame().query("method in ['CC', 'True']")["estimate"].tolist() for s in shards]
    assert free[0] == free[1][:8] == free[2][:8]
    used = measures_of(PPMA, "2b", shards).query("measure == 'bias'")
    assert used["lambda_a"].tolist() == ["", "", *np.repeat(["0", "1", "inf"], 3)]
    assert used["used"].tolist() == [6, 6, 4, 4, 4, *[6] * 6]


def test_a_shard_is_plain_parquet_with_its_keys_and_its_header(path):
    columns = ["replicate", "method", "estimate", "se", "lower", "upper", "truth", "status"]
    keys = {"scenario": "2", "mechanism": "B", "n": 100, "lambda_a": 1.0}
    rows = pd.read_parquet(path)
    assert list(rows) == [*columns, *keys]
    assert rows[list(keys)].drop_duplicates().to_dict("records") == [keys]
    header = json.loads(pq.read_metadata(path).metadata[b"nonignorable"])
    assert (header["format_version"], header["seed"]) == (2, 2021)
    assert header["versions"]["numpy"] == np.__version__


def test_every_flipped_bit_is_refused_by_name(path, rng):
    whole = path.read_bytes()
    for bit in rng.choice(8 * len(whole), 600, replace=False):
        content = bytearray(whole)
        content[bit // 8] ^= 1 << bit % 8
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"cell\.parquet"):
            read_shard(path)


@pytest.mark.parametrize("format_version", [1, 2])
@pytest.mark.parametrize("damage", ["truncated", "emptied", "dropped", "doubled"])
def test_lost_or_repeated_rows_are_refused_with_the_remedy(path, damage, format_version):
    if format_version == 1:
        shutil.copy(next(FORMAT_1.rglob("lambda-0.parquet")), path)
    rows = pq.read_table(path)
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:500])
    else:
        changed = {
            "emptied": rows[:0],
            "dropped": rows[1:],
            "doubled": pa.concat_tables([rows] * 2),
        }
        pq.write_table(changed[damage], path)
    with pytest.raises(InputError, match=r"cell\.parquet is .*damaged.*delete it"):
        load_replicates(path.parents[2], "ppma")


def test_a_shard_from_a_later_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(shards, "FORMAT_VERSION", 1)
    with pytest.raises(InputError, match=r"format version 2\. Upgrade"):
        read_shard(path)


def test_the_loader_refuses_a_copy_and_an_empty_folder(path):
    shutil.copy(path, path.with_name("copy.parquet"))
    with pytest.raises(InputError, match="the same cell"):
        load_replicates(path.parents[2], "ppma")
    with pytest.raises(InputError, match="no shard of 'ppl'"):
        load_replicates(path.parents[2], "ppl")


def test_format_1_opens_whole_and_gives_the_tables_that_its_release_wrote():
    rows = load_replicates(FORMAT_1, "ppma")
    assert rows[["scenario", "mechanism", "n", "seed"]].drop_duplicates().to_numpy().tolist() == [
        ["2", "A", 100, 2021]
    ]
    ours = (rows["estimate"] - rows["truth"]).groupby([rows["lambda_a"].fillna(-1), rows["method"]])
    table = pd.read_csv(FORMAT_1 / "tables/ppma/2a.csv").fillna({"lambda_a": -1})
    table = table.set_index(["lambda_a", "method"])
    assert (1000 * ours.mean()).to_dict() == pytest.approx(table["bias"].to_dict())
    assert ours.size().to_dict() == table["used"].to_dict()

    fits = load_replicates(FORMAT_1, "ppl").groupby(["truth", "n", "model"])["deviance"].mean()
    table = pd.read_csv(FORMAT_1 / "tables/ppl/S.3.csv").set_index(["truth", "n", "model"])
    assert fits.to_dict() == pytest.approx(table["deviance"].to_dict())
    assert len(load_replicates(FORMAT_1, "growth-hormone")) == 2 * 2 * 3


def test_only_sound_rows_of_the_same_recipe_are_reused(path):
    header, rows = read_shard(path)
    marked = rows.set_column(2, "estimate", pa.array(np.zeros(len(rows))))

    def reused(stored, replicates=range(2, 9), **options):
        write_shard(path, shards.Shard(stored, marked))
        made = cell(replicates, superseded=[path], **options).to_frame()
        assert made["replicate"].unique().tolist() == list(replicates)
        return made.query("estimate == 0")["replicate"].unique().tolist()

    assert reused(header) == [2, 3, 4, 5]
    assert reused(header, range(2)) == [0, 1]
    assert reused(header, seed=1) == []
    assert reused(header._replace(versions=header.versions | {"numpy": "0.9, 1.0"})) == [2, 3, 4, 5]
    both = cell(range(9), superseded=[path]).header.versions
    assert both == header.versions | {"numpy": f"0.9, 1.0, {np.__version__}"}
    path.write_bytes(b"PAR1")
    assert len(cell(range(2), superseded=[path]).rows) == 10


def test_a_failed_write_leaves_nothing_behind(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("PAR1")
        raise OSError("No space left on device")

    shard = cell(range(1))
    monkeypatch.setattr(type(tmp_path), "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_shard(tmp_path / "cell.parquet", shard)
    assert list(tmp_path.iterdir()) == []


def test_a_fit_is_recorded_as_failed_only_for_a_statistical_reason(monkeypatch):
    # Nine in ten are missing, so that some data sets have too few respondents.
    entry = DESIGNS["3A"]._replace(
        design=replace(DESIGNS["3A"].design, missingness={"intercept": 2})
    )
    shard = ppma_shard(entry, 40, "1", range(100))
    rows = shard.to_frame().query("method == 'S-PPMA'")
    few = np.isfinite(generate(entry.design, 40, 2021, range(100)).y).sum(axis=1) < 5
    assert set(rows["status"][few]) == {"failed: needs 5 respondents and 2 nonrespondents"}
    assert set(rows["status"][~few]) == {"ok"}
    measures = measures_of(PPMA, "3a", [shard]).query("method == 'S-PPMA'")
    assert set(measures["failed"]) == {few.sum()}

    def broken(*_):
        raise EOFError("Ran out of input")

    monkeypatch.setitem(simulate.BY_NAME, "PPMA-ML", broken)
    with pytest.raises(EOFError):
        cell(range(1))
