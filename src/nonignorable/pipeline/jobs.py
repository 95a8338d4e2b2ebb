"""What every script of the workflow does around its own work."""

import gc
import glob
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError
from nonignorable.store.assemble import assemble
from nonignorable.store.recipe import Columns, Recipe, Schema
from nonignorable.store.shards import Shard, UnusableShard, read_shard, write_shard

# A job is short, and searching its libraries' objects for cycles takes longer than importing them.
gc.set_threshold(200_000)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Vouch for the job's sources, and log its failure: a user's error as its message alone."""
    log = Path(snakemake.log[0])
    log.write_text("")
    try:
        snakemake.params.sources.verify()
        yield
        snakemake.params.sources.verify()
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
    recipe, superseded = snakemake.params.recipe, []
    name = glob.escape(recipe.name)
    for pattern in (f"*/shards/{name}.parquet", f"*/chunks/{name}/*.parquet"):
        for path in Path(snakemake.params.superseded).glob(pattern):
            # Rows that were forced out once must not come back.
            barred = path.with_suffix(".not-reusable")
            if snakemake.params.forced:
                barred.touch()
            if not barred.exists():
                superseded.append(path)
    chunks = map(Path, snakemake.input.get("chunks", []))
    shard = assemble(recipe, partial(simulate, recipe), schema, chunks, superseded)
    snakemake.params.sources.verify()
    write_shard(Path(snakemake.output[0]), shard)


def input_shards(snakemake: Any) -> Iterator[Shard]:
    """The job's shards, each certain to be whole and to be what this run asked for."""
    for path in map(Path, snakemake.input.shards):
        shard = read_shard(path)
        recipe = shard.header.recipe
        if not path.as_posix().endswith(f"shards/{recipe.name}.parquet"):
            raise UnusableShard(path, f"holds the rows of another cell, {recipe.name}")
        if not Path(snakemake.params.stamps, recipe.name, recipe.digest).exists():
            raise UnusableShard(path, "was made with other settings or other code")
        yield shard
