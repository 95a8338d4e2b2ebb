"""This module holds what every script of the workflow does around its own work."""

import gc
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nonignorable.errors import InputError
from nonignorable.pipeline.sources import Sources
from nonignorable.pipeline.superseded import reusable_files
from nonignorable.store.assemble import assemble
from nonignorable.store.recipe import Columns, Recipe, Schema
from nonignorable.store.shards import Shard, UnusableShard, read_shard, write_shard

# A job is short, and searching its libraries' objects for cycles takes longer than importing them.
gc.set_threshold(1_000_000)


@dataclass(frozen=True)
class Cell:
    """Hold all that the job of one shard, or of one chunk, is told."""

    recipe: Recipe
    #: The files behind the recipe's digest of code.
    sources: Sources
    results: Path


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log the job's failure, and a user's error as its message alone."""
    log = Path(snakemake.log[0])
    log.write_text("")
    gc.freeze()
    gc.set_threshold(50_000)
    # Once glibc has freed one block this large, it keeps freed memory for the next array, and does
    # not return it to the system each time. That saves a tenth of a short job.
    np.empty(30 * 2**20, np.uint8)
    try:
        yield
    except Exception as error:
        print(error, file=sys.stderr)
        text = f"{error}\n" if isinstance(error, InputError) else traceback.format_exc()
        log.write_text(text, encoding="utf-8")
        sys.exit(1)
    gc.freeze()


def make_shard(
    snakemake: Any, simulate: Callable[[Recipe, range], Columns], schema: Schema
) -> None:
    """Write the job's shard. `simulate` is asked only for replicates that no file has yet."""
    cell = snakemake.params.cell
    chunks = map(Path, snakemake.input.get("chunks", []))
    kept = reusable_files(cell.results, cell.recipe)
    # Rows from code that was edited meanwhile must never carry the planned digest.
    cell.sources.verify()
    shard = assemble(cell.recipe, partial(simulate, cell.recipe), schema, chunks, kept)
    cell.sources.verify()
    write_shard(Path(snakemake.output[0]), shard)


def read_shards(paths: Iterable[str | Path]) -> Iterator[Shard]:
    """Read shards one at a time, refusing any that is damaged or is a copy of another cell."""
    for path in map(Path, paths):
        shard = read_shard(path)
        if not path.as_posix().endswith(f"shards/{shard.header.recipe.name}.parquet"):
            raise UnusableShard(path, f"holds the rows of another cell, {shard.header.recipe.name}")
        yield shard
