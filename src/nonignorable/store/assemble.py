"""This module puts a shard together from rows that exist already, and computes the rest."""

import contextlib
import platform
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from nonignorable.errors import InputError
from nonignorable.store.arrow import table_of, with_keys
from nonignorable.store.recipe import Columns, Recipe, Schema
from nonignorable.store.shards import Header, Shard, UnusableShard, read_header, read_shard

_LIBRARIES = ("nonignorable", "numpy", "scipy", "numba", "pyarrow")


def assemble(
    recipe: Recipe,
    simulate: Callable[[range], Columns],
    schema: Schema,
    chunks: Iterable[Path] = (),
    superseded: Iterable[Path] = (),
) -> Shard:
    """Make the shard of a recipe, calling `simulate` only for replicates that no file has.

    Every one of `chunks` must be usable. Any of the `superseded` files that is not is skipped.
    """
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    parts = [_read_chunk(path, recipe) for path in chunks]
    parts = parts or _reusable(superseded, recipe)
    tables, makers, seconds, done = [], [], 0.0, recipe.start
    for (made, took, made_with), rows in parts:
        stop = min(made.stop, recipe.stop)
        fits = len(rows) // len(made.replicates)
        if made.start <= done < stop:
            tables.append(rows.slice((done - made.start) * fits, (stop - done) * fits))
            seconds += took * (stop - done) / len(made.replicates)
            makers.append(made_with)
            done = stop
    if done < recipe.stop:
        began = time.perf_counter()
        columns = simulate(range(done, recipe.stop))
        seconds += time.perf_counter() - began
        tables.append(with_keys(table_of(columns, schema), recipe.cell))
        makers.append(versions)
    # Rows may come from other nodes, or from before an upgrade.
    versions = {
        name: ", ".join(sorted({each for maker in makers for each in maker[name].split(", ")}))
        for name in versions
    }
    # A user's method may give a diagnostic in only some of the parts.
    rows = pa.concat_tables(tables, promote_options="default")
    return Shard(Header(recipe, seconds, versions), rows)


def _read_chunk(path: Path, recipe: Recipe) -> Shard:
    chunk = read_shard(path)
    if not chunk.header.recipe.has_the_rows_of(recipe):
        raise UnusableShard(path, "was made for another cell, or with other settings or code")
    return chunk


def _reusable(paths: Iterable[Path], wanted: Recipe) -> list[Shard]:
    """Read one file for each range of replicates that overlaps those wanted, in order."""
    found = {}
    for path in paths:
        with contextlib.suppress(InputError):
            made = read_header(path).recipe
            overlaps = made.start < wanted.stop and wanted.start < made.stop
            if overlaps and made.has_the_rows_of(wanted) and (made.start, made.stop) not in found:
                found[made.start, made.stop] = read_shard(path)
    return [found[span] for span in sorted(found)]
