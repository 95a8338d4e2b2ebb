"""Putting a shard together from rows that exist already, and computing the rest."""

import contextlib
import functools
import math
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from nonignorable.errors import InputError
from nonignorable.store.recipe import Columns, Recipe, Schema, UsedFiles
from nonignorable.store.shards import (
    Header,
    Shard,
    UnusableShard,
    read_header,
    read_shard,
    table_of,
    with_keys,
)

_LIBRARIES = ("nonignorable", "numpy", "scipy", "numba", "pyarrow")
_CHECKED_REPLICATES = 5


def assemble(
    recipe: Recipe,
    simulate: Callable[[range], Columns],
    schema: Schema,
    chunks: Iterable[Path] = (),
    kept: Sequence[Shard] = (),
) -> Shard:
    """Make the shard of a recipe, calling `simulate` only for replicates that no file has.

    Every one of `chunks` must be usable. Failing those, the rows are taken from the `kept` shards.
    """
    versions = library_versions()
    parts = [_read_chunk(path, recipe) for path in chunks]
    used: UsedFiles = {}
    tables, makers, seconds, done = [], [], 0.0, recipe.start
    for (made, took, made_with, files), rows in parts or kept:
        stop = min(made.stop, recipe.stop)
        fits = len(rows) // len(made.replicates)
        if made.start <= done < stop:
            tables.append(rows.slice((done - made.start) * fits, (stop - done) * fits))
            seconds += took * (stop - done) / len(made.replicates)
            makers.append(made_with)
            used = joined_files(used, files)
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
    return Shard(Header(recipe, seconds, versions, used), rows)


@functools.cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def joined_files(first: UsedFiles, second: UsedFiles) -> UsedFiles:
    return {role: first.get(role, {}) | second.get(role, {}) for role in first | second}


def still_holds(
    shard: Shard, wanted: Recipe, simulate: Callable[[range], Columns], schema: Schema
) -> bool:
    """Compute a few of a kept shard's replicates again, and say whether only rounding differs."""
    made = shard.header.recipe
    shared = range(max(made.start, wanted.start), min(made.stop, wanted.stop))
    some = shared[:: -(-len(shared) // _CHECKED_REPLICATES)]
    again = table_of(simulate(some), schema).to_pydict()
    fits = len(shard.rows) // len(made.replicates)
    slices = (shard.rows.slice((number - made.start) * fits, fits) for number in some)
    stored = pa.concat_tables(slices).drop_columns(list(made.cell)).to_pydict()
    # A method may give a diagnostic in only some replicates.
    blank = [None] * len(some) * fits
    return all(
        all(map(_is_close, stored.get(name, blank), again.get(name, blank)))
        for name in stored | again
    )


def _is_close(stored: float | str | None, again: float | str | None) -> bool:
    if isinstance(stored, str) or isinstance(again, str):
        # The words of an error may hold an address or a temporary name.
        return str(stored).partition(":")[0] == str(again).partition(":")[0]
    first, second = (math.nan if value is None else value for value in (stored, again))
    return math.isclose(first, second, rel_tol=1e-8) or (math.isnan(first) and math.isnan(second))


def _read_chunk(path: Path, recipe: Recipe) -> Shard:
    chunk = read_shard(path)
    if not chunk.header.recipe.has_the_rows_of(recipe):
        raise UnusableShard(path, "was made for another cell, or with other settings or code")
    return chunk


def reusable(paths: Iterable[Path], wanted: Recipe) -> list[Shard]:
    """Read one file for each range of replicates that overlaps those wanted, in order."""
    found = {}
    for path in paths:
        with contextlib.suppress(InputError):
            made = read_header(path).recipe
            overlaps = made.start < wanted.stop and wanted.start < made.stop
            if overlaps and made.has_the_rows_of(wanted) and (made.start, made.stop) not in found:
                found[made.start, made.stop] = read_shard(path)
    return [found[span] for span in sorted(found)]
