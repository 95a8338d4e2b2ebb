"""Shards: Parquet files with a recipe and a checksum, and the migration of older ones.

Arrow's arrays are made from NumPy's buffers, since `pa.array` would import pandas in every job.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError
from nonignorable.store.recipe import Columns, Recipe, Schema, UsedFiles

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
_KEY = b"nonignorable"
#: This stands where the checksum will be, while that is computed.
_BLANK = "0" * 64
_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string()}
#: The keys of a cell that are not text.
_NUMERIC_KEYS = {"n": int, "lambda_a": float}


class Header(NamedTuple):
    """What a shard's metadata say of how it was made."""

    recipe: Recipe
    #: The time that the rows took to compute.
    seconds: float
    #: The versions of Python and the libraries that computed the rows. Format 1 has none.
    versions: dict[str, str]
    used: UsedFiles


class Shard(NamedTuple):
    """A shard's header and its rows."""

    header: Header
    rows: pa.Table

    def to_frame(self) -> "pd.DataFrame":
        rows = self.rows.to_pandas(use_threads=False)
        rows["seed"] = self.header.recipe.seed
        return rows


class UnusableShard(InputError):
    """A shard that is damaged or misplaced. The message says how to rebuild it."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}. To rebuild it, delete it and repeat the run's command.")


def write_shard(path: Path, shard: Shard) -> None:
    """Write a shard whole, with a checksum of the entire file in its metadata."""
    recipe, seconds, versions, used = shard.header
    metadata = {"format_version": FORMAT_VERSION, **asdict(recipe)}
    metadata |= {"seconds": seconds, "versions": versions, "used": used, "sha256": _BLANK}
    buffer = pa.BufferOutputStream()
    with pq.ParquetWriter(
        buffer, shard.rows.schema, store_schema=False, write_page_checksum=True
    ) as writer:
        writer.write_table(shard.rows)
        writer.add_key_value_metadata({_KEY: json.dumps(metadata)})
    content = buffer.getvalue().to_pybytes()
    with atomic_path(path) as temporary:
        temporary.write_bytes(_replace_last(content, _BLANK, _checksum(content)))


def read_header(path: Path) -> Header:
    """Read a shard's header alone.

    This is quick but unverified, since the checksum needs the whole file.
    """
    return _header_of(_metadata(path, path), path)


def read_shard(path: Path) -> Shard:
    """Read and verify a shard of any release, and return it in the current format."""
    content = path.read_bytes()
    stored = _metadata(pa.BufferReader(content), path)
    header = _header_of(stored, path)
    if stored["format_version"] == 1:
        rows = whole_rows(content, header.recipe)
        if rows is None:
            raise UnusableShard(path, "is damaged: rows are unreadable, missing or repeated")
        return Shard(header, with_keys(rows, header.recipe.cell))
    checksum = str(stored.get("sha256"))
    if _checksum(_replace_last(content, checksum, _BLANK)) != checksum:
        raise UnusableShard(path, "is damaged: it has changed since it was written")
    rows = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    return Shard(header, rows.replace_schema_metadata())


def read_shards(paths: Iterable[str | Path]) -> Iterator[Shard]:
    """Read shards one at a time, refusing any that is damaged or is a copy of another cell."""
    for path in map(Path, paths):
        shard = read_shard(path)
        if not path.as_posix().endswith(f"shards/{shard.header.recipe.name}.parquet"):
            raise UnusableShard(path, f"holds the rows of another cell, {shard.header.recipe.name}")
        yield shard


def _metadata(source: Any, path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(pq.read_metadata(source).metadata[_KEY])
        version = int(stored["format_version"])
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise UnusableShard(path, "is truncated or damaged, or is not a shard") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade nonignorable to read it.")
    return stored


def _header_of(stored: dict[str, Any], path: Path) -> Header:
    try:
        if stored["format_version"] == 1:
            stored = stored | {"cell": cell_of(stored["settings"]), "versions": {}}
        recipe = Recipe(**{field.name: stored[field.name] for field in fields(Recipe)})
        return Header(recipe, stored["seconds"], stored["versions"], stored.get("used", {}))
    except KeyError as error:
        raise UnusableShard(path, "is damaged: its header is incomplete") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _replace_last(content: bytes, old: str, new: str) -> bytes:
    before, _, after = content.rpartition(old.encode(errors="replace"))
    return before + new.encode() + after


def table_of(columns: Columns, schema: Schema) -> pa.Table:
    """Make a table of the columns.

    Any that `schema` lacks holds text or numbers, as its first value shows.
    """
    kinds = dict(schema)
    for name, values in columns.items():
        kinds.setdefault(name, str if isinstance(values[0], str) else float)
    arrays = [_array(columns[name], kind) for name, kind in kinds.items()]
    return pa.Table.from_arrays(arrays, list(kinds))


def with_keys(rows: pa.Table, cell: Mapping[str, str | None]) -> pa.Table:
    """Add a constant column for each of the cell's keys, such as n."""
    for key, text in cell.items():
        kind = _NUMERIC_KEYS.get(key, str)
        if text is None:
            rows = rows.append_column(key, pa.nulls(len(rows), _TYPES[kind]))
        else:
            rows = rows.append_column(key, pa.repeat(_array([kind(text)], kind)[0], len(rows)))
    return rows


def _array(values: Any, kind: type) -> pa.Array:
    buffers: list[Any]
    if kind is str:
        encoded = [text.encode(errors="replace") for text in values]
        buffers = [np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)]
    else:
        buffers = [np.ascontiguousarray(values, dtype=kind)]
    return pa.Array.from_buffers(_TYPES[kind], len(values), [None, *map(pa.py_buffer, buffers)])


def cell_of(settings: dict[str, Any]) -> dict[str, str | None]:
    if "design" in settings:
        design = {key: settings["design"][key] for key in ("scenario", "mechanism")}
        return design | {"n": str(settings["n"]), "lambda_a": settings["lambda"]}
    return {key: str(settings[key]) for key in ("truth", "n", "model") if key in settings}


def whole_rows(content: bytes, recipe: Recipe) -> pa.Table | None:
    """Read a shard's rows, or return None unless every replicate has each of its fits once."""
    try:
        rows = pq.ParquetFile(pa.BufferReader(content)).read().replace_schema_metadata()
        replicates = rows["replicate"].to_pylist()
    except (OSError, ValueError, KeyError):
        return None
    names = [name for name in ("method", "model", "correlation") if name in rows.column_names]
    labels = rows.select(["replicate", *names]).to_pylist()
    counts = Counter(replicates)
    whole = (
        sorted(counts) == list(recipe.replicates)
        and len(set(counts.values())) == 1
        and len({tuple(label.values()) for label in labels}) == len(labels)
    )
    if not whole:
        return None
    if "method" in names and "method" in recipe.settings:
        # A user's method whose name looked like a date was stored as one.
        name = pa.repeat(recipe.settings["method"]["name"], len(rows))
        return rows.set_column(rows.column_names.index("method"), "method", name)
    return rows
